"""The simulator as a runner: each run has a device of its own, which borrows the caller's arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.backend.mir.opcodes import Effect
from wavecc.backend.objects.code import CodeObject
from wavecc.common.diagnostics import SimulationError
from wavecc.runners.arguments import argument_name, check_name, convert_arguments, signature_of
from wavecc.runners.buffers import bytes_of
from wavecc.runners.interface import Report
from wavecc.runners.simulator import abi
from wavecc.runners.simulator.buffers import BorrowedArrays
from wavecc.runners.simulator.calls import Call
from wavecc.runners.simulator.device import Device
from wavecc.runners.simulator.guesses import Guesses
from wavecc.runners.simulator.isa.moves import is_real_assembly
from wavecc.runners.simulator.launch import Launch
from wavecc.runners.simulator.loading import Bound, LoadedModule
from wavecc.runners.simulator.options import LaunchOptions
from wavecc.runners.simulator.values import Array
from wavecc.runners.tensors import as_array
from wavecc.runners.variables import convert_variables, declaration_of


@dataclass(frozen=True)
class Simulator(LaunchOptions):
    """An `interface.Runner`."""

    module: mir.Module
    dry_run: bool = False  # which leaves the buffers as they are
    variables: Mapping[str, object] = field(default_factory=dict)  # their values, by symbol
    bound: Bound | None = None  # from earlier runs of the module

    def call(self, name: str, arguments: Sequence[object], exec: object = None) -> tuple[Array | None, Report]:
        launch, arrays = self._prepare(name, arguments, is_kernel=False)
        signature = signature_of(self.module.ir, launch.source)
        call = Call(launch.function, launch.source, signature, arrays.arguments, exec, self.module.target.wave)
        report = self._take_effect(launch, arrays, launch.call(call))
        return call.result(), report

    def run(self, name: str, arguments: Sequence[object], grid: object = 1, block: object = None) -> Report:
        launch, arrays = self._prepare(name, arguments, is_kernel=True)
        values = [_bytes(launch, *pair) for pair in zip(launch.source.parameters, arrays.arguments, strict=True)]
        segment = abi.pack_arguments(self.module.ir, launch.function, values)
        return self._take_effect(launch, arrays, launch.run(segment, grid, block))

    def _prepare(self, name: str, arguments: Sequence[object], is_kernel: bool) -> tuple[Launch, BorrowedArrays]:
        module, loaded = self.module.ir, LoadedModule(Device(), self.module, self.bound)
        signature = signature_of(module, source := _find(self.module, name, is_kernel))
        if len(signature.parameters) != len(source.parameters):
            raise SimulationError(f"'{name}' passes a struct through memory, so it cannot be called directly")
        converted = convert_arguments(name, signature, arguments, per_lane=not is_kernel)
        arrays = BorrowedArrays(loaded, converted, convert_variables(module, self.variables))
        guesses = None
        if isinstance(self.module, CodeObject) and self.module.is_foreign:
            pairs = enumerate(zip(signature.parameters, arguments, strict=False), 1)
            given = [(argument_name(n, parameter), parameter, as_array(value)) for n, (parameter, value) in pairs]
            declared = [(declaration_of(module, module.variables[s]), value) for s, value in self.variables.items()]
            guesses = Guesses(given + [(f"the variable '{v.name}'", v, value) for v, value in declared])
        return Launch(loaded, name, self, guesses), arrays

    def _take_effect(self, launch: Launch, arrays: BorrowedArrays, report: Report) -> Report:
        if not self.dry_run:
            arrays.write_back()
            report.output = launch.deliver_output()
        return report


def _find(module: mir.Module, name: str, is_kernel: bool) -> ir.Function:
    check_name(name, {key: function.is_kernel for key, function in module.functions.items()}, is_kernel, module.place)
    if name not in module.ir.functions or not module.functions[name].blocks:
        raise SimulationError(f"'{name}' needs both an IR definition, for its parameters, and a MIR body", module.place)
    return module.ir.functions[name]


def _bytes(launch: Launch, parameter: ir.Parameter, value: Array) -> bytes:
    if parameter.value.type == types.Pointer(types.LDS):  # the value is the number of bytes to set aside
        start = types.align_up(launch.lds_size, max(parameter.alignment, 16))
        launch.lds_size = start + int(value)
        return start.to_bytes(8, "little")[:4]
    return bytes_of(value).tobytes()


def shows_more_than_machine_code(function: mir.MachineFunction) -> bool:
    """Whether it has masks to check, or the bounds of global variables and of arrays in registers, and can run."""
    instructions = list(function.instructions())
    has_bounds = any(i.op.effect in (Effect.SYMBOL_ADDRESS, Effect.WRITE_INDEXED) for i in instructions)
    return (has_bounds or sites.has_marks(function)) and not any(map(is_real_assembly, instructions))


def shows_more_findings(module: mir.Module, function: mir.MachineFunction) -> bool:
    """Whether it has memory operands, probes or lanes to read, which the sanitizer can judge only here, and can run."""
    instructions = list(function.instructions())
    has_more = any(i.memory or i.op.effect in (Effect.READ_LANE, Effect.ASSEMBLY) for i in instructions)
    return has_more and not module.is_allocated and not any(map(is_real_assembly, instructions))
