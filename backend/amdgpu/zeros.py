"""Keeps LLVM 22's instruction selection from taking `0.0 - x` for `-x`, which is -0 where x is +0.

It does so wherever the difference feeds another float instruction. Behind a `readfirstlane` the zero is no constant to
it, and a later pass folds that away.
"""

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.builder import Builder, i32

SIGNS = (" = fsub ",)


def hide_zeros(module: ir.Module, function: ir.Function) -> None:
    builder = Builder(module, function, "wavecc.zero")
    for block in function.blocks:
        for index, difference in reversed(list(enumerate(block.instructions))):
            match difference.opcode, difference.operands:
                case "fsub", [ir.Constant(type, 0), _] if not {"nsz", "fast"} & set(difference.words):
                    difference.operands[0] = _hidden_zero(builder, type)
                    builder.insert(block, index)


def _hidden_zero(builder: Builder, type: types.Type) -> ir.Value:
    zero: ir.Value = ir.Constant(type, 0)
    if isinstance(type, types.Vector):
        element = _hidden_zero(builder, type.element)
        for index in range(type.length):
            zero = builder.add("insertelement", type, zero, element, i32(index))
        return zero
    assert isinstance(type, types.Float)
    return builder.call(f"llvm.amdgcn.readfirstlane.{'bf' if type.name == 'bfloat' else 'f'}{type.bits}", type, zero)
