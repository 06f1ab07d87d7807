"""Keeps LLVM 22's instruction selection from changing the sign of a zero.

It takes `0.0 - x` for `-x` wherever that feeds another float instruction. And it takes a product that is rounded to a
half for `a * b + 0.0`, which is never -0. Behind a `readfirstlane` a zero is no constant to it, and a later pass folds
that away.
"""

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.builder import IrBuilder, i32

SIGNS = (" = fsub ", " = fptrunc ")


def hide_zeros(module: ir.Module, function: ir.Function) -> None:
    builder = IrBuilder(module, function, "wavecc.zero")
    narrowed = {i.operands[0] for i in function.instructions() if i.opcode == "fptrunc" and _element(i.type).bits == 16}
    for block in function.blocks:
        for index, instruction in reversed(list(enumerate(block.instructions))):
            if {"nsz", "fast"} & set(instruction.words):
                continue
            type = instruction.type
            match instruction.opcode, instruction.operands:
                case "fsub", [ir.Constant(_, 0), _]:
                    instruction.operands[0] = _hidden(builder, type, 0)
                    builder.insert(block, index)
                case "fmul", _ if ir.Local(type, instruction.result) in narrowed and _element(type).bits == 32:
                    instruction.operands.append(_hidden(builder, type, 1 << 31))
                    instruction.opcode = "call"
                    instruction.callee = module.declare(f"llvm.fma.{_suffix(type)}", type, [type] * 3)
                    instruction.attachments.pop("fpmath", None)
                    builder.insert(block, index)


def _hidden(builder: IrBuilder, type: types.Type, bits: int) -> ir.Value:
    if not isinstance(type, types.Vector):
        return builder.call(f"llvm.amdgcn.readfirstlane.{_suffix(type)}", type, ir.Constant(type, bits))
    element = _hidden(builder, type.element, bits)
    vector: ir.Value = ir.Constant(type, 0)
    for index in range(type.length):
        vector = builder.add("insertelement", type, vector, element, i32(index))
    return vector


def _element(type: types.Type) -> types.Float:
    element = type.element if isinstance(type, types.Vector) else type
    assert isinstance(element, types.Float)
    return element


def _suffix(type: types.Type) -> str:
    element = _element(type)
    length = f"v{type.length}" if isinstance(type, types.Vector) else ""
    return f"{length}{'bf' if element.name == 'bfloat' else 'f'}{element.bits}"
