"""Warns of a wave operation that stands in a loop but runs after it, because its arm always leaves the loop."""

from collections import defaultdict
from collections.abc import Iterator, Set

from llvmlite import ir

from wavecc.common import graphs
from wavecc.common.diagnostics import Diagnostic, Location
from wavecc.frontend import emit, loops
from wavecc.frontend.loops import Graph, Loop

Arms = dict[Location, set[Location]]  # from a wave operation to the conditions that decide in which pass a lane leaves

_MESSAGE = (
    "this wave operation is in an arm that always leaves its loop, so it runs after the loop, where lanes that left "
    "in different passes meet"
)
_ADVICE = "to keep it in the loop, set a flag in the arm, and leave by a separate test after it: 'if (done) break;'"


def find(module: emit.Module) -> Arms:
    meets = loops.reaching(lambda function: function.name.startswith(loops.WAVE_OPERATIONS))
    arms: Arms = defaultdict(set)
    for function in filter(meets, filter(loops.may_loop, module.functions)):
        graph = loops.graph_of(function)
        blocks, places = list(graph), {block: place for place, block in enumerate(graph)}
        pending = loops.loops_of(graph)
        for loop in pending:
            pending += loop.inner
            written_inside = blocks[places[loop.header] : places[loop.blocks[-1]]]
            outside = {block: graph[block] for block in written_inside if block not in loop.body}
            if calls := [call for call in loops.calls_in(outside) if meets(call.callee)]:
                for call, condition in _conditions(loop, outside, calls):
                    arms[call.at].add(condition.terminator.at)
    return arms


def _conditions(loop: Loop, outside: Graph, calls: list[emit.Value]) -> Iterator[tuple[emit.Value, ir.Block]]:
    """For each call, the exits that lead to it, and the forks between those and the last block that every pass runs."""
    forward = outside | {block: [t for t in targets if t in outside] for block, targets in loop.exits.items()}
    to_exits = graphs.predecessors(forward, forward)
    sources = graphs.predecessors(loop.body, loop.body)
    to_spine = {block: [] if block in loop.spine else earlier for block, earlier in sources.items()}
    for call in calls:
        exits = [block for block in graphs.reverse_postorder(to_exits, [call.parent]) if block in loop.body]
        forks = [block for block in graphs.reverse_postorder(to_spine, exits) if len(set(loop.body[block])) > 1]
        yield from ((call, block) for block in exits + forks)


def warnings(arms: Arms, uniform: Set[Location]) -> list[Diagnostic]:
    """If all lanes leave in one pass, it makes no difference where the arm runs."""
    found = []
    for place, conditions in sorted(arms.items()):
        if divergent := conditions - uniform:
            notes = Diagnostic("note", "the lanes may disagree here", max(divergent)), Diagnostic("note", _ADVICE)
            found.append(Diagnostic("warning", _MESSAGE, place, notes=notes, is_advice=True))
    return found
