"""Which accesses happen before which: those of one wave, and those that a barrier or a release and an acquire part.

An access is remembered as one number, its stamp. Time counts only barriers, fences and atomics.

Releases are followed with vector clocks, which have an entry for each wave of a small launch. In a large one, waves
share entries and flags share clocks. That can only order more, so it may hide a race but never makes one.
"""

from typing import Any

import numpy as np

from wavecc.runners.simulator.sanitizer.traits import Scope, Sync
from wavecc.runners.simulator.state import Batch
from wavecc.runners.simulator.values import Array

# From its low end, a stamp has the lane, a flag, the wave, the workgroup, the instruction and the time.
LANE, SHARED = 63, 64  # the flag says that other lanes of the wave made the same access
_WAVE_SHIFT, _GROUP_SHIFT, _INSTRUCTION_BITS = 7, 12, 14
MOST_ENTRIES = 128
_FLAG_CLOCKS = 4093
EXACT_PAIRS = 2048  # of a wave and a flag in one instruction. Beyond that, all its waves and flags count as meeting.


def is_unordered(earlier: Any, present: Any, barrier: Any, grid_barrier: Any, group_mask: Any, wave_mask: Any) -> Any:
    """Whether two stamps are of different waves, and no barrier parts them. A barrier is its time, as in a stamp."""
    apart = np.where(earlier < barrier, group_mask, wave_mask)
    return ((earlier ^ present) & apart != 0) & (earlier > grid_barrier)


def flag_place(flag: Any, group: Any, is_in_group: Any) -> Any:
    """The row of `Clocks.flags`."""
    return np.where(is_in_group, (flag + 61 * group) % _FLAG_CLOCKS + _FLAG_CLOCKS, flag % _FLAG_CLOCKS)


class Clocks:
    """What all batches of a launch share."""

    def __init__(self) -> None:
        self.now = 1
        self.flags: Array | None = None  # a clock for each: what has been released through it
        self.scopes = [Scope.DEVICE]  # each has clocks of its own. The workgroup's are used once they can matter.


