"""What the engine knows of the sanitizer: a list of checks, each of which may add actions to a segment."""

from collections.abc import Collection

from wavecc.runners.simulator.program import Action, Segment
from wavecc.runners.simulator.state import Batch, Cohort


class Check:
    def start(self, batch: Batch) -> None:
        """Each batch gets a shallow copy of the check, on which this sets whatever belongs to that batch alone."""

    def enter(self, cohort: Cohort, segment: Segment, actions: list[Action]) -> list[Action]:
        """The cohort is about to run these actions, and then `segment.last`. Returns those that it is to run."""
        return actions

    def follows(self, cohort: Cohort, slots: Collection[str]) -> bool:
        """Whether it is on the trail of a fault that compiled code, which uses these slots, would lose."""
        return False
