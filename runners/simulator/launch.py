"""The simulator's entry points: calling a plain function, and running a kernel over a grid."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, pairwise

import numpy as np

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.backend.objects.code import CodeObject
from wavecc.common.diagnostics import Diagnostic, Location, SimulationError, diagnostics_of
from wavecc.common.signatures import Parameter
from wavecc.runners.arguments import (
    Converted,
    argument_name,
    check_block,
    check_dimensions,
    check_name,
    convert_arguments,
    is_integer,
    signature_of,
)
from wavecc.runners.buffers import bytes_of
from wavecc.runners.interface import Progress, Report
from wavecc.runners.simulator import abi, layout
from wavecc.runners.simulator.buffers import GlobalMemory
from wavecc.runners.simulator.calls import Call
from wavecc.runners.simulator.engine import DEFAULT_MAX_STEPS, Engine
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.findings import Findings, Listener
from wavecc.runners.simulator.guesses import Guesses
from wavecc.runners.simulator.isa import moves
from wavecc.runners.simulator.memory import Memory, Region
from wavecc.runners.simulator.observation import Observer
from wavecc.runners.simulator.program import Executable
from wavecc.runners.simulator.state import EXEC, Batch, Step
from wavecc.runners.simulator.values import U8, Array, Half, Value, ballot
from wavecc.runners.tensors import as_array
from wavecc.runners.variables import convert_variables, declaration_of

BATCH_LANES = 1 << 17  # enough to hide the cost of a NumPy call, and few enough for the cache
BATCH_BYTES = 256 << 20
# Of all the lanes that retry a compare-and-swap on one address only one succeeds, so more lanes add only failures.
CONTENDED_BATCH_LANES = 1 << 10
PILOT_ABOVE_WAVES = 512
MAX_STACK_BYTES = 256 << 10  # of one lane


@dataclass(frozen=True)
class Simulator:
    """An `interface.Runner`."""

    module: mir.Module
    max_steps: int | None = None
    observer: Observer | None = None
    progress: Progress | None = None  # in workgroups
    dry_run: bool = False  # which leaves the buffers as they are
    findings: Findings | None = None  # without it, the sanitizer is off
    variables: Mapping[str, object] = field(default_factory=dict)  # their values, by symbol
    shared_bytes: int = 0  # of a kernel's `extern` LDS
    on_output: Callable[[str], None] | None = None  # gets what printf wrote, once a run has failed or taken effect
    on_fault: Listener | None = None  # hears who is behind each fault, as it happens

    def call(self, name: str, arguments: Sequence[object], exec: object = None) -> tuple[Array | None, Report]:
        launch = _Launch(self, name, arguments, False)
        values = list(map(launch.globals.resolved, launch.arguments))
        call = Call(launch.function, launch.source, launch.signature, values, exec, self.module.target.wave)
        grid = abi.Grid((call.waves, 1, 1), (call.wave, 1, 1), call.wave)
        launch.add_segments(grid, [])
        running, step = np.flatnonzero(call.exec), launch.groups_per_batch(grid)
        for start in range(0, len(running), step):
            numbers = running[start : start + step]
            batch = launch.new_batch(grid, numbers, call.exec[numbers])
            batch.name_wave, batch.on_return = "wave {}".format, call.collect
            launch.run(batch, call.pass_arguments)
        report = launch.finish(len(running), self.dry_run)
        return call.result(), report

    def run(self, name: str, arguments: Sequence[object], grid: object = 1, block: object = None) -> Report:
        launch = _Launch(self, name, arguments, True)
        if block is None:
            block = self.module.ir.required_block(launch.source) or self.module.target.wave
        shape = abi.Grid(*check_dimensions(grid, block), self.module.target.wave)
        check_block(self.module.ir, launch.source, shape.block)
        values = [
            _kernel_argument(launch, *pair) for pair in zip(launch.source.parameters, launch.arguments, strict=True)
        ]
        launch.add_segments(shape, values)
        groups, threads, step = math.prod(shape.groups), math.prod(shape.block), launch.groups_per_batch(shape)
        # In a large grid one workgroup goes first, alone: it meets the step limit far sooner than a whole batch would.
        pilot = int(groups * shape.group_waves > PILOT_ABOVE_WAVES)
        for start, end in pairwise(chain(range(pilot), range(pilot, groups, step), [groups])):
            numbers = np.arange(start * shape.group_waves, end * shape.group_waves)
            exec = ballot(shape.threads(numbers if threads % shape.wave else numbers[:1]) < threads, shape.wave)
            launch.run(launch.new_batch(shape, numbers, exec))
            if self.progress:
                self.progress(end, groups)
        return launch.finish(groups * shape.group_waves, self.dry_run)


def shows_more_than_machine_code(function: mir.Function) -> bool:
    """Whether it has masks to check, or the bounds of global variables and of arrays in registers, and can run."""
    instructions = list(function.instructions())
    has_bounds = any(i.opcode == "SI_PC_ADD_REL_OFFSET" or "INDIRECT_REG_WRITE" in i.opcode for i in instructions)
    return (has_bounds or sites.has_marks(function)) and not any(map(moves.is_real_assembly, instructions))


def shows_more_findings(module: mir.Module, function: mir.Function) -> bool:
    """Whether it has memory operands or lanes to read, which the sanitizer can judge only here, and can run."""
    instructions = list(function.instructions())
    has_more = any(i.memory or i.opcode == "V_READLANE_B32" for i in instructions)
    return has_more and not module.is_allocated and not any(map(moves.is_real_assembly, instructions))


class _Launch:
    """What calls and kernel runs have in common."""

    def __init__(self, settings: Simulator, name: str, arguments: Sequence[object], is_kernel: bool) -> None:
        module, max_steps, observer = settings.module, settings.max_steps, settings.observer
        self.module, self._on_output = module, settings.on_output
        self.function, self.source = _find(module, name, is_kernel)
        if max_steps is not None and not (is_integer(max_steps) and max_steps > 0):
            raise SimulationError(f"max_steps must be a positive integer, not {max_steps!r}")
        self.signature = signature_of(module.ir, self.source)
        if len(self.signature.parameters) != len(self.source.parameters):
            raise SimulationError(f"'{name}' passes a struct through memory, so it cannot be called directly")
        self.arguments = convert_arguments(name, self.signature, arguments, per_lane=not is_kernel)
        self.globals = GlobalMemory(module, self.arguments, convert_variables(module.ir, settings.variables))
        self.program = Executable(module, self.function, keeps_registers=observer is not None)
        self.guesses = Guesses(_given(self, arguments, settings.variables) if _is_foreign(module) else [])
        self.program.operands.watch = self.guesses.watching if self.guesses else None
        self.engine = Engine(
            self.program, max_steps or DEFAULT_MAX_STEPS, observer, settings.findings, settings.on_fault
        )
        self.resources = self.program.operands.resources
        frame = self.resources.frame
        if frame.size > MAX_STACK_BYTES or min(frame.offsets.values(), default=0) < 0:
            raise SimulationError(f"'{name}' needs {frame.size} bytes of stack, above the limit of {MAX_STACK_BYTES}")
        self.memory = Memory(self.globals.find_region, self.resources.lds_bytes + settings.shared_bytes, frame)
        self.broken_sites: set[int] = set()
        self.kernarg = b""

    def add_segments(self, grid: abi.Grid, values: list[bytes]) -> None:
        if self.memory.lds_size > (limit := self.module.target.processor.lds_bytes):
            raise SimulationError(f"the launch needs {self.memory.lds_size} bytes of LDS, and the target has {limit}")
        hidden = grid.hidden_values(self.memory.lds_size - self.resources.lds_bytes)
        self.kernarg = abi.argument_segment(self.module.ir, self.function, values, hidden)
        packet = grid.dispatch_packet(self.memory.frame.size, self.memory.lds_size)
        for window, name, data in (
            (layout.KERNARG_WINDOW, "the kernel's arguments", self.kernarg),
            (layout.DISPATCH_WINDOW, "the dispatch packet", packet),
        ):
            self.globals.regions[window] = Region(name, np.frombuffer(data, U8), read_only="constant")

    def run(self, batch: Batch, prologue: Step | None = None) -> None:
        with self._delivering():
            try:
                self.engine.run(batch, prologue)
            except SimulationError as error:
                raise self._advise(error) from None

    @contextmanager
    def _delivering(self) -> Iterator[None]:
        """What was printed before a fault or an interrupt may be all that explains it."""
        try:
            yield
        except BaseException:
            self._deliver()
            raise

    def _deliver(self) -> str:
        if (output := self.memory.host.output) and self._on_output:
            self._on_output(output)
        return output

    def _advise(self, error: SimulationError) -> SimulationError:
        """Tells of the size that a launch gives to `extern` shared memory, where that may be what is missing."""
        self._refuse_misread_float()  # which may be the cause
        first, *others = diagnostics_of(error)
        shared = (variable for variable in self.module.ir.variables.values() if variable.space == types.LDS)
        is_dynamic = any(variable.initializer is None for variable in shared) or not self.memory.lds_size
        if "of shared memory" in first.message and is_dynamic and self.memory.lds_size == self.resources.lds_bytes:
            note = Diagnostic("note", "give the size of extern shared memory with shared_bytes or --shared-bytes")
            return SimulationError([first._replace(notes=(*first.notes, note)), *others])
        return error

    def _refuse_misread_float(self) -> None:
        if fault := self.guesses.misread_float():
            notes = tuple(Diagnostic("note", note) for note in fault.notes)
            raise SimulationError(Diagnostic("error", fault.message, self.place, notes=notes)) from None

    def groups_per_batch(self, grid: abi.Grid) -> int:
        lanes = grid.group_waves * grid.wave
        lane_bytes = 2 * self.memory.frame.size + 4 * self.program.flow.count_shared_registers() + 1024
        retries = any("CMPSWAP" in instruction.opcode for instruction in self.function.instructions())
        swaps = [line for line in self.source.body or () if " cmpxchg " in line]
        if swaps and "@llvm.amdgcn.s.sendmsg" in "".join(self.source.body or ()):  # no wave contends for a hostcall
            retries = not all(re.search(r', i64 .*"one-as"\) (acquire|release)', line) for line in swaps)
        by_memory = BATCH_BYTES // (lanes * lane_bytes + 2 * self.memory.lds_size)
        return max(1, min((CONTENDED_BATCH_LANES if retries else BATCH_LANES) // lanes, by_memory))

    def new_batch(self, grid: abi.Grid, numbers: Array, exec: Array) -> Batch:
        try:
            registers = abi.initial_registers(
                self.function, self.resources, self.module.target, grid, numbers, self.kernarg
            )
        except Fault as fault:
            raise SimulationError(f"argumentInfo of '{self.function.name}': {fault.message}", self.place) from None
        mask = Value(exec.astype(np.uint64))
        registers |= {EXEC[0]: Half(mask, 0), EXEC[1]: Half(mask, 32)}
        batch = Batch(grid.wave, numbers, grid.group_waves, registers, self.memory, grid.name_wave)
        batch.broken_sites, batch.launch_groups = self.broken_sites, math.prod(grid.groups)
        if self.guesses:
            batch.on_access.append(self.guesses.on_access)
        return batch

    @property
    def place(self) -> Location | None:
        return Location(self.module.file) if self.module.file else None

    def finish(self, waves: int, dry_run: bool) -> Report:
        with self._delivering():
            self.engine.finish()
            self._refuse_misread_float()
        report = Report(self.engine.instructions, waves)
        if not dry_run:
            self.globals.write_back()
            report.output = self._deliver()
        if self.engine.findings:
            report.findings.extend(map(str, self.engine.findings.found))
        return report


def _is_foreign(module: mir.Module) -> bool:
    return isinstance(module, CodeObject) and module.is_foreign


def _given(
    launch: _Launch, arguments: Sequence[object], variables: Mapping[str, object]
) -> list[tuple[str, Parameter, object]]:
    """Each argument and variable: its name in messages, what is known of it, and the caller's value."""
    pairs = enumerate(zip(launch.signature.parameters, arguments, strict=False), 1)
    declared = {symbol: declaration_of(launch.module.ir, launch.module.ir.variables[symbol]) for symbol in variables}
    return [(argument_name(n, parameter), parameter, as_array(value)) for n, (parameter, value) in pairs] + [
        (f"the variable '{known.name}'", known, variables[symbol]) for symbol, known in declared.items()
    ]


def _find(module: mir.Module, name: str, is_kernel: bool) -> tuple[mir.Function, ir.Function]:
    place = Location(module.file) if module.file else None
    check_name(name, {key: function.is_kernel for key, function in module.functions.items()}, is_kernel, place)
    function = module.functions[name]
    if name not in module.ir.functions or not function.blocks:
        raise SimulationError(f"'{name}' needs both an IR definition, for its parameters, and a MIR body", place)
    return function, module.ir.functions[name]


def _kernel_argument(launch: _Launch, parameter: ir.Parameter, argument: Converted) -> bytes:
    value = launch.globals.resolved(argument)
    if parameter.value.type == types.Pointer(types.LDS):  # the value is the number of bytes to set aside
        start = types.align_up(launch.memory.lds_size, max(parameter.alignment, 16))
        launch.memory.lds_size = start + int(value)
        return start.to_bytes(8, "little")[:4]
    return bytes_of(value).tobytes()
