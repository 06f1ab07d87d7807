"""Proves that a value is the same in every lane that executes a block. It says no when it cannot tell."""

from functools import cached_property

from wavecc.backend.analysis.sources import BROADCAST_CALLS, CONSTANT_CALLS
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.model import BINARY, CASTS
from wavecc.common import graphs
from wavecc.common.operations import MATCH_PREFIX

_PURE = BINARY | CASTS | {"icmp", "fcmp", "select", "fneg", "getelementptr", "extractvalue", "extractelement"}
_PURE_CALLS = ("llvm.smin.", "llvm.smax.", "llvm.umin.", "llvm.umax.", "llvm.abs.", "llvm.fabs.", "llvm.ctpop.")
MAX_VISITS = 200


class Uniformity:
    def __init__(self, function: ir.Function) -> None:
        self._function = function
        self.definitions = {i.result: i for i in function.instructions() if i.result}
        self._blocks = {i.result: block for block in function.blocks for i in block.instructions}
        self._parameters = {p.value.name for p in function.parameters if function.is_kernel or "inreg" in p.attributes}

    def is_uniform(self, value: ir.Value, block: ir.Block) -> bool:
        pending, seen = [value], set[str]()
        while pending:
            value = pending.pop()
            if isinstance(value, ir.Undefined) or len(seen) > MAX_VISITS:
                return False
            if not isinstance(value, ir.Local) or value.name in seen or value.name in self._parameters:
                continue
            seen.add(value.name)
            inputs = self.inputs(value.name, block)
            if inputs is None:
                return False
            pending += inputs
        return True

    def inputs(self, name: str, block: ir.Block) -> list[ir.Value] | None:
        """The values that lanes must agree on to agree on this one, or None if that would not be enough."""
        instruction = self.definitions.get(name)
        if instruction is None:
            return None
        callee = instruction.callee_name
        if instruction.opcode in _PURE or callee.startswith(_PURE_CALLS + CONSTANT_CALLS):
            return instruction.operands
        # These change from one pass of a loop to the next, and lanes may have left the loop in different passes.
        if self._blocks[name] is not block and self._blocks[name].name in self._in_loops:
            return None
        if callee.startswith(BROADCAST_CALLS):
            return []
        if callee.startswith(MATCH_PREFIX):
            return instruction.operands
        if instruction.opcode == "load" and not instruction.words:
            pointer = instruction.operands[0].type
            if isinstance(pointer, types.Pointer) and pointer.space in (types.GLOBAL, types.CONSTANT, types.LDS):
                return instruction.operands
        return None

    @cached_property
    def _in_loops(self) -> set[str]:
        """The blocks in or between loops: those that a loop leads to, and that lead to one."""
        graph = {block.name: block.successors for block in self._function.blocks}
        looping = [name for cycle in graphs.cycles(graph, graph) for name in cycle]
        after = graphs.reverse_postorder(graph, looping)
        return set(graphs.reverse_postorder(graphs.predecessors(graph, after), looping))
