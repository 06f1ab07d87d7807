"""The observer behind `--trace` and `--html`."""

from typing import TextIO

from wavecc.backend.mir import sites
from wavecc.common.diagnostics import Error, SimulationError
from wavecc.driver.compilation import Compilation
from wavecc.driver.views.steps import Recorder, Step
from wavecc.driver.views.trace import Trace
from wavecc.runners.simulator.observation import ObservedStep

# A page keeps the first steps of a run, and after those only the steps of reductions.
MAX_STEPS_OUTSIDE_SITES = 2_000
MAX_STEPS = 6_000


class Watcher:
    """Follows one wave."""

    def __init__(
        self, program: Compilation, name: str, stage: str, wave: int, trace: TextIO | None, keeps: bool
    ) -> None:
        if program.target.is_spirv:
            raise SimulationError("--trace and --html need the simulator: use a gfx target")
        self.wave = wave
        self._program, self._name, self._stage = program, name, "final" if program.unit.code_object else stage
        with program.quoting():
            module = program.module(stage)
        if name not in module.functions:
            raise SimulationError(f"'{name}' has no MIR body")
        self._recorder = Recorder(module, wave)
        self._trace = trace and Trace(module, program.sources, trace)
        self._room = MAX_STEPS if keeps else 0
        self._kept: list[Step] = []
        self._outside_sites = 0

    @property
    def steps(self) -> int:
        return self._recorder.count

    def __call__(self, observed: ObservedStep) -> None:
        row = self._recorder.row_of(observed)
        if row is None or observed.instruction.opcode.startswith("DBG_"):
            return
        is_in_site = self._recorder.is_in_site or sites.read_mark(observed.instruction) is not None
        self._outside_sites += not is_in_site
        # Final code has no marks, so there the page keeps the first steps, whatever they are.
        is_wanted = is_in_site or self._outside_sites <= MAX_STEPS_OUTSIDE_SITES or self._stage == "final"
        is_kept = is_wanted and len(self._kept) < self._room
        if not is_kept and not self._trace:
            self._recorder.count += 1
            return
        step = self._recorder.record(observed, row)
        if self._trace:
            self._trace.show(step)
        if is_kept:
            self._kept.append(step)

    def page(self, error: Error | None = None) -> str:
        from wavecc.driver.views.page import render_page

        return render_page(self._program, self._name, self._stage, self.wave, self._kept, self.steps, error)
