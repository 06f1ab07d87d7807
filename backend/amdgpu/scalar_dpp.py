"""Keeps LLVM 22 from moving the wrong operand between lanes.

From gfx11 it folds a DPP move into an instruction such as the first half of a 64-bit addition. If the moved value is a
constant or comes from an SGPR, it then swaps the operands to fold that too. It does not look through `SOFT_WQM`, which
becomes a plain copy later.
"""

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.builder import MirBuilder

_SOURCE = 1  # of a DPP move's operands


def hide_scalars(module: mir.Module, function: mir.MachineFunction) -> None:
    definitions = {result.name: i for i in function.instructions() for result in i.results}

    def is_scalar(register: mir.Register) -> bool:
        made = definitions.get(register.name) if register.is_virtual else None
        if not made or made.opcode not in ("COPY", "REG_SEQUENCE", "V_MOV_B32_e32", "V_MOV_B64_PSEUDO"):
            return function.classes.get(register.name, register.name[1:]).startswith(("s", "exec"))
        return isinstance(made.operands[0], int) or any(is_scalar(x) for x in made.read if not x.is_implicit)

    moves = (i for i in function.instructions() if i.opcode in ("V_MOV_B32_dpp", "V_MOV_B64_DPP_PSEUDO"))
    sources = {i: x for i in moves if isinstance(x := i.operands[_SOURCE], mir.Register) and is_scalar(x)}
    if not sources:
        return
    blocks, build = function.blocks, MirBuilder(function, module.target)
    for block in blocks:
        instructions, block.instructions = block.instructions, []
        build.enter(block)
        for instruction in instructions:
            if source := sources.get(instruction):
                kind = function.classes[instruction.results[0].name]
                instruction.operands[_SOURCE] = build.value(kind, "SOFT_WQM", source)
            block.instructions.append(instruction)
