"""Finds the 64-bit phis whose upper half is always zero, such as a lane mask in a loop. LLVM leaves those wide."""

from collections import defaultdict

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types

_WIDE = types.Int(64)
# The operands that pass their upper half on. `and` needs a zero in only one of them.
_INPUTS = {"phi": slice(None), "select": slice(1, None), "lshr": slice(1)} | dict.fromkeys(
    ("and", "or", "xor", "freeze"), slice(None)
)


def narrow_values(function: ir.Function) -> set[str]:
    """All candidates are taken to be narrow, until one of their inputs turns out not to be."""
    wide = [instruction for instruction in function.instructions() if instruction.type == _WIDE]
    pending = [instruction for instruction in wide if instruction.opcode in _INPUTS]
    narrow = {i.result for i in pending}
    narrow |= {i.result for i in wide if i.opcode == "zext" and types.size_of(i.operands[0].type) <= 4}
    users = defaultdict(list)
    for instruction in pending:
        for operand in instruction.operands:
            users[operand.name if isinstance(operand, ir.Local) else ""].append(instruction)

    def is_narrow(value: ir.Value) -> bool:
        return (
            value.bits >> 32 == 0
            if isinstance(value, ir.Constant)
            else isinstance(value, ir.Local) and value.name in narrow
        )

    while pending:
        instruction = pending.pop()
        inputs = map(is_narrow, instruction.operands[_INPUTS[instruction.opcode]])
        if instruction.result in narrow and not (any if instruction.opcode == "and" else all)(inputs):
            narrow.remove(instruction.result)
            pending += users[instruction.result]
    return narrow
