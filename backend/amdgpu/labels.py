"""Renames the blocks and stack slots whose names need quotes. MIR prints those without, and cannot be read back."""

from dataclasses import replace

from wavecc.backend.ir import model as ir
from wavecc.backend.ir.builder import IrBuilder

SIGNS = ('%"', '":')


def relabel(module: ir.Module, function: ir.Function) -> None:
    builder = IrBuilder(module, function, "wavecc.renamed")
    slots = (instruction.result for instruction in function.instructions() if instruction.opcode == "alloca")
    new = {name: builder.fresh_name() for name in [*(b.name for b in function.blocks), *slots] if name[1] == '"'}

    def renamed(value: ir.Value) -> ir.Value:
        match value:
            case ir.Local(type, name) if name in new:
                return ir.Local(type, new[name])
            case ir.Aggregate(_, tuple(elements)):  # a debug record's list
                return replace(value, elements=tuple(map(renamed, elements)))
        return value

    for block in function.blocks if new else ():
        block.name = new.get(block.name, block.name)
        for instruction in block.instructions:
            instruction.result = new.get(instruction.result, instruction.result)
            instruction.labels = [new.get(label, label) for label in instruction.labels]
            instruction.operands = list(map(renamed, instruction.operands))
            instruction.described = tuple(map(renamed, instruction.described))
            instruction.bundles = tuple((tag, tuple(map(renamed, values))) for tag, values in instruction.bundles)
