"""Compiles a function's hot segments, and keeps their code."""

import logging
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from wavecc.backend.llvm.process import Refusal
from wavecc.backend.mir.opcodes import Effect
from wavecc.common.children import Death
from wavecc.common.diagnostics import Error
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.native import heat, memory, ordering
from wavecc.runners.simulator.native.functions import Library
from wavecc.runners.simulator.native.registers import RegisterFile
from wavecc.runners.simulator.native.scheduler import scheduler
from wavecc.runners.simulator.native.segments import Site, Tracer
from wavecc.runners.simulator.program import Executable, Segment
from wavecc.runners.simulator.sanitizer.checks import PIPELINE
from wavecc.runners.simulator.schedule import Schedule

_LOG = logging.getLogger("wavecc")


@cache
def runtime() -> Library:
    """The code that all functions share."""
    return Library([scheduler(), memory.accessor(), ordering.fence()])


class Compiler:
    def __init__(self, program: Executable, profile: heat.Heat) -> None:
        self._program, self._heat = program, profile
        self.file = RegisterFile(program.machine)
        self.sites: list[Site] = []
        self.ends: dict[Segment, dict[int, int | None]] = {}  # of its pieces, by their first actions
        self._libraries: list[Library] = []
        self.tables = np.zeros((3, 0), np.int64)  # for each segment: its code, its instructions, and what follows it

    def compile_due(self, schedule: Schedule) -> None:
        """Where the compiler fails, the interpreter still gives the right result."""
        due = self._heat.take_due()
        try:
            tracers = {segment: tracer for segment in due if (tracer := self._trace(segment, schedule))}
            self._libraries += [Library([tracer.code for tracer in tracers.values()])] if tracers else []
        except (Refusal, Death, Error, RuntimeError, OSError) as error:
            if heat.IS_EAGER:
                raise
            _LOG.debug("a loop could not be compiled: %s", error)
            tracers = {}
        self._heat.refused.update(set(due).difference(tracers))
        for segment, tracer in tracers.items():
            self._heat.compiled[segment], self.ends[segment] = self._libraries[-1][tracer.code.symbol], tracer.ends
        self.tables = np.zeros((3, len(self._program.segments)), np.int64)
        for segment, address in self._heat.compiled.items():
            following = segment.following.number if segment.following else 0
            self.tables[:, segment.number] = address, segment.issued, following

    def _trace(self, segment: Segment, schedule: Schedule) -> Tracer | None:
        tracer = Tracer(segment, self.file, self._heat.doubtful, self.sites, runtime())
        # The checks add their steps as they would in a new batch, which has nothing to follow yet. It has no memory
        # either, so a step that would reach that directly cannot be traced.
        fresh: dict[str, Any] = {name: [] for name, value in vars(schedule.batch).items() if isinstance(value, list)}
        batch = replace(schedule.batch, registers=dict(schedule.batch.registers), broken_sites=set(), **fresh)
        del batch.memory
        batch.on_undefined, batch.on_return, batch.stand_in = None, None, tracer
        try:
            if not segment.is_bound:
                self._program.bind(segment)
            leads_on = segment.branch or (segment.following and not segment.jump)
            if not leads_on or (segment.last and segment.last.op.effect in (Effect.RETURN, Effect.GRID_BARRIER)):
                return None
            actions, cohort = self._program.lean(segment), tracer.cohort_in(batch)
            for check in [copy(check) for check in schedule.checks if not isinstance(check, PIPELINE)]:
                check.start(batch)
                actions = check.enter(cohort, segment, actions)
            tracer.trace(self._program, actions)
        except (Fault, TypeError, AttributeError, OverflowError):  # from what only a real array can do
            _LOG.debug("segment %d stays interpreted", segment.number, exc_info=True)
            return None
        return tracer
