"""Keeps LLVM 22's instruction selection from dividing an unsigned number as if it had 24 bits.

It takes that shortcut when both operands have nine sign bits, which a number near 2^32 has too. An IR pass expands
32-bit divisions correctly before then, but a later one makes new ones out of 64-bit divisions. A byte rotation by zero
hides what is known of their divisors.
"""

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.builder import IrBuilder, i32

SIGNS = (" = udiv ", " = urem ")


def hide_divisors(module: ir.Module, function: ir.Function) -> None:
    builder = IrBuilder(module, function, "wavecc.divisor")
    for block in function.blocks:
        for index, division in reversed(list(enumerate(block.instructions))):
            match division.opcode, division.operands:
                case (("udiv" | "urem"), [_, ir.Local(types.Int(32)) as divisor]):
                    division.operands[1] = builder.call("llvm.amdgcn.alignbyte", divisor.type, i32(0), divisor, i32(0))
                    division.words = ()
                    builder.insert(block, index)
