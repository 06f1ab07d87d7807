"""One launch of a loaded function on its device, with arguments that are already bytes."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from wavecc.backend.ir import types
from wavecc.backend.mir.opcodes import Access
from wavecc.backend.objects.code import LinkedFunction
from wavecc.common.diagnostics import Diagnostic, SimulationError, diagnostics_of
from wavecc.runners.arguments import check_block, check_dimensions, fixed_block, is_integer
from wavecc.runners.interface import Report
from wavecc.runners.simulator import abi, layout
from wavecc.runners.simulator.calls import Call
from wavecc.runners.simulator.engine import Engine
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.guesses import Guesses
from wavecc.runners.simulator.host import Host
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.loading import LoadedModule
from wavecc.runners.simulator.memory import Memory, Region
from wavecc.runners.simulator.options import NO_STEP_LIMIT, LaunchOptions
from wavecc.runners.simulator.program import Executable
from wavecc.runners.simulator.state import EXEC, Batch
from wavecc.runners.simulator.trail import Trail
from wavecc.runners.simulator.values import U8, Array, Half, Value, ballot

BATCH_LANES = 1 << 17  # enough to hide the cost of a NumPy call, and few enough for the cache
BATCH_BYTES = 256 << 20
# Of all the lanes that retry a compare-and-swap on one address only one succeeds, so more lanes add only failures.
CONTENDED_BATCH_LANES = 1 << 10
PILOT_ABOVE_WAVES = 512
MAX_STACK_BYTES = 256 << 10  # of one lane


class Launch:
    """Raises `SimulationError` on a fault, and then leaves the device's memory as the waves had made it.

    Until then it can be run again, which is quicker than a new one, and repeats no finding.
    """

    def __init__(self, loaded: LoadedModule, name: str, options: LaunchOptions, guesses: Guesses | None = None) -> None:
        self.module, self._device, self._options = loaded.module, loaded.device, options
        self.function, self.source = self.module.functions[name], self.module.ir.functions[name]
        if (max_steps := options.max_steps) is not None and not (is_integer(max_steps) and max_steps > 0):
            raise SimulationError(f"max_steps must be a positive integer, not {max_steps!r}")
        self._guesses, self._bound = guesses, {} if guesses else loaded.bound  # guesses are bound into the steps
        if not (program := self._bound.pop(self.function, None)):
            machine = ArrayMachine(self.module, self.function, loaded.addresses)
            machine.watch = guesses.watching if guesses else None
            program = Executable(machine)
        self._trail = Trail(self.module, name, program.flow, loaded.device.writers)
        self._engine = Engine(program, self._trail, options)
        self._resources = program.machine.resources
        frame = self._resources.frame
        if self._resources.has_dynamic_stack and options.stack_bytes > frame.size:
            self._resources = self._resources._replace(frame=(frame := frame._replace(size=options.stack_bytes)))
        if frame.size > MAX_STACK_BYTES or min(frame.offsets.values(), default=0) < 0:
            raise SimulationError(f"'{name}' needs {frame.size} bytes of stack, above the limit of {MAX_STACK_BYTES}")
        self.lds_size = self._resources.lds_bytes + options.shared_bytes
        self._begin()

    def _begin(self) -> None:
        self.host, self._broken_sites = Host(), set[int]()
        self._regions: dict[int, Region] = {}  # that it has reached, by address
        self.waves = 0  # that have started

    def run(self, arguments: bytes, grid: object = 1, block: object = None) -> Report:
        """`arguments` is the start of the argument segment. The hidden arguments are added."""
        if self.waves:
            self._begin()
            self._trail = replace(self._trail, reads={}, depth=0)
            self._engine.begin(self._trail)
        if block is None:
            block = fixed_block(self.module.ir, self.source) or self.module.target.wave
        shape = abi.Grid(*check_dimensions(grid, block), self.module.target.wave)
        check_block(self.module.ir, self.source, shape.block)
        self._add_segments(shape, arguments)
        groups, threads, end = math.prod(shape.groups), math.prod(shape.block), 0
        usual, largest = self._groups_per_batch(shape)
        # In a large grid one workgroup goes first, alone: it meets the step limit far sooner than a whole batch would.
        count = (
            1 if groups * shape.group_waves > PILOT_ABOVE_WAVES and self._options.max_steps != NO_STEP_LIMIT else usual
        )
        count = groups if self._options.is_cooperative else count
        while end < groups:
            start, end = end, min(end + count, groups)
            numbers = np.arange(start * shape.group_waves, end * shape.group_waves)
            exec = ballot(shape.threads(numbers if threads % shape.wave else numbers[:1]) < threads, shape.wave)
            self._engine.pulse = self._options.progress and partial(self._options.progress, start, groups)
            with self._reporting():
                self._engine.run(self._new_batch(shape, numbers, exec), has_more=end < groups)
            count = largest if self._engine.waits_for_more else usual
            if self._options.progress:
                self._options.progress(end, groups)
        return self._finish()

    def call(self, call: Call) -> Report:
        """Runs a plain function in each wave that has a lane."""
        grid = abi.Grid((call.waves, 1, 1), (call.wave, 1, 1), call.wave)
        self._add_segments(grid, b"")
        running, (step, _) = np.flatnonzero(call.exec), self._groups_per_batch(grid)
        for start in range(0, len(running), step):
            numbers = running[start : start + step]
            batch = self._new_batch(grid, numbers, call.exec[numbers])
            batch.name_wave, batch.on_return = "wave {}".format, call.collect
            with self._reporting():
                self._engine.run(batch, start + step < len(running), call.pass_arguments)
        return self._finish()

    def deliver_output(self) -> str:
        if (output := self.host.output.decode(errors="replace")) and self._options.on_output:
            self._options.on_output(output)
        return output

    def _add_segments(self, grid: abi.Grid, arguments: bytes) -> None:
        if self.lds_size > (limit := self.module.target.processor.lds_bytes):
            raise SimulationError(f"the launch needs {self.lds_size} bytes of LDS, and the target has {limit}")
        hidden = grid.hidden_values(self.lds_size - self._resources.lds_bytes)
        if self._options.is_cooperative:
            hidden["hidden_multigrid_sync_arg"] = layout.GRID
            self._regions[layout.GRID] = Region("the grid's barrier", np.frombuffer(grid.cooperation(), U8))
        self._kernarg = abi.argument_segment(self.module.ir, self.function, arguments, hidden)
        packet = grid.dispatch_packet(self._resources.frame.size, self.lds_size)
        for address, name, data in (
            (layout.KERNARG, "the kernel's arguments", self._kernarg),
            (layout.DISPATCH, "the dispatch packet", packet),
        ):
            self._regions[address] = Region(name, np.frombuffer(data, U8), read_only="constant")

    def _find_region(self, start: int) -> Region | None:
        if start in layout.UNMODELLED:
            raise Fault(f"the simulator does not model {layout.UNMODELLED[start][1]}")
        if start not in self._regions and (region := self._device.region(start)):
            self._regions[start] = region
            if self._options.on_reach:
                self._options.on_reach(start, region)
        return self._regions.get(start)

    def _groups_per_batch(self, grid: abi.Grid) -> tuple[int, int]:
        """The usual number, and the largest."""
        lanes = grid.group_waves * grid.wave
        if math.prod(grid.groups) == 1:
            return 1, 1
        lane_bytes = 2 * self._resources.frame.size + 4 * self._engine.program.flow.count_shared_registers() + 1024
        ops = (instruction.op for instruction in self.function.instructions())
        retries = any(isinstance(op, Access) and op.update == "CMPSWAP" for op in ops)
        swaps = [line for line in self.source.body or () if " cmpxchg " in line]
        if swaps and "@llvm.amdgcn.s.sendmsg" in "".join(self.source.body or ()):  # no wave contends for a hostcall
            retries = not all(re.search(r', i64 .*"one-as"\) (acquire|release)', line) for line in swaps)
        largest = max(1, min(BATCH_LANES // lanes, BATCH_BYTES // (lanes * lane_bytes + 2 * self.lds_size)))
        return max(1, min(CONTENDED_BATCH_LANES // lanes, largest)) if retries else largest, largest

    def _new_batch(self, grid: abi.Grid, numbers: Array, exec: Array) -> Batch:
        function, resources, target = self.function, self._resources, self.module.target
        self.waves += len(numbers)
        try:
            registers = abi.initial_registers(function, resources, target, grid, numbers, self._kernarg)
        except Fault as fault:
            raise SimulationError(f"argumentInfo of '{function.name}': {fault.message}", self.module.place) from None
        mask = Value(exec.astype(np.uint64))
        registers |= {EXEC[0]: Half(mask, 0), EXEC[1]: Half(mask, 32)}
        copies = len(numbers) // grid.group_waves, len(numbers), len(numbers) * grid.wave
        memory = Memory(self._find_region, self.lds_size, resources.frame, self.host, *copies)
        batch = Batch(grid.wave, numbers, grid.group_waves, registers, memory, grid.name_wave, self._trail)
        batch.broken_sites, batch.launch_groups = self._broken_sites, math.prod(grid.groups)
        if self._guesses:
            batch.on_access.append(self._guesses.on_access)
            batch.is_watched = self._guesses.watches
        return batch

    @property
    def instructions(self) -> int:
        return self._engine.instructions

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """What was printed before a fault or an interrupt may be all that explains it."""
        try:
            yield
        except BaseException as error:
            self.deliver_output()
            if not isinstance(error, SimulationError):
                raise
            raise self._misread_float() or self._with_advice(error) from None

    def _with_advice(self, error: SimulationError) -> SimulationError:
        """Tells of what the launch may have left out: cooperation, or the size of `extern` shared memory."""
        first, *others = diagnostics_of(error)
        if "null pointer" in first.message and self._lacks_cooperation():
            note = Diagnostic("note", "if this is the grid's `sync`, it needs a cooperative launch")
            return SimulationError([first._replace(notes=(*first.notes, note)), *others])
        shared = (variable for variable in self.module.ir.variables.values() if variable.space == types.LDS)
        is_dynamic = any(variable.initializer is None for variable in shared) or not self.lds_size
        if "of shared memory" in first.message and is_dynamic and self.lds_size == self._resources.lds_bytes:
            note = Diagnostic("note", "give the size of extern shared memory with shared_bytes or --shared-bytes")
            return SimulationError([first._replace(notes=(*first.notes, note)), *others])
        return error

    def _lacks_cooperation(self) -> bool:
        kernel = self.function.kernel if isinstance(self.function, LinkedFunction) else None
        kinds = [argument.kind for argument in kernel.arguments] if kernel else []
        return "hidden_multigrid_sync_arg" in kinds and not self._options.is_cooperative

    def _misread_float(self) -> SimulationError | None:
        if not (fault := self._guesses and self._guesses.misread_float()):
            return None
        notes = tuple(Diagnostic("note", note) for note in fault.notes)
        return SimulationError(Diagnostic("error", fault.message, self.module.place, notes=notes))

    def _finish(self) -> Report:
        with self._reporting():
            self._engine.finish()
            if error := self._misread_float():
                raise error
        self._bound[self.function], self._regions = self._engine.program, {}
        report = Report(self.instructions, self.waves)
        if self._options.findings:
            report.findings.extend(map(str, self._options.findings.found))
        return report
