"""What `--trace` and `--html` add to a run."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TextIO

from wavecc.common.diagnostics import Error, SimulationError
from wavecc.driver.compilation import Compilation
from wavecc.driver.execution import Settings
from wavecc.driver.views.replay import Finished, Track, replay
from wavecc.driver.views.steps import Recorder
from wavecc.driver.views.survey import Survey, Wave, is_step
from wavecc.driver.views.trace import Trace
from wavecc.runners.arguments import signature_of
from wavecc.runners.simulator.observation import ObservedStep

MAX_WAVES = 16  # on a page
MAX_PROBLEMS = 100


class Watcher:
    def __init__(self, program: Compilation, name: str, settings: Settings, wave: int | None) -> None:
        """Without `wave`, the trace follows wave 0, and the page the first that goes wrong."""
        if program.target.is_spirv:
            raise SimulationError("--trace and --html need the simulator: use a gfx target")
        program = program if settings.sanitize == "off" else program.probed
        self._program, self._name, self._settings, self._is_chosen = program, name, settings, wave is not None
        self._wave = Wave("final" if program.unit.code_object else settings.stage, wave or 0)
        self._survey = Survey()
        with program.quoting():
            if name not in program.module(settings.stage).functions:
                raise SimulationError(f"'{name}' has no MIR body")

    def settings(self, output: TextIO | None) -> Settings:
        """For the run itself. With `output`, it prints the trace."""
        survey, recorder = self._survey, self._recorder(self._wave)
        trace = output and Trace(self._program.module(self._wave.stage), self._program.sources, output)

        def observe(observed: ObservedStep) -> None:
            survey(observed)
            if trace and is_step(observed.instruction) and (row := recorder.row_of(observed)) is not None:
                trace.show(recorder.record(observed, row))

        return self._settings._replace(
            observer=observe, dry_run_observer=survey, on_finding=survey.hear, on_fault=survey.hear
        )

    def require_wave(self) -> None:
        if not self._survey.steps(self._wave):
            raise SimulationError(
                f"wave {self._wave.number} did not run, so there is nothing to show; waves count from 0"
            )

    def page(self, run_again: Callable[[Settings], object], error: Error | None = None) -> str | None:
        """`run_again` must start from the arguments as they first were. If no wave took a step, there is no page."""
        from wavecc.driver.views.page import render_page

        problems = self._survey.problems(error)
        shown = problems[:MAX_PROBLEMS]
        blamed = [problem.wave for problem in shown if problem.wave]
        own = self._wave if self._survey.steps(self._wave) else self._wave._replace(stage="mir")
        if self._is_chosen:
            wanted = [*(wave for wave in blamed if wave.number == own.number), own, *blamed]
        else:  # what the dry run found is also worth a look in the code that was asked for
            wanted = [*blamed[:1], own._replace(number=blamed[0].number), *blamed] if blamed else [own]
        waves = [wave for wave in dict.fromkeys(wanted) if self._survey.steps(wave)][:MAX_WAVES]
        if not waves:
            return None
        tracks = [Track(w, self._recorder(w), self._survey.steps(w), shown, w == waves[0]) for w in waves]
        self._replay(run_again, tracks)

        notes = []
        if self._is_chosen and waves[0].number != own.number:
            notes.append(f"The run ended before wave {own.number} began.")
        if len(problems) > len(shown):
            notes.append(f"This page lists {len(shown)} of {len(problems):,} errors and findings.")
        return render_page(self._program, self._name, self._wave.stage, tracks, shown, notes)

    def _replay(self, run_again: Callable[[Settings], object], tracks: list[Track]) -> None:
        """All that this run has to say, the first has said."""
        observer = partial(replay, tracks)
        logger = logging.getLogger("wavecc")
        was_disabled, logger.disabled = logger.disabled, True
        try:
            with suppress(Finished):
                run_again(
                    self._settings._replace(observer=observer, dry_run_observer=observer, progress=None, on_output=None)
                )
        finally:
            logger.disabled = was_disabled

    def _recorder(self, wave: Wave) -> Recorder:
        source = self._program.ir
        signature = signature_of(source, source.functions[self._name])
        return Recorder(self._program.module(wave.stage), wave.number, signature)
