"""Turns any control-flow graph into nested ifs and loops, in which lanes meet again as early as they can.

With each inner loop collapsed into one node and the back edges removed, a loop's body has no cycles. Its nodes are laid
out in topological order, each inside its dominator. A node that only one branch leads to becomes an arm of that branch.
Any other jump just notes its target in a variable of the lane, and the target is guarded by a test of that variable,
unless no lane can be waiting for anything else. So there is no `break` or early `return`, no block is copied, and all
lanes that reach a block in the same pass of the loops around it run it together, as they do on AMDGPU.
"""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from wavecc.backend.spirv.model import Refusal
from wavecc.common.graphs import components

END = -1  # the target of a return
MAX_IF_DEPTH = 32  # deeper blocks are guarded one by one, side by side
MAX_LOOP_DEPTH = 100

Graph = Mapping[int, Sequence[int]]


@dataclass
class Run:
    """Run the block, up to its terminator."""

    block: int


@dataclass
class Branch:
    """On the condition of the block that has just run."""

    block: int
    then: list["Step"]
    otherwise: list["Step"]


@dataclass
class Guard:
    """For the lanes whose next block is one of the targets."""

    targets: list[int]
    body: list["Step"]


@dataclass
class Loop:
    """Run the body, and again in the lanes whose next block is one of the headers."""

    headers: list[int]
    body: list["Step"]


Step = Run | Branch | Guard | Loop


@dataclass
class Structure:
    steps: list[Step]
    noted: set[int]  # the blocks that must note where they jump, because a guard or a loop will ask


def structure(graph: Graph, two_way: set[int]) -> Structure:
    """`graph` gives each block's successors, and block 0 is the entry. `two_way` blocks end in a conditional branch."""
    layout = _Layout(graph, two_way)
    steps, _ = layout.region(set(graph), [0], 0, 0)
    return Structure(steps, {block for block, targets in layout.jumps.items() if not layout.asked.isdisjoint(targets)})


@dataclass(eq=False)
class _Node:
    """A block, or a loop with all its blocks."""

    blocks: list[int]
    entries: list[int] = field(default_factory=list)  # of the blocks, those that a jump from outside leads to
    is_loop: bool = False
    sources: list["_Node"] = field(default_factory=list)  # one for each edge
    dominator: "_Node | None" = None
    children: list["_Node"] = field(default_factory=list)  # in the dominator tree
    order: int = 0

    def __lt__(self, other: "_Node") -> bool:
        return self.order < other.order


class _Layout:
    def __init__(self, graph: Graph, two_way: set[int]) -> None:
        self._graph = graph
        self._two_way = two_way
        self.jumps: dict[int, set[int]] = {}  # from a block to those of its targets that are not arms of its branch
        self.asked: set[int] = set()

    def region(self, blocks: set[int], headers: list[int], ifs: int, loops: int) -> tuple[list[Step], set[int]]:
        """The steps for a function or a loop's body, and the targets that lanes may have when they are through."""
        if loops > MAX_LOOP_DEPTH:
            raise Refusal(f"loops are nested deeper than the limit of {MAX_LOOP_DEPTH}")
        inner = blocks.difference(headers)
        edges = {block: [target for target in self._graph[block] if target in inner] for block in blocks}
        roots = _dominator_forest(edges, headers)
        return self._sequence(roots, set(headers), ifs, loops)

    def _sequence(self, nodes: list[_Node], waiting: set[int], ifs: int, loops: int) -> tuple[list[Step], set[int]]:
        """Lays out the nodes and all that they dominate, for lanes whose next block is in `waiting`."""
        steps: list[Step] = []
        ready = sorted(nodes)
        while ready:
            node = heapq.heappop(ready)
            waiting.difference_update(node.entries)
            if not waiting:
                own, targets, later = self._node(node, ifs, loops)
                steps += own
            else:
                self.asked.update(waiting, node.entries)
                if ifs < MAX_IF_DEPTH:
                    (own, targets), later = self._sequence([node], set(), ifs + 1, loops), []
                else:
                    own, targets, later = self._node(node, ifs, loops)
                steps.append(Guard(node.entries, own))
            waiting |= targets
            for child in later:
                heapq.heappush(ready, child)
        return steps, waiting

    def _node(self, node: _Node, ifs: int, loops: int) -> tuple[list[Step], set[int], list[_Node]]:
        """Also returns the children that are still to be laid out."""
        if node.is_loop:
            body, targets = self.region(set(node.blocks), node.entries, ifs, loops + 1)
            self.asked |= targets
            return [Loop(node.entries, body)], targets.difference(node.entries), node.children
        block = node.blocks[0]
        successors = self._graph[block]
        arms = {}
        if block in self._two_way and ifs < MAX_IF_DEPTH:
            arms = {child.entries[0]: child for child in node.children if child.sources == [node]}
        self.jumps[block] = set(successors).difference(arms)
        targets = set(self.jumps[block])
        steps: list[Step] = [Run(block)]
        if arms:
            bodies = []
            for successor in successors:
                body, left = self._sequence([arms[successor]] if successor in arms else [], set(), ifs + 1, loops)
                bodies.append(body)
                targets |= left
            steps.append(Branch(block, *bodies))
        return steps, targets, [child for child in node.children if child not in arms.values()]


def _dominator_forest(edges: Graph, headers: list[int]) -> list[_Node]:
    """The nodes that no other dominates."""
    nodes = [_Node(blocks, order=order) for order, blocks in enumerate(components(edges, headers))]
    node_of = {block: node for node in nodes for block in node.blocks}
    for header in headers:
        node_of[header].entries.append(header)
    for node in nodes:  # in topological order, so all of a node's sources are known when its turn comes
        node.dominator = _common_dominator(node.sources)
        if node.dominator:
            node.dominator.children.append(node)
        for target in (target for block in node.blocks for target in edges[block]):
            if (other := node_of[target]) is node:
                node.is_loop = True
            else:
                other.sources.append(node)
                if target not in other.entries:
                    other.entries.append(target)
    return [node for node in nodes if node.dominator is None]


def _common_dominator(nodes: Iterable[_Node]) -> _Node | None:
    """The last of the nodes is replaced by its dominator until only one is left."""
    pending = {node.order: node for node in nodes}
    orders = sorted(-order for order in pending)
    while len(pending) > 1:
        above = pending.pop(-heapq.heappop(orders)).dominator
        if above is None:
            return None
        if above.order not in pending:
            pending[above.order] = above
            heapq.heappush(orders, -above.order)
    return next(iter(pending.values()), None)
