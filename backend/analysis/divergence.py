"""Finds what may differ between threads, by following it through values, joins and loops."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable

from wavecc.backend.ir import model as ir
from wavecc.common import graphs

Test = Callable[[ir.Instruction], bool]


def divergent(function: ir.Function, differs: Test, agrees: Test = lambda _: False) -> set[ir.Instruction]:
    """The instructions, branches included. `differs` and `agrees` hold where the operands do not matter."""
    return _Divergence(function, differs, agrees).find()


class _Divergence:
    def __init__(self, function: ir.Function, differs: Test, agrees: Test) -> None:
        self._function, self._agrees = function, agrees
        self._blocks = {block.name: block for block in function.blocks}
        self._graph = {block.name: block.successors for block in function.blocks}
        self._ranks: dict[str, int] = {}  # each block after those that lead to it, and a loop before its exits
        self._loops: dict[str, list[frozenset[str]]] = defaultdict(list)  # around each block
        self._arrange(self._graph, [function.blocks[0].name])
        self._left: set[frozenset[str]] = set()  # the loops that lanes leave in different passes
        self._homes = {instruction: block.name for block in function.blocks for instruction in block.instructions}
        self._users: dict[str, list[ir.Instruction]] = defaultdict(list)
        for instruction in function.instructions():
            for operand in instruction.operands:
                if isinstance(operand, ir.Local):
                    self._users[operand.name].append(instruction)
        self._pending = list(filter(differs, function.instructions()))

    def _arrange(self, graph: dict[str, list[str]], starts: list[str]) -> None:
        for header, *rest in graphs.components(graph, starts):
            self._ranks[header] = len(self._ranks)
            if rest or header in graph[header]:
                loop = frozenset([header, *rest])
                for name in loop:
                    self._loops[name].append(loop)
                self._arrange({name: graph[name] for name in rest}, graph[header])

    def find(self) -> set[ir.Instruction]:
        for parameter in () if self._function.is_kernel else self._function.parameters:
            self._pending += self._users[parameter.value.name]
        found: set[ir.Instruction] = set()
        while self._pending:
            instruction = self._pending.pop()
            if instruction not in found and not self._agrees(instruction):
                found.add(instruction)
                self._pending += self._users[instruction.result]
                if instruction.opcode in ("br", "switch"):
                    self._part((self._homes[instruction], target) for target in instruction.labels)
        return found

    def _part(self, edges: Iterable[tuple[str, str]]) -> None:
        """Lanes take different ones of these edges. Follows each until one path is left."""
        paths: dict[str, set[object]] = {}  # that arrive at a block
        ahead: list[tuple[int, str]] = []

        def follow(source: str, target: str, path: object) -> None:
            for loop in self._loops[source]:
                if target not in loop and loop & starts:
                    self._leave(loop)
            if target not in paths:
                is_round = self._ranks[target] <= self._ranks[source]
                heapq.heappush(ahead, (len(self._ranks) if is_round else self._ranks[target], target))
            paths.setdefault(target, set()).add(path)

        taken = [edge for edge in edges if edge[0] in self._ranks]
        starts = {source for source, _ in taken}
        for edge in taken:
            follow(*edge, edge)
        while ahead:
            rank, name = heapq.heappop(ahead)
            if len(paths[name]) > 1:
                self._pending += (i for i in self._blocks[name].instructions if i.opcode == "phi")
                paths[name] = {name}
            for target in self._graph[name] if ahead and rank < len(self._ranks) else ():
                follow(name, target, *paths[name])

    def _leave(self, loop: frozenset[str]) -> None:
        if loop not in self._left:
            self._left.add(loop)
            results = (i.result for name in loop for i in self._blocks[name].instructions)
            self._pending += (i for result in results for i in self._users[result] if self._homes[i] not in loop)
            self._part((name, target) for name in loop for target in self._graph[name] if target not in loop)
