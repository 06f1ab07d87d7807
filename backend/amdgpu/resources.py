"""Refuses code that LLVM would select but could not assemble, or that no device could launch."""

from wavecc.backend.mir.model import Module
from wavecc.backend.mir.opcodes import Arithmetic, Effect, Opcode, Unit
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import Feature, Target


def check_functions(module: Module, file: str) -> None:
    target = module.target
    for name, function in module.functions.items():
        lds = function.info.get("ldsSize", "")
        stack = sum(slot.size for slot in function.stack.values())
        for what, used, limit in (
            ("LDS", int(lds) if lds.isdecimal() else 0, target.processor.lds_bytes),
            ("stack in each lane", stack, target.processor.scratch_bytes // target.wave),
        ):
            if used > limit:
                location = module.ir.location(module.ir.functions[name].attachments.get("dbg", "")) or Location(file)
                raise CompileError(f"'{name}' needs {used:,} bytes of {what}; {target} has {limit:,}", location)
        for instruction in function.instructions():
            if lacking := _lacking(instruction.op, target):
                raise CompileError(f"{target.name} has no {lacking}", module.location(instruction) or Location(file))


def _lacking(op: Opcode, target: Target) -> str | None:
    if op.effect is Effect.SWAP_HALVES and not target.has(Feature.PERMLANE64):
        return "v_permlane64"
    if isinstance(op, Arithmetic) and op.unit is Unit.SCALAR and op.is_float and not target.has(Feature.SALU_FLOAT):
        return "scalar float instructions"
    return None
