"""Orders, loops and dominators of a control-flow graph, which maps each block to its successors."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)


def reverse_postorder(graph: Mapping[Node, Sequence[Node]], starts: Iterable[Node]) -> list[Node]:
    """The blocks that the starts reach. Here and below, a successor that is no key of the graph is passed over."""
    order: list[Node] = []
    path: list[Node] = []
    seen: set[Node] = set()
    pending: list[Iterator[Node]] = [iter(starts)]
    while pending:
        for block in pending[-1]:
            if block not in seen and block in graph:
                seen.add(block)
                path.append(block)
                pending.append(reversed(graph[block]))
                break
        else:
            pending.pop()
            if path:
                order.append(path.pop())
    return order[::-1]


def predecessors(graph: Mapping[Node, Sequence[Node]], blocks: Iterable[Node]) -> dict[Node, list[Node]]:
    """The reversed graph, among these blocks."""
    sources: dict[Node, list[Node]] = {block: [] for block in blocks}
    for block in sources:
        for target in dict.fromkeys(graph[block]):
            if target in sources:
                sources[target].append(block)
    return sources


def components(graph: Mapping[Node, Sequence[Node]], starts: Iterable[Node]) -> list[list[Node]]:
    """The strongly connected components that the starts reach, in topological order, each with an entry first."""
    sources = predecessors(graph, reverse_postorder(graph, starts))
    found, seen = [], set()
    for first in sources:  # Kosaraju's algorithm
        if first not in seen:
            seen.add(first)
            found.append(component := [first])
            for block in component:
                new = [source for source in sources[block] if source not in seen]
                seen.update(new)
                component += new
    return found


def cycles(graph: Mapping[Node, Sequence[Node]], starts: Iterable[Node]) -> list[list[Node]]:
    """The outermost loops."""
    return [blocks for blocks in components(graph, starts) if blocks[1:] or blocks[0] in graph[blocks[0]]]


def dominators(graph: Mapping[Node, Sequence[Node]], root: Node) -> dict[Node, Node]:
    """For each block, the last that all paths from the root pass (Cooper, Harvey and Kennedy). The root has itself."""
    order = reverse_postorder(graph, [root])
    sources, rank = predecessors(graph, order), {block: place for place, block in enumerate(order)}
    above, is_settled = {root: root}, False
    while not is_settled:
        is_settled = True
        for block in order[1:]:
            common, *others = (source for source in reversed(sources[block]) if source in above)
            for other in others:
                while other != common:
                    common, other = (above[common], other) if rank[common] > rank[other] else (common, above[other])
            if above.get(block) != common:
                above[block], is_settled = common, False
    return above


class Loop(Generic[Node]):
    """Blocks that all lead to each other. A pass starts at the one that comes first in the source."""

    def __init__(self, graph: Mapping[Node, Sequence[Node]], blocks: list[Node], places: dict[Node, int]) -> None:
        self.header, *rest = self.blocks = sorted(blocks, key=places.__getitem__)
        self.latches = [block for block in self.blocks if self.header in graph[block]]
        members = set(self.blocks)
        self.exits = {block: left for block in self.blocks if (left := [t for t in graph[block] if t not in members])}
        # One pass: without the edges that leave the loop or go round.
        self.body = {block: [t for t in graph[block] if t in members and t != self.header] for block in self.blocks}
        self.inner = [Loop(graph, cycle, places) for cycle in cycles(self.body, rest)]

    @cached_property
    def spine(self) -> set[Node]:
        """The blocks that a lane runs exactly once in each pass that it completes."""
        end = object()
        ending: dict[Any, list[Any]] = {end: [], **{block: list(ts) for block, ts in self.body.items()}}
        for latch in self.latches:
            ending[latch].append(end)
        above = dominators(ending, self.header)
        spine = [above[end]]
        while spine[-1] != self.header:
            spine.append(above[spine[-1]])
        return set(spine).difference(*(loop.blocks for loop in self.inner))


def loops_of(graph: Mapping[Node, Sequence[Node]]) -> list[Loop[Node]]:
    """The outermost ones. The graph has its blocks in the order of the source, with the entry first."""
    places = {block: place for place, block in enumerate(graph)}
    return [Loop(graph, cycle, places) for cycle in cycles(graph, list(graph)[:1])]
