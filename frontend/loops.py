"""The loops of a function as its source has them, and the wave operations in it. This reads unoptimised IR."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property

from llvmlite import ir

from wavecc.common import graphs
from wavecc.common.operations import INTRINSIC_PREFIXES, SPIRV_SHUFFLE
from wavecc.frontend.emit import Value

Graph = dict[ir.Block, list[ir.Block]]

# The intrinsics whose result depends on which lanes run them together, and those that make lanes wait for each other.
_ON_LANES = "wave.reduce ballot readlane readfirstlane ds.bpermute ds.permute ds.swizzle update.dpp mov.dpp permlane"
WAVE_OPERATIONS = (*INTRINSIC_PREFIXES, SPIRV_SHUFFLE, *(f"llvm.amdgcn.{name}" for name in _ON_LANES.split()))
BARRIERS = ("llvm.amdgcn.s.barrier", "llvm.amdgcn.wave.barrier", "wavecc.workgroup.")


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


def calls_in(blocks: Iterable[ir.Block]) -> Iterable[Value]:
    return (i for block in blocks for i in block.instructions if isinstance(i, ir.CallInstr))


def reaching(test: Callable[[ir.Function], bool]) -> Callable[[ir.Function], bool]:
    """Whether the test holds of a function, or of any that it calls."""

    @cache
    def holds(function: ir.Function) -> bool:
        return test(function) or any(holds(call.callee) for call in calls_in(function.blocks))

    return holds


class Loop:
    """Blocks that all lead to each other. A pass starts at the one that comes first in the source."""

    def __init__(self, graph: Graph, blocks: list[ir.Block], places: dict[ir.Block, int]) -> None:
        self.header, *rest = self.blocks = sorted(blocks, key=places.__getitem__)
        self.latches = [block for block in self.blocks if self.header in graph[block]]
        members = set(self.blocks)
        self.exits = {block: left for block in self.blocks if (left := [t for t in graph[block] if t not in members])}
        # One pass: without the edges that leave the loop or go round.
        self.body = {block: [t for t in graph[block] if t in members and t is not self.header] for block in self.blocks}
        self.inner = [Loop(graph, cycle, places) for cycle in graphs.cycles(self.body, rest)]

    @cached_property
    def spine(self) -> set[ir.Block]:
        """The blocks that a lane runs exactly once in each pass that it completes."""
        end = object()
        ending: dict[object, list[object]] = {end: [], **{block: list(ts) for block, ts in self.body.items()}}
        for latch in self.latches:
            ending[latch].append(end)
        above = graphs.dominators(ending, self.header)
        spine = [above[end]]
        while spine[-1] is not self.header:
            spine.append(above[spine[-1]])
        return set(spine).difference(*(loop.blocks for loop in self.inner))


def loops_of(graph: Graph) -> list[Loop]:
    """The outermost ones."""
    places = {block: place for place, block in enumerate(graph)}
    return [Loop(graph, cycle, places) for cycle in graphs.cycles(graph, list(graph)[:1])]
