"""The accesses that each part of a region has had, in a fixed amount of memory.

Of each kind of access, a cell keeps two stamps: the latest, and one from another workgroup or else from another wave.
If a later access races with any of that kind, then as far as barriers go it races with one of these two.
"""

from enum import Enum
from typing import Any

import numpy as np

from wavecc.runners.simulator.memory import sparse_zeros
from wavecc.runners.simulator.sanitizer.ordering import SHARED, Order
from wavecc.runners.simulator.values import Array

MAX_CELLS = 1 << 28
_WIDEST_ACCESS = 64
_BYTES_FOR_THREAD = 1024


class Kind(Enum):
    LOAD = "load"
    STORE = "store"
    ATOMIC_LOAD = "atomic load"
    ATOMIC_WRITE = "atomic write"
    OVERWRITTEN = "store of an earlier value"


def better_witness(kept: Any, candidate: Any, latest: Any, group_mask: Any) -> Any:
    """The stamp to keep beside the latest. One from another workgroup stays."""
    return np.where((kept != 0) & ((kept ^ latest) & group_mask != 0), kept, candidate)


class History:
    def __init__(self, size: int, order: Order) -> None:
        self._size, self._order = size + _WIDEST_ACCESS, order
        self._is_sparse = size > _BYTES_FOR_THREAD * order.threads  # then only a part of the tables is ever touched
        self._used = range(0) if self._is_sparse else range(self._size)  # the bytes that have had accesses
        self.width = 4  # of a cell, until an access covers only part of one
        self.tables: dict[Kind, list[Array]] = {}  # the latest stamps, and the others once there are any

    def cells(self, starts: Array, size: int) -> Array | None:
        """The cells of each access in turn, or None if the region is too large."""
        spread = int(np.bitwise_or.reduce(starts)) | size | self.width
        width = spread & -spread
        if self._size // width > MAX_CELLS:
            return None
        if width < self.width:
            self._narrow(width)
        if self._is_sparse:
            self.note_use(int(starts.min()), int(starts.max()) + size)
        first = starts >> width // 2
        return first if size == width else (first[:, None] + np.arange(size // width)).ravel()

    def note_use(self, start: int, end: int) -> None:
        self._used = range(min(start, self._used.start) if self._used else start, max(end, self._used.stop))

    @property
    def is_too_large(self) -> bool:
        return self._size // self.width > MAX_CELLS

    def make_tables(self, kind: Kind) -> None:
        tables = self.tables.setdefault(kind, [])
        tables += [self._new_table() for _ in range(2 - len(tables))]

    def _narrow(self, width: int) -> None:
        used, times = slice(self._used.start // self.width, self._used.stop // self.width + 1), self.width // width
        self.width = width
        for tables in self.tables.values():
            for index, table in enumerate(tables):
                tables[index] = self._new_table()
                tables[index].reshape(-1, times)[used] = table[used, None]

    def stamps(self, kind: Kind, cells: Array) -> list[Array]:
        """The latest first."""
        return [table.take(cells) for table in self.tables.get(kind, ())]

    def add(self, kind: Kind, cells: Array, stamps: Array) -> Array | None:
        """Returns for each access the last one of these to its cell, or None if no two share a cell."""
        tables = self.tables.setdefault(kind, [])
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
        tables[1][cells] = better_witness(tables[1].take(cells), candidates, winners, order.group_mask)

    def _new_table(self) -> Array:
        count, dtype = (self._size // 4 + 1) * (4 // self.width), np.dtype(np.int64)
        return sparse_zeros(count, dtype) if self._is_sparse else np.zeros(count, dtype)
