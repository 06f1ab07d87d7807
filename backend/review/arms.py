"""Warns of a wave operation that stands in a loop but runs after it, because its arm always leaves the loop.

That is clang's order. wavecc keeps it, since the user's own build has it too.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from wavecc.backend.intake import inlining
from wavecc.backend.ir import model as ir
from wavecc.backend.ir.parser import parse_module
from wavecc.backend.llvm import jobs
from wavecc.backend.review.branches import uniform_branches
from wavecc.common import graphs
from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.common.graphs import Loop
from wavecc.common.operations import WAVE_OPERATIONS
from wavecc.common.targets import Target

_MESSAGE = (
    "this wave operation is in an arm that always leaves its loop, so it runs after the loop, where lanes that left "
    "in different passes meet"
)
_ADVICE = "to keep it in its pass, set a flag in the arm, and leave when no lane is left: 'while (__any(!done))'"
_DESTINATION = "%cleanup.dest"


class _Node(NamedTuple):
    """A block. Clang sends every way out of a scope through one that cleans up, which counts once for each way."""

    block: ir.Block
    destination: int | None = None


Graph = dict[_Node, list[_Node]]


def warnings(module: ir.Module, text: str, file: str, target: Target) -> list[Diagnostic]:
    """`module` was parsed from `text`. If all lanes leave in one pass, it makes no difference where the arm runs."""
    reads = {name: function.globals_read() for name, function in module.functions.items()}
    operations = [name for name in reads if name.startswith(WAVE_OPERATIONS)]
    meeting = set(
        graphs.reverse_postorder(graphs.predecessors({n: list(r) for n, r in reads.items()}, reads), operations)
    )
    arms: dict[Location, set[Location]] = defaultdict(set)
    for name, function in module.functions.items():
        if name in meeting and function.body is not None and "dbg" in function.attachments:
            for call, branch in _find(module, function, meeting):
                if (place := module.location(call.debug)) and (condition := module.location(branch.debug)):
                    arms[place].add(condition)
    uniform = _uniform_branches(text, file, target) if arms else set()
    found = []
    for place, conditions in arms.items():
        if divergent := conditions - uniform:
            notes = Diagnostic("note", "the lanes may disagree here", max(divergent)), Diagnostic("note", _ADVICE)
            found.append(Diagnostic("warning", _MESSAGE, place, notes=notes))
    return found


def _uniform_branches(text: str, file: str, target: Target) -> set[Location]:
    try:
        inlined = inlining.inline_all(text, file, target, 0)
    except CompileError:  # such as recursion, which only the back end refuses
        inlined = text
    return uniform_branches(parse_module(jobs.transform(inlined, file, target, 0, ["sroa"])), target.wave)


def _find(
    module: ir.Module, function: ir.Function, meeting: set[str]
) -> Iterator[tuple[ir.Instruction, ir.Instruction]]:
    """Each call in such an arm, with each branch that decides in which pass a lane gets there."""
    graph = _graph(function)
    calls = [(node, i) for node in graph for i in node.block.instructions if i.callee_name in meeting]
    places = {node: place for place, node in enumerate(graph)}
    pending = graphs.loops_of(graph)
    for loop in pending:
        pending += loop.inner
        outside = {node: targets for node, targets in graph.items() if node not in loop.body}
        start, end = _statement(module, loop)
        for node, call in calls:
            at = module.location(call.debug)
            is_written_inside = start <= at <= end if at and start and end and start != end else False
            if node in outside and (is_written_inside or places[loop.header] < places[node] < places[loop.blocks[-1]]):
                yield from ((call, fork.block.instructions[-1]) for fork in _forks(loop, outside, node))


def _statement(module: ir.Module, loop: Loop[_Node]) -> tuple[Location | None, Location | None]:
    """Where a loop's statement starts and ends. One that a `goto` makes has none, and a macro's has no extent."""
    node = loop.latches[-1].block.instructions[-1].attachments.get("llvm.loop", "")
    places = list(filter(None, map(module.location, re.findall(r"!\d+", module.metadata.get(node, "")))))
    return (places[0], places[1]) if len(places) > 1 else (None, None)


def _forks(loop: Loop[_Node], outside: Graph, arm: _Node) -> list[_Node]:
    """The exits that lead to the arm, and the forks between those and the last block that every pass runs."""
    forward = outside | {node: [t for t in targets if t in outside] for node, targets in loop.exits.items()}
    exits = [
        node for node in graphs.reverse_postorder(graphs.predecessors(forward, forward), [arm]) if node in loop.body
    ]
    sources = graphs.predecessors(loop.body, loop.body)
    to_spine = {node: [] if node in loop.spine else earlier for node, earlier in sources.items()}
    goes_round = set(loop.latches)
    earlier = graphs.reverse_postorder(to_spine, exits)
    return exits + [node for node in earlier if len(set(loop.body[node])) + (node in goes_round) > 1]


def _graph(function: ir.Function) -> Graph:
    """The blocks that can run, in the order of the source."""
    blocks = {block.name: block for block in function.blocks}
    graph: Graph = {}
    pending = [_Node(function.blocks[0])]
    while pending:
        if (node := pending.pop()) not in graph:
            graph[node] = [_enter(node, blocks[name]) for name in _successors(node)]
            pending += graph[node]
    places = {block: place for place, block in enumerate(function.blocks)}
    return dict(sorted(graph.items(), key=lambda item: places[item[0].block]))


def _enter(source: _Node, block: ir.Block) -> _Node:
    for phi in (i for i in block.instructions if i.opcode == "phi" and i.result.startswith(_DESTINATION)):
        value = phi.operands[phi.labels.index(source.block.name)]
        return _Node(block, value.bits if isinstance(value, ir.Constant) else source.destination)
    return _Node(block, source.destination if "cleanup" in block.name else None)


def _successors(node: _Node) -> list[str]:
    last = node.block.instructions[-1]
    if last.opcode != "switch":
        return last.labels
    selector, *cases = last.operands
    if isinstance(selector, ir.Local) and selector.name.startswith(_DESTINATION) and node.destination is not None:
        selector = ir.Constant(selector.type, node.destination)
    if not isinstance(selector, ir.Constant):
        return last.labels
    return [last.labels[1 + cases.index(selector) if selector in cases else 0]]
