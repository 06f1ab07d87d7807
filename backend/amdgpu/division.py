"""Keeps LLVM 22's instruction selection from dividing an unsigned number as if it had 24 bits.

It takes that shortcut when both operands have nine sign bits, which a number near 2^32 has too. An IR pass expands
32-bit divisions correctly before then, but a later one makes new ones out of 64-bit divisions. A byte rotation by zero
hides what is known of their divisors.
"""

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import text as ir_text
from wavecc.backend.ir import types

_OPAQUE = "llvm.amdgcn.alignbyte"


def hide_divisors(module: ir.Module) -> None:
    for function in list(module.functions.values()):
        if any(" = udiv " in line or " = urem " in line for line in function.body or ()):
            for block in function.blocks:
                block.instructions = [new for old in block.instructions for new in _hidden(module, old)]


def _hidden(module: ir.Module, division: ir.Instruction) -> list[ir.Instruction]:
    match division.opcode, division.operands:
        case (("udiv" | "urem"), [dividend, ir.Local(types.Int(32), divisor)]):
            name = f'%"wavecc.divisor.{division.result[1:].strip(chr(34))}"'
            debug = division.debug and f", !dbg {division.debug}"
            division.text = f"{division.result} = {division.opcode} {ir_text.print_value(dividend)}, {name}{debug}"
            module.declare(_OPAQUE, "i32", "i32, i32, i32")
            return [ir.Instruction("call", text=f"{name} = call i32 @{_OPAQUE}(i32 0, i32 {divisor}, i32 0)"), division]
    return [division]
