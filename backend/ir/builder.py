"""How a pass makes instructions, and puts them into a function."""

from collections.abc import Sequence
from typing import Any

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.names import Names
from wavecc.backend.ir.types import Type


def i32(number: int) -> ir.Constant:
    return ir.Constant(types.Int(32), number % (1 << 32))


class IrBuilder:
    """Collects instructions until `take` or `insert`. Their names start with `stem`, and are new to the function."""

    def __init__(self, module: ir.Module, function: ir.Function, stem: str = "wavecc") -> None:
        self.debug = ""  # the source position of what is added
        self._module = module
        self._stem = f"%{stem}"
        self._names = Names(function.local_names())
        self._pending: list[ir.Instruction] = []

    def fresh_name(self) -> str:
        return self._names.fresh(self._stem)

    def add(self, opcode: str, type: Type, *operands: ir.Value, result: str = "", **fields: Any) -> ir.Local:
        """`fields` are those of `Instruction`."""
        result = "" if type == types.VOID else result or self.fresh_name()
        self._pending.append(ir.Instruction(opcode, type, list(operands), result, debug=self.debug, **fields))
        return ir.Local(type, result)

    def call(self, name: str, type: Type, *arguments: ir.Value, declared: Sequence[str] = ()) -> ir.Local:
        """Declares the function if it is new, with the attributes in `declared`."""
        callee = self._module.declare(name, type, [argument.type for argument in arguments], declared)
        return self.add("call", type, *arguments, callee=callee)

    def extract(self, struct: ir.Value, index: int) -> ir.Local:
        assert isinstance(struct.type, types.Struct)
        return self.add("extractvalue", struct.type.fields[index], struct, indices=(index,))

    def take(self) -> list[ir.Instruction]:
        instructions, self._pending = self._pending, []
        return instructions

    def insert(self, block: ir.Block, index: int) -> None:
        """Before the instruction with that index: -1 is the block's terminator."""
        block.instructions[index:index] = self.take()
