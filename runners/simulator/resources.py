"""What a function is given as it starts. A kernel's descriptor says that, or else what LLVM noted in MIR."""

from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect, Unit
from wavecc.backend.objects import code as objects
from wavecc.backend.objects.kernels import Allocation, Kernel
from wavecc.common.diagnostics import SimulationError
from wavecc.common.targets import Feature
from wavecc.runners.simulator.layout import Frame, frame_of, info_number

DYNAMIC_STACK_BYTES = 16 << 10  # what a lane gets beyond its kernel's own frame, where the compiler knew no bound


class Resources(NamedTuple):
    inputs: dict[str, mir.Input]
    preloaded_words: range  # of the argument segment
    lds_bytes: int
    frame: Frame
    flushes_subnormals: bool
    is_in_ieee_mode: bool  # in which the hardware ignores output modifiers
    allocation: Allocation | None = None
    has_dynamic_stack: bool = False


def resources_of(module: mir.Module, function: mir.MachineFunction) -> Resources:
    if isinstance(module, objects.CodeObject) and isinstance(function, objects.LinkedFunction) and function.kernel:
        return _described(module, function.kernel)
    source = module.ir.functions[function.name]
    attributes = module.ir.attributes(source)
    subnormals = attributes.get("denormal-fp-math-f32") or attributes.get("denormal-fp-math", "")
    preloads = any("inreg" in parameter.attributes for parameter in source.parameters)
    frame = frame_of(function)
    if isinstance(function, objects.LinkedFunction):
        # Nothing states a plain function's frame, but each spill takes a store.
        ops = (instruction.op for instruction in function.instructions())
        stores = sum(op.effect is Effect.STORE and op.unit in (Unit.SCRATCH, Unit.BUFFER) for op in ops)
        frame = Frame({}, frame.size + 16 * stores + info_number(function, "maxAlignment"), [])
    return Resources(
        function.inputs,
        range(info_number(function, "numKernargPreloadSGPRs") if preloads else 0),
        info_number(function, "ldsSize"),
        frame,
        subnormals.startswith("preserve-sign"),
        module.target.has(Feature.IEEE_MODE) and attributes.get("amdgpu-ieee") != "false",
    )


def _described(module: objects.CodeObject, kernel: Kernel) -> Resources:
    descriptor, target = kernel.descriptor, module.target
    stack = descriptor.stack_bytes + (DYNAMIC_STACK_BYTES if descriptor.has_dynamic_stack else 0)
    try:
        if module.is_foreign and (mode := descriptor.unusual_mode(target)):
            raise ValueError(f"the simulator does not model {mode}")
        inputs = descriptor.inputs(target)
    except ValueError as error:
        raise SimulationError(f"'{kernel.name}' cannot be started: {error}", module.place) from None
    return Resources(
        inputs,
        descriptor.preloaded_words,
        descriptor.lds_bytes,
        Frame({}, stack if descriptor.has_scratch else 0, []),
        descriptor.flushes_subnormals,
        descriptor.is_in_ieee_mode(target),
        descriptor.allocation(target),
        descriptor.has_dynamic_stack,
    )
