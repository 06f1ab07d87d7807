"""The accesses that each part of a region has had, in a fixed amount of memory.

Of each kind of access, a cell keeps two stamps: the latest, and one from another workgroup or else from another wave.
If a later access races with any of that kind, then as far as barriers go it races with one of these two.
"""

from enum import Enum

import numpy as np

from wavecc.runners.simulator.sanitizer.ordering import SHARED, Order
from wavecc.runners.simulator.values import Array

MAX_CELLS = 1 << 28
_WIDEST_ACCESS = 64


class Kind(Enum):
    LOAD = "load"
    STORE = "store"
    ATOMIC_LOAD = "atomic load"
    ATOMIC_WRITE = "atomic write"
    OVERWRITTEN = "store of an earlier value"


class History:
    def __init__(self, size: int, order: Order) -> None:
        self._size, self._order = size + _WIDEST_ACCESS, order
        self.width = 4  # of a cell, until an access covers only part of one
        self._tables: dict[Kind, list[Array]] = {}  # the latest stamps, and the others once there are any

    def cells(self, starts: Array, size: int) -> Array | None:
        """The cells of each access in turn, or None if the region is too large."""
        spread = int(np.bitwise_or.reduce(starts)) | size | self.width
        width = spread & -spread
        if self._size // width > MAX_CELLS:
            return None
        if width < self.width:
            for tables in self._tables.values():
                tables[:] = [table.repeat(self.width // width) for table in tables]
            self.width = width
        first = starts >> width // 2
        return first if size == width else (first[:, None] + np.arange(size // width)).ravel()

    def stamps(self, kind: Kind, cells: Array) -> list[Array]:
        """The latest first."""
        return [table.take(cells) for table in self._tables.get(kind, ())]

    def add(self, kind: Kind, cells: Array, stamps: Array) -> Array | None:
        """Returns for each access the last one of these to its cell, or None if no two share a cell."""
        tables = self._tables.setdefault(kind, [])
        is_first = not tables
        if is_first:
            tables.append(self._new_table())
        latest = tables[0]
        before = None if is_first else latest.take(cells)
        last = self._last_to_each(latest, cells)
        if last is None:
            latest[cells] = stamps
            if before is not None and np.count_nonzero(before):
                self._keep(tables, cells, before, stamps)
            return None

        each = np.arange(len(cells))
        chosen = np.flatnonzero(last == each)
        own, winners = cells[chosen], stamps[chosen]
        latest[cells[::-1]] = stamps[::-1]
        firsts, latest[own] = latest.take(own), winners
        if kind is Kind.LOAD:
            latest[cells[(last != each) & ((stamps ^ stamps.take(last)) & self._order.wave_mask == 0)]] |= SHARED
        if before is not None:
            self._keep(tables, own, before[chosen], winners)
        self._keep(tables, own, firsts, winners)  # the waves are in order, so none is further from the last
        return last

    def _last_to_each(self, scratch: Array, cells: Array) -> Array | None:
        if (cells[1:] > cells[:-1]).all():
            return None
        scratch[cells] = each = np.arange(len(cells))
        last = scratch.take(cells)
        return None if np.array_equal(last, each) else last

    def _keep(self, tables: list[Array], cells: Array, candidates: Array, winners: Array) -> None:
        order = self._order
        chosen = np.flatnonzero(((candidates ^ winners) & order.wave_mask != 0) & (candidates != 0))
        if not len(chosen):
            return
        if len(tables) == 1:
            tables.append(self._new_table())
        cells, candidates, winners = cells[chosen], candidates[chosen], winners[chosen]
        kept = tables[1].take(cells)
        is_better = (kept != 0) & ((kept ^ winners) & order.group_mask != 0)
        tables[1][cells] = np.where(is_better, kept, candidates)

    def _new_table(self) -> Array:
        return np.zeros((self._size // 4 + 1) * (4 // self.width), np.int64)
