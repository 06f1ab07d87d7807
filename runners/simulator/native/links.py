"""Tells compiled code where an access may go, the first time that it reaches a region. The interpreter's own code finds
the region, and the sanitizer's checks narrow the bounds to what they would pass in silence."""

import numpy as np

from wavecc.runners.simulator import layout
from wavecc.runners.simulator.accesses import Accesses, Part, resolve
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.memory import Region, Space
from wavecc.runners.simulator.native.races import KINDS
from wavecc.runners.simulator.native.records import Link, State
from wavecc.runners.simulator.native.segments import Site
from wavecc.runners.simulator.sanitizer.addresses import Addresses
from wavecc.runners.simulator.sanitizer.barriers import is_telling
from wavecc.runners.simulator.sanitizer.history import History, Kind
from wavecc.runners.simulator.sanitizer.pipeline.paths import PathCheck
from wavecc.runners.simulator.sanitizer.pipeline.waits import Waits
from wavecc.runners.simulator.sanitizer.races import Races
from wavecc.runners.simulator.schedule import Schedule
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import U32, U64, Array, spread

_APERTURES = {Space.LDS: layout.LDS_APERTURE, Space.SCRATCH: layout.SCRATCH_APERTURE}


class Links:
    """They hold only while the interpreter runs nothing."""

    def __init__(self, state: State, sites: list[Site], schedule: Schedule, cohort: Cohort) -> None:
        self._state, self._sites, self._schedule, self._cohort = state, sites, schedule, cohort
        self._links: dict[tuple[int, Region], tuple[Link, History | None]] = {}
        self._tables: dict[History, Array] = {}
        state.links = np.zeros(len(sites), np.int64)

    def clear(self) -> None:
        for link, history in self._links.values():
            if history and link.lowest <= link.highest:
                history.note_use(link.lowest, link.highest + link.size)
        self._links.clear()
        self._state.links[:] = 0

    def add(self) -> bool:
        """Links the access at which the code has stopped. Returns False if that needs the interpreter."""
        state, (space, accesses) = self._state, self._accesses()
        try:
            (part, *others) = resolve(space, accesses)
        except Fault:
            return False
        region, is_load = part.region, accesses.verb == "load"
        if others or (state.site, region) in self._links or region.space is Space.HOST:
            return False
        if not (is_load or region.is_writable) or self._schedule.batch.is_watched(accesses):
            return False
        if not is_load:
            region.make_private()
        if any(known is region and link.data is not region.data for (_, known), (link, _) in self._links.items()):
            self.clear()

        link, history = self._bounded(space, accesses, region), None
        for check in self._schedule.checks:
            if isinstance(check, Addresses):
                alignment, first, last = check.limits(accesses, region)
                link.update(first=max(link.first, first), last=min(link.last, last))
                link.misalignment |= alignment - 1
            elif isinstance(check, PathCheck) and isinstance(check.rules, Waits) and space is Space.FLAT:
                check.rules.note_flat_load(accesses.instruction, region.space is Space.LDS)
            elif isinstance(check, Races) and region.is_common and region.is_writable:
                history = self._watch(link, check, accesses, part)
                if not history:
                    return False
        self._links[state.site, region] = link, history
        link.next, state.links[state.site] = state.links[state.site], link.address
        return True

    def _accesses(self) -> tuple[Space, Accesses]:
        state = self._state
        space, instruction, verb, size, lanes = self._sites[state.site]
        positions = state.members[: state.count, None] * lanes + np.arange(lanes)
        is_active = spread(state.masks[: state.count].view(U64))[:, :lanes] | (lanes == 1)
        addresses = state.addresses[: positions.size][is_active.ravel()].astype(U32 if space in _APERTURES else U64)
        accesses = Accesses(instruction, self._cohort, addresses, positions[is_active], verb, size)
        accesses.lanes = lanes
        return space, accesses

    def _bounded(self, space: Space, accesses: Accesses, region: Region) -> Link:
        base = _APERTURES.get(region.space) or layout.start_of(int(accesses.addresses[0]))
        is_whole = accesses.lanes == 1 or accesses.verb not in ("load", "store")
        return Link(
            base=0 if space in _APERTURES else base,
            first=region.writable_from if region.read_only and accesses.verb != "load" else 0,
            last=region.size - accesses.size,
            misalignment=min(accesses.size, 4 if accesses.lanes == 1 else 8) - 1 if is_whole else 0,
            data=region.data,
            gaps=None if region.gaps is None else region.gaps.view(np.uint8),
            group_stride=region.stride if region.space is Space.LDS else 0,
            lane_stride=region.stride if region.space is Space.SCRATCH else 0,
            shadow=region.shadow if region.tracked else None,
            defined=0 if region.starts_defined else -1,
            is_common=is_telling(region),
        )

    def _watch(self, link: Link, races: Races, accesses: Accesses, part: Part) -> History | None:
        watch, region = races.watch(accesses, part), part.region
        if not watch or watch.size % (width := watch.history.width):
            return None
        if width < 4 and accesses.verb == "store" and len(region.data) < region.size + 4:  # a cell is read as a word
            return None
        history, (releases, acquires) = watch.history, watch.sync or (0, 0)
        for kind in (watch.kind, Kind.OVERWRITTEN) if watch.kind is Kind.STORE else (watch.kind,):
            history.make_tables(kind)
        tables = self._tables.setdefault(history, np.zeros(2 * len(KINDS), np.int64))
        for kind, pair in history.tables.items():
            tables[2 * KINDS.index(kind) :][: len(pair)] = [table.ctypes.data for table in pair]
        rivals = sum(1 << KINDS.index(kind) for kind in watch.rivals)
        link.update(tables=tables, kind=KINDS.index(watch.kind), rivals=rivals, width=width, size=watch.size)
        link.update(stamp=watch.stamp, lowest=len(region.data), highest=-1, is_uniform=watch.is_uniform)
        link.update(is_atomic=bool(watch.sync), releases=releases, acquires=acquires, reads=watch.reads)
        link.update(flag_base=watch.flag_base, misalignment=link.misalignment | width - 1)
        return history
