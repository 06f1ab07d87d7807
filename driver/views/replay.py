"""Follows some waves through a second run, and keeps the steps that a page shows.

Only the first run can tell which waves and which steps those are. The simulator takes the same course each time.
"""

from collections.abc import Iterable

from wavecc.backend.mir import model as mir
from wavecc.driver.views import marks
from wavecc.driver.views.steps import Recorder, Step
from wavecc.driver.views.survey import Problem, Wave, is_step, stage_of
from wavecc.runners.simulator.observation import ObservedStep

LAST_STEPS = 1_000
STEPS_BEFORE_PROBLEM, STEPS_AFTER_PROBLEM = 500, 50
# The page's first wave also keeps its first steps, and after those the steps of reductions.
MAX_STEPS_OUTSIDE_SITES = 2_000
MAX_STEPS = 6_000


class Finished(Exception):
    """Ends the run, since all the waves that are followed have ended."""


class Track:
    """The steps of one wave."""

    def __init__(self, wave: Wave, recorder: Recorder, total: int, problems: list[Problem], is_first: bool) -> None:
        self.wave, self.total, self.name = wave, total, f"wave {wave.number}"
        self.steps: dict[int, Step] = {}  # by number
        self._recorder, self._room, self._outside_sites = recorder, MAX_STEPS if is_first else 0, 0
        self._problems = [problem for problem in problems if problem.wave == wave]
        self._windows = set(range(total - LAST_STEPS + 1, total + 1))
        # A finding may be made long after its instruction, as that of a barrier is.
        self._blamed: dict[mir.Instruction, list[Problem]] = {}
        self._latest: dict[Problem, Step] = {}
        for problem in self._problems:
            self._windows.update(range(problem.moment - STEPS_BEFORE_PROBLEM, problem.moment + STEPS_AFTER_PROBLEM))
            if problem.finding and problem.finding.kind != "fault":
                self._blamed.setdefault(problem.finding.instruction, []).append(problem)

    @property
    def has_ended(self) -> bool:
        return self._recorder.count >= self.total

    def follow(self, observed: ObservedStep) -> None:
        recorder, instruction = self._recorder, observed.instruction
        if (row := recorder.row_of(observed)) is None:
            return
        number, is_mark = recorder.count + 1, marks.read_mark(instruction) is not None
        if number == 1:
            self.name = observed.name_wave(row)
        is_in_site = recorder.is_in_site or is_mark
        self._outside_sites += not is_in_site
        # Final code has no marks, so there the page keeps the first steps, whatever they are.
        is_early = is_in_site or self._outside_sites <= MAX_STEPS_OUTSIDE_SITES or self.wave.stage == "final"
        is_kept = number in self._windows or (is_early and len(self.steps) < self._room)
        problems = [problem for problem in self._blamed.get(instruction, ()) if number <= problem.moment + 1]
        if not (is_kept or is_mark or problems):
            recorder.skip(instruction)
            return
        step = recorder.record(observed, row)
        self._latest |= dict.fromkeys(problems, step)
        if is_kept:
            self.steps[number] = step

    def number_of(self, problem: Problem) -> int:
        """The step of a problem: that of its instruction, or else the last before it."""
        return self._latest[problem].number if problem in self._latest else max(problem.moment, 1)

    def by_need(self) -> Iterable[tuple[int, Step]]:
        """Each step with a rank, which is the lower the nearer it is to a problem or to the end."""
        anchors = [self.total, *map(self.number_of, self._problems)]
        for number, step in (self.steps | {step.number: step for step in self._latest.values()}).items():
            distance = min(abs(number - anchor) for anchor in anchors)
            yield distance if distance < LAST_STEPS else LAST_STEPS + number, step


def replay(tracks: list[Track], observed: ObservedStep) -> None:
    """With the tracks bound, an observer."""
    if is_step(observed.instruction):
        for track in tracks:
            if track.wave.stage == stage_of(observed.instruction):
                track.follow(observed)
        if all(track.has_ended for track in tracks):
            raise Finished