class Order:
    """As the waves of one batch see it."""

    def __init__(self, batch: Batch, clocks: Clocks) -> None:
        groups, group_waves = batch.launch_groups, batch.group_waves
        self.clocks, self._group_waves, self.threads = clocks, group_waves, groups * group_waves * batch.wave
        self.instruction_shift = _GROUP_SHIFT + groups.bit_length()
        self.time_shift = self.instruction_shift + _INSTRUCTION_BITS
        self.last_time = (1 << min(63 - self.time_shift, 30)) - 1
        self.group_mask = (1 << self.instruction_shift) - (1 << _GROUP_SHIFT)
        self.wave_mask = (1 << self.instruction_shift) - (1 << _WAVE_SHIFT)
        self.entries = group_waves * min(groups, MOST_ENTRIES // group_waves)
        self.numbers = batch.numbers.astype(np.int64)
        self._groups, waves = np.divmod(self.numbers, self._group_waves)
        self.waves = self._groups << _GROUP_SHIFT | waves << _WAVE_SHIFT  # their part of a stamp
        self.barrier: Array | int = 0  # the time of each wave's last, or of that which all have passed
        self.grid_barrier = 0  # the time of the last
        self.fenced = np.zeros((len(Scope), len(waves)), np.int64)  # the time of each wave's last release fence
        self.acquired: Array | None = None  # each wave's clock
        self.pending: Array | None = None  # what it has seen released, and the next fence will acquire

    def stamp(self, instruction: int) -> int | None:
        """Without the thread's part. None once the fields have run out."""
        if instruction >> _INSTRUCTION_BITS or self.clocks.now > self.last_time:
            return None
        return self.clocks.now << self.time_shift | instruction << self.instruction_shift

    def instructions(self, stamps: Array) -> Array:
        return stamps >> self.instruction_shift & (1 << _INSTRUCTION_BITS) - 1

    def wave_numbers(self, stamps: Array) -> Array:
        groups = (stamps & self.group_mask) >> _GROUP_SHIFT
        return groups * self._group_waves + (stamps >> _WAVE_SHIFT & (1 << _GROUP_SHIFT - _WAVE_SHIFT) - 1)

    def _rows(self, stamps: Array) -> Array:
        return self.numbers.searchsorted(self.wave_numbers(stamps))

    def unordered(self, earlier: Array, present: Array) -> Array:
        """For each pair of stamps, whether nothing puts the earlier first. 0 stands for no access."""
        barrier = self.barrier if isinstance(self.barrier, int) else self.barrier[self._rows(present)]
        barriers = barrier << self.time_shift, self.grid_barrier << self.time_shift
        racing: Array = is_unordered(earlier, present, *barriers, self.group_mask, self.wave_mask)
        if self.acquired is not None and len(places := np.flatnonzero(racing)):
            earlier, rows = earlier[places], self._rows(present[places])
            racing[places] = (
                self.acquired[rows, self.wave_numbers(earlier) % self.entries] <= earlier >> self.time_shift
            )
        return racing

    def tick(self) -> None:
        self.clocks.now += 1

    def pass_barrier(self, passing: Array | None) -> None:
        """`passing` has a flag for each wave, unless all that still run do."""
        self.tick()
        self.barrier = self.clocks.now if passing is None else np.where(passing, self.clocks.now, self.barrier)
        rows = slice(None) if passing is None else passing
        self.fenced[Scope.GROUP, rows] = 0  # the workgroup now knows all that
        self.fenced[Scope.DEVICE, rows] = self._shared(self.fenced[Scope.DEVICE, rows])
        if self.acquired is not None and self.pending is not None:
            self.acquired[rows] = self._shared(np.maximum(self.acquired[rows], self.pending[rows]))

    def pass_grid_barrier(self) -> None:
        self.tick()
        self.grid_barrier = self.clocks.now
        self.tick()

    def _shared(self, values: Array) -> Array:
        return values.reshape(-1, self._group_waves, *values.shape[1:]).max(axis=1).repeat(self._group_waves, axis=0)

    def fence(self, rows: Array, sync: Sync) -> None:
        if sync.acquires and self.acquired is not None and self.pending is not None:
            self.acquired[rows] = np.maximum(self.acquired[rows], self.pending[rows])
        if sync.releases:
            self.tick()
            self.fenced[sync.releases, rows] = self.clocks.now

    def may_matter(self, sync: Sync, writes: bool) -> bool:
        """Whether an atomic access has anything to release or to acquire."""
        return self.clocks.flags is not None or (writes and bool(sync.releases or self.fenced.any()))

    def meet(self, rows: Array, flags: Array, sync: Sync, reads: bool, writes: bool) -> None:
        """Atomic accesses by these waves, in order. `flags` has a number for each one's address."""
        is_new = np.append(True, (rows[1:] != rows[:-1]) | (flags[1:] != flags[:-1]))
        rows, flags = rows[is_new], flags[is_new]
        if self.clocks.flags is None:
            self.clocks.flags = np.zeros((2 * _FLAG_CLOCKS, self.entries), np.int32)
        if self.acquired is None or self.pending is None:
            self.acquired, self.pending = np.zeros((2, len(self.numbers), self.entries), np.int32)
        firsts = np.append(True, rows[1:] != rows[:-1])
        waves = rows[firsts]
        if self._group_waves > 1 and (Scope.GROUP in sync or self.fenced[Scope.GROUP].any()):
            self.clocks.scopes = [Scope.GROUP, Scope.DEVICE]
        for scope in self.clocks.scopes:
            places = flag_place(flags, self._groups[rows], scope is Scope.GROUP)
            times = (
                np.full(len(waves), self.clocks.now + 1)
                if sync.releases >= scope
                else self.fenced[scope:, waves].max(0)
            )
            seen = _exchange(self.clocks.flags, places, firsts, self._offers(waves, times if writes else 0 * times))
            if reads:
                clocks = self.acquired if sync.acquires >= scope else self.pending
                clocks[waves] = np.maximum(clocks[waves], seen)

    def _offers(self, waves: Array, times: Array) -> Array:
        """What each wave releases: its own accesses up to a time, its workgroup's up to the barrier, and its clock."""
        assert self.acquired is not None
        offers, each = self.acquired[waves], np.arange(len(waves))
        offers[times == 0] = 0
        by_group = offers.reshape(len(waves), -1, self._group_waves)
        group, entry = self._groups[waves] % by_group.shape[1], self.numbers[waves] % self.entries
        barrier = self.barrier if isinstance(self.barrier, int) else self.barrier[waves]
        by_group[each, group] = np.maximum(by_group[each, group], np.minimum(times, barrier)[:, None])
        offers[each, entry] = np.maximum(offers[each, entry], times)
        return offers


def _exchange(clocks: Array, places: Array, firsts: Array, offers: Array) -> Array:
    """Each access adds its wave's offer to the clock at its place. Returns what each wave then saw there."""
    if len(places) > EXACT_PAIRS:
        touched = np.flatnonzero(np.bincount(places))
        clocks[touched] = joined = np.maximum(clocks[touched], offers.max(axis=0))
        return joined.max(axis=0)
    order = np.argsort(places, kind="stable")
    places = places[order]
    is_last = np.append(places[1:] != places[:-1], True)
    lift = (np.cumsum(is_last) - is_last)[:, None] << 40  # keeps one running maximum from reaching the next place
    joined = np.maximum.accumulate(offers[(np.cumsum(firsts) - 1)[order]] + lift) - lift
    np.maximum(joined, clocks[places], out=joined)
    clocks[places[is_last]] = joined[is_last]
    return np.maximum.reduceat(joined[np.argsort(order)], np.flatnonzero(firsts))
