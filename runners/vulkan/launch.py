"""The runner's entry points: calling a plain function, and running a kernel over a grid, on a Vulkan device."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from wavecc.backend.spirv.code import SpirvCode
from wavecc.backend.spirv.interface import SIZE_CONSTANTS, Binding, Role
from wavecc.common.diagnostics import Diagnostic, Location, SimulationError, diagnostics_of
from wavecc.runners import arguments as checks
from wavecc.runners.arguments import Dimensions
from wavecc.runners.buffers import Array, Buffer, Struct, bytes_of, update
from wavecc.runners.interface import Report
from wavecc.runners.variables import convert_variables
from wavecc.runners.vulkan import guards, jobs, process, requirements
from wavecc.runners.vulkan.buffers import Buffers, Slot
from wavecc.runners.vulkan.devices import choose_device
from wavecc.runners.waves import Waves


@dataclass(frozen=True)
class Vulkan:
    """An `interface.Runner`. A benchmark can leave out the guards, and get the median time of several runs."""

    code: SpirvCode
    device: object = None
    checked: bool = True
    repeats: int = 1
    variables: Mapping[str, object] = field(default_factory=dict)  # their values, by symbol

    def call(self, name: str, arguments: Sequence[object], exec: object = None) -> tuple[Array | None, Report]:
        launch = _Launch(self, name, arguments, False)
        signature, values = launch.signature, launch.arguments
        waves = Waves(
            name, signature, [np.zeros(()) if isinstance(v, Buffer) else v for v in values], exec, launch.lanes
        )
        shape = (waves.count, launch.lanes)
        for position, (parameter, value) in enumerate(zip(signature.parameters, values, strict=True)):
            if not isinstance(value, Buffer):
                values[position] = np.zeros(shape, checks.dtype_of(parameter.type))
                values[position][:, : waves.lanes] = value  # type: ignore[index]
        arrays = {Role.ACTIVE: (waves.exec[:, None] >> np.arange(launch.lanes, dtype=np.uint64) & 1).astype(np.uint32)}
        if signature.result is not None:
            arrays[Role.RESULT] = np.zeros(shape, checks.dtype_of(signature.result))
        report = launch.run((waves.count, 1, 1), (launch.lanes, 1, 1), arrays, self.checked, 1)
        if signature.result is None:
            return None, report
        return arrays[Role.RESULT][slice(None) if waves.has_axis else 0, : waves.lanes].copy(), report

    def run(self, name: str, arguments: Sequence[object], grid: object = 1, block: object = None) -> Report:
        launch = _Launch(self, name, arguments, True)
        fixed = launch.entry.workgroup_size
        groups, threads = checks.check_dimensions(grid, (fixed or launch.lanes) if block is None else block)
        if fixed and threads != fixed:
            raise SimulationError(f"'{name}' was compiled for blocks of {fixed}, not {threads}")
        launch.check_block(threads)
        return launch.run(groups, threads, {}, self.checked, self.repeats)


class _Launch:
    """What calls and kernel runs have in common."""

    def __init__(self, settings: Vulkan, name: str, arguments: Sequence[object], is_kernel: bool) -> None:
        code = settings.code
        self.place = Location(code.file)
        self.device = choose_device(settings.device)
        usual = requirements.specialize(code, self.device)[0]
        kinds = {entry.name: entry.is_kernel for entry in usual.entry_points.values()}
        if isinstance(name, str) and name in usual.uncallable:
            raise SimulationError(diagnostics_of(usual.uncallable[name]))
        checks.check_name(name, kinds, is_kernel, self.place)
        self.signature = checks.signature_of(usual.ir_module, usual.ir_module.functions[name])
        converted = checks.convert_arguments(name, self.signature, arguments, per_lane=not is_kernel)
        self.variables = convert_variables(usual.ir_module, settings.variables)
        for value in (*converted, *self.variables.values()):
            if isinstance(value, Buffer | Struct) and value.pointers:
                raise SimulationError(
                    f"{value.pointers[0][1].name} is a pointer in memory or in a struct, which Vulkan does not have: "
                    "make it a parameter of its own, or use a gfx target",
                    self.place,
                )
        self.arguments = [value for value in converted if not isinstance(value, Struct)]
        self.code, self.lanes = requirements.specialize(code, self.device, usual.entry_points[name])
        self.entry = self.code.entry_points[name]
        requirements.check_module(self.code, self.device, self.entry.location or self.place)

    def check_block(self, block: Dimensions) -> None:
        module = self.code.ir_module
        checks.check_block(module, module.functions[self.entry.name], block)

    def run(
        self, groups: Dimensions, block: Dimensions, arrays: dict[Role, Array], checked: bool, repeats: int
    ) -> Report:
        """`arrays` has those that are neither arguments nor part of the module."""
        entry, device = self.entry, self.device
        arrays = arrays | {Role.SCALARS: self._scalars(), Role.TRAP: np.zeros(1, np.uint32)}
        slots = [self._slot(number, binding, arrays) for number, binding in enumerate(entry.bindings)]
        requirements.check_launch(entry, groups, block, {slot.name: slot.size for slot in slots}, device)
        buffers = Buffers(slots, device.limits["minStorageBufferOffsetAlignment"])
        pushed = b"" if any(slot.binding.role == Role.SCALARS for slot in slots) else arrays[Role.SCALARS].tobytes()
        job = jobs.Dispatch(
            device=device.number,
            pipeline=self._pipeline(block),
            groups=groups,
            buffers=buffers.contents,
            bindings=buffers.bindings,
            outputs=buffers.outputs,
            push_constants=pushed,
            robust=checked,
            repeats=repeats,
        )
        outcome = self._guarded_dispatch(job, slots) if checked and slots else self._dispatch(job)
        for number, slot in enumerate(slots):
            if slot.binding.role == Role.TRAP and (trap := buffers.read(outcome.outputs, number).view(np.uint32)[0]):
                raise SimulationError(f"'{entry.name}' trapped", entry.traps[trap - 1])
        buffers.write_back(outcome.outputs)
        for slot in slots:
            if slot.binding.written and (variable := self.variables.get(slot.binding.symbol)):
                update(variable.contents, slot.array)
        waves = math.prod(groups) * -(-math.prod(block) // self.lanes)
        seconds = statistics.median(outcome.seconds) if outcome.seconds else None
        return Report(None, waves, device.name, self.lanes, seconds)

    def _scalars(self) -> Array:
        block = np.zeros(self.entry.scalar_bytes, np.uint8)
        for position, offset, size in self.entry.scalars:
            data = bytes_of(np.asarray(self.arguments[position]))[:size]
            block[offset : offset + len(data)] = data
        return block

    def _slot(self, number: int, binding: Binding, arrays: dict[Role, Array]) -> Slot:
        if binding.role == Role.VARIABLE:
            initial = np.frombuffer(bytearray(binding.initial.ljust(binding.size, b"\0")), np.uint8)
            if variable := self.variables.get(binding.symbol):
                initial[: variable.contents.nbytes] = bytes_of(variable.contents)
            return Slot(binding, f"the global variable at binding {number}", initial)
        if binding.parameter is None:
            return Slot(binding, f"the {binding.role} buffer", arrays[binding.role])
        name = checks.argument_name(binding.parameter + 1, self.signature.parameters[binding.parameter])
        argument = self.arguments[binding.parameter]
        array = argument.array if isinstance(argument, Buffer) else argument
        if array is None:
            raise SimulationError(f"{name} of '{self.entry.name}' is null, which a Vulkan buffer cannot be")
        return Slot(binding, name, array)

    def _pipeline(self, block: Dimensions) -> jobs.Pipeline:
        """The module takes the subgroup size for granted, so the driver must not be free to choose another."""
        device, most = self.device, self.device.limits.get("maxComputeWorkgroupSubgroups", 0) * self.lanes
        is_pinned = self.lanes in device.pinned_sizes and math.prod(block) <= most
        if not is_pinned and self.lanes != device.subgroup_size:
            raise SimulationError(f"with subgroups of {self.lanes}, {device} allows {most} threads in a block at most")
        is_full = "computeFullSubgroups" in device.features and block[0] % self.lanes == 0
        constants = tuple(zip(SIZE_CONSTANTS, block, strict=True))
        return jobs.Pipeline(self.code.binary(), self.entry.name, constants, self.lanes if is_pinned else None, is_full)

    def _dispatch(self, job: jobs.Dispatch) -> jobs.Outcome:
        try:
            return process.run(job)
        except jobs.Failure as failure:
            report = Diagnostic("error", f"'{self.entry.name}' failed on {self.device}: {failure}", self.place)
            if self.device.is_lavapipe and self.lanes == 16:
                hint = "with 16 lanes, lavapipe can crash on 64-bit arithmetic: try LP_NATIVE_VECTOR_WIDTH=256"
                report = report._replace(notes=(Diagnostic("note", hint),))
            raise SimulationError(report) from None

    def _guarded_dispatch(self, job: jobs.Dispatch, slots: list[Slot]) -> jobs.Outcome:
        may_split = not (self.entry.is_kernel or job.pipeline.full_subgroups)
        guarded = guards.add_guards(job.pipeline.binary, job.pipeline.entry, self.device.is_lavapipe, may_split)
        status, index = guarded.initial_status(list(map(_reach, slots))), len(job.buffers)
        outcome = self._dispatch(
            job._replace(
                pipeline=job.pipeline._replace(binary=guarded.binary),
                buffers=[*job.buffers, status],
                bindings=[*job.bindings, jobs.Binding(guards.STATUS_SET, 0, index, 0, len(status))],
                outputs=[*job.outputs, index],
            )
        )
        name, place = self.entry.name, self.entry.location or self.place
        if guarded.was_split(outcome.outputs[index]):
            raise SimulationError(
                f"{self.device} split the {self.lanes} lanes of '{name}' over several subgroups: "
                "it lacks computeFullSubgroups",
                place,
            )
        if guarded.was_cut_short(outcome.outputs[index]):
            raise SimulationError(
                f"lavapipe cut the loops of '{name}' short: it allows a subgroup 65,535 iterations in all. "
                "Spread the work over more threads, or use a newer Mesa",
                place,
            )
        if overruns := guarded.overruns(outcome.outputs[index]):
            note = Diagnostic("note", "the simulator names the line and the thread: run it on a gfx target")
            messages = dict.fromkeys(f"'{name}' {_describe(overrun, slots)}" for overrun in overruns)
            *others, last = (Diagnostic("error", message, place) for message in messages)
            raise SimulationError([*others, last._replace(notes=(note,))])
        return outcome


def _reach(slot: Slot) -> int:
    """The bytes that the module may access. A memref of a fixed shape ends there, even in a longer array."""
    return min(slot.array.nbytes, slot.binding.size or slot.array.nbytes)


def _describe(overrun: guards.Overrun, slots: list[Slot]) -> str:
    array = overrun.array
    if array.binding is None:
        return f"goes out of the bounds of an array in {array.storage} memory"
    slot = slots[array.binding]
    signed = (overrun.position ^ 1 << 31) - (1 << 31)
    element, count = (size // max(slot.array.itemsize, 1) for size in (signed * array.stride, _reach(slot)))
    limit = "which has" if count == slot.array.size else "whose type has"
    return f"goes out of bounds: it reaches element {element} of {slot.name}, {limit} {count}"
