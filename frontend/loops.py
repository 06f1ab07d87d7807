"""The loops of a function as its source has them, and the wave operations in it. This reads unoptimised IR."""

from collections.abc import Callable, Iterable
from functools import cache

from llvmlite import ir

from wavecc.common import graphs
from wavecc.frontend.emit import Value

Graph = dict[ir.Block, list[ir.Block]]


def successors(block: ir.Block) -> list[ir.Block]:
    last = block.terminator
    if isinstance(last, ir.SwitchInstr):
        return [last.default, *(target for _, target in last.cases)]
    return [operand for operand in last.operands if isinstance(operand, ir.Block)]


def graph_of(function: ir.Function) -> Graph:
    """The blocks that can run, in the order of the source."""
    graph = {block: successors(block) for block in function.blocks}
    reached = set(graphs.reverse_postorder(graph, function.blocks[:1]))
    return {block: targets for block, targets in graph.items() if block in reached}


def may_loop(function: ir.Function) -> bool:
    """Whether a branch leads back in the source. Most functions have none, and are spared all analysis."""
    seen: set[ir.Block] = set()
    for block in function.blocks:
        seen.add(block)
        if not seen.isdisjoint(successors(block)):
            return True
    return False


def has_dead_end(function: ir.Function) -> bool:
    return any(isinstance(block.terminator, ir.Unreachable) for block in graph_of(function))


def calls_in(blocks: Iterable[ir.Block]) -> Iterable[Value]:
    return (i for block in blocks for i in block.instructions if isinstance(i, ir.CallInstr))


def reaching(test: Callable[[ir.Function], bool]) -> Callable[[ir.Function], bool]:
    """Whether the test holds of a function, or of any that it calls."""

    @cache
    def holds(function: ir.Function) -> bool:
        return test(function) or any(holds(call.callee) for call in calls_in(function.blocks))

    return holds


def holding(test: Callable[[Value], bool]) -> Callable[[ir.Block], bool]:
    """Whether the test holds of an instruction in a block, or in a function that the block calls."""
    is_in = reaching(lambda function: any(test(i) for block in function.blocks for i in block.instructions))
    return lambda block: any(map(test, block.instructions)) or any(is_in(call.callee) for call in calls_in([block]))
