"""Makes a code object of a call site's cut."""

from dataclasses import replace

from wavecc.backend.amdgpu import assembly
from wavecc.backend.amdgpu.stages import codegen_level
from wavecc.backend.mir import model as mir
from wavecc.backend.objects.code import CodeObject

_ARGUMENTS = ", ".join(f"$vgpr{number}" for number in range(6))
_ENTRIES = {
    "tracksRegLiveness": "tracksRegLiveness: true",
    "machineFunctionInfo": """machineFunctionInfo:
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  frameOffsetReg: '$sgpr33'
  stackPtrOffsetReg: '$sgpr32'""",
}
_INPUTS = {"privateSegmentBuffer": mir.Input("$sgpr0_sgpr1_sgpr2_sgpr3")}


def finish(alone: mir.Module, file: str, level: int) -> CodeObject:
    """`alone` has nothing but the cut, with the IR text of a declaration."""
    ((name, cut),) = alone.functions.items()
    words = range(-(-getattr(alone.ir.functions[name].result, "bits", 32) // 32))
    results: list[mir.Operand] = [mir.Register(f"$vgpr{word}", flags=("implicit",)) for word in words]

    def bare(instruction: mir.Instruction) -> mir.Instruction:
        """Without what refers to the IR that it came from."""
        operands = results if instruction.opcode == "SI_RETURN" else instruction.operands
        return replace(instruction, operands=operands, debug="", memory="")

    blocks = [
        mir.Block(b.number, instructions=list(map(bare, b.instructions)), omits_successors=True) for b in cut.blocks
    ]
    blocks[0].liveins = _ARGUMENTS
    function = mir.MachineFunction(name, blocks, cut.classes, {"name": f"name: {name}", **_ENTRIES}, {}, _INPUTS)
    module = replace(alone, functions={name: function}, file=None)
    return CodeObject(assembly.code_object(module, file, codegen_level(level)), file, module)
