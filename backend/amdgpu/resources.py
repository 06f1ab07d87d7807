"""Refuses code that LLVM would select but could not assemble, or that no device could launch."""

from wavecc.backend.mir.model import Module
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import Target

# The scratch memory of a whole wave, as its size field in COMPUTE_TMPRING_SIZE limits it, by generation.
_SCRATCH_BYTES = {9: 1024 * 8191, 10: 1024 * 8191, 11: 256 * 32767, 12: 256 * 262143}


def check_functions(module: Module, file: str) -> None:
    target = module.target
    for name, function in module.functions.items():
        lds = function.info.get("ldsSize", "")
        stack = sum(slot.size for slot in function.stack.values())
        for what, used, limit in (
            ("LDS", int(lds) if lds.isdecimal() else 0, target.processor.lds_bytes),
            ("stack in each lane", stack, _SCRATCH_BYTES[target.generation] // target.wave),
        ):
            if used > limit:
                location = module.ir.location(module.ir.functions[name].attachments.get("dbg", "")) or Location(file)
                raise CompileError(f"'{name}' needs {used:,} bytes of {what}; {target} has {limit:,}", location)
        for instruction in function.instructions():
            if lacking := _lacking(instruction.opcode, target):
                raise CompileError(f"{target.name} has no {lacking}", module.location(instruction) or Location(file))


def _lacking(opcode: str, target: Target) -> str | None:
    if opcode.startswith("V_PERMLANE64") and target.generation < 11:
        return "v_permlane64"
    if opcode.startswith("S_") and ("_F32" in opcode or "_F16" in opcode) and not target.processor.scalar_float:
        return "scalar float instructions"
    return None
