"""Keeps the sanitizer's history of accesses in compiled code, as `history.History.add` would.

It makes no finding. An access that barriers do not put after all that it could race with is left to the interpreter.
"""

from typing import Any, NamedTuple

import numpy as np

from wavecc.runners.simulator.native import ordering
from wavecc.runners.simulator.native.functions import Function, Pointer
from wavecc.runners.simulator.native.records import Exit, Link, Ordering, State
from wavecc.runners.simulator.native.tracing import BOOL
from wavecc.runners.simulator.sanitizer.history import Kind, better_witness
from wavecc.runners.simulator.sanitizer.ordering import SHARED, is_unordered
from wavecc.runners.simulator.values import U32, trailing_zeros

KINDS = list(Kind)  # `Link.tables` has the addresses of two tables for each


class Work(NamedTuple):
    """Arrays in `Ordering.work`. The first four have an entry for each cell of each access, the rest for each cell."""

    cells: Pointer
    stamps: Pointer
    barriers: Pointer
    values: Pointer
    firsts: Pointer  # its first entry
    befores: Pointer  # the stamp that it had
    winners: Pointer  # the stamp that it gets


def judge(code: Function, state: State, link: Link, is_load: Any, is_store: Any, lanes: Any, parts: Any) -> None:
    order = Ordering.at(code, state.order)
    work = Work(*(code.pointer(order.work.address + 8 * index * order.room) for index in range(len(Work._fields))))
    total = _list_cells(code, state, link, order, work, is_store, lanes)
    group_mask, wave_mask, grid_barrier = order.group_mask, order.wave_mask, order.grid_barrier
    with code.each(2 * len(KINDS)) as index, code.when((link.rivals >> (index >> 1) & 1) * link.tables[index]):
        table, is_racing = code.pointer(link.tables[index]), code.variable(False, BOOL)
        with code.each(total) as entry:
            earlier, present, barrier = table[work.cells[entry]], work.stamps[entry], work.barriers[entry]
            is_racing[0] |= is_unordered(earlier, present, barrier, grid_barrier, group_mask, wave_mask)
        code.return_if(is_racing[0], Exit.FAILED)
    meets = ordering.must_meet(code, state, link, order, ~is_load)

    # The loads of a pair are added one after the other. Its stores are added at once, since either may fail.
    length = np.where(is_load, total // parts, total)
    with code.each(np.where(is_load, parts, 1)) as part:
        _add(code, link, order, work, part * length, (part + 1) * length, is_store)
    with code.when(meets):
        ordering.meet(code, state, link, order, ~is_load)
    order.now += link.is_atomic


def _list_cells(
    code: Function, state: State, link: Link, order: Ordering, work: Work, is_store: Any, lanes: Any
) -> Any:
    width, places, owners, threads, sources = link.width, state.places, state.owners, state.lanes, state.sources
    time_shift, waves, barriers = order.time_shift, order.waves, order.barriers
    shift = trailing_zeros(width.view(np.uint64))
    each, stamp = link.size >> shift, order.now << time_shift | link.stamp
    code.return_if((order.now > order.last_time) | (state.total * each > order.room), Exit.FAILED)
    lowest, highest = code.variable(link.lowest), code.variable(link.highest)
    with code.each(each) as cell, code.each(state.total) as access:
        entry, place, row, byte = access * each + cell, places[access], owners[access], cell << shift
        work.cells[entry], work.stamps[entry] = (place >> shift) + cell, stamp | waves[row] | threads[access]
        work.barriers[entry] = barriers[row] << time_shift
        lowest[0], highest[0] = np.minimum(lowest[0], place), np.maximum(highest[0], place)
        with code.when(is_store):
            work.values[entry] = _cell_at(code, sources[access] + (byte & -4) * lanes + (byte & 3), width)
    link.lowest, link.highest = lowest[0], highest[0]
    return state.total * each


def _cell_at(code: Function, address: Any, width: Any) -> Any:
    return code.pointer(address, U32)[0] & (1 << 8 * width) - 1


def _add(code: Function, link: Link, order: Ordering, work: Work, start: Any, end: Any, is_store: Any) -> None:
    """Until its winner is known, a cell holds its inverted number in place of its latest stamp."""
    kind, width, data = link.kind, link.width, link.data.address
    group_mask, wave_mask = order.group_mask, order.wave_mask
    latest, others = (code.pointer(link.tables[2 * kind + index]) for index in range(2))
    loads = code.pointer(link.tables[2 * KINDS.index(Kind.LOAD)])
    shared = np.where(kind == KINDS.index(Kind.LOAD), SHARED, 0)

    def changes(entry: Any) -> Any:
        return _cell_at(code, data + work.cells[entry] * width, width) != work.values[entry]

    count, may_race = code.variable(0), code.variable(False, BOOL)
    with code.each(end, start) as entry:
        cell, stamp = work.cells[entry], work.stamps[entry]
        with code.when((before := latest[cell]) >= 0):
            latest[cell], work.firsts[count[0]] = ~count[0], entry
            work.befores[count[0]], work.winners[count[0]] = before, stamp
            count[0] += 1
        with code.when(before < 0):
            is_twin = (work.winners[~before] ^ stamp) & wave_mask == 0
            work.winners[~before] = stamp | np.where(is_twin, shared, 0)
            with code.when(is_store):
                may_race[0] |= ~is_twin | (work.values[entry] != work.values[work.firsts[~before]])
                with code.when(loads.address):  # an update may be lost
                    may_race[0] |= changes(entry) & ((loads[cell] ^ (stamp | SHARED)) & (wave_mask | SHARED) == 0)
    with code.when(may_race[0]), code.each(count[0]) as number:
        latest[work.cells[work.firsts[number]]] = work.befores[number]
    code.return_if(may_race[0], Exit.FAILED)

    def keep(table: Pointer, cell: Any, candidate: Any, winner: Any) -> None:
        with code.when(((candidate ^ winner) & wave_mask != 0) & (candidate != 0)):
            table[cell] = better_witness(table[cell], candidate, winner, group_mask)

    lost, other_lost = (code.pointer(link.tables[2 * KINDS.index(Kind.OVERWRITTEN) + index]) for index in range(2))
    with code.each(count[0]) as number:
        first, before, winner = work.firsts[number], work.befores[number], work.winners[number]
        latest[cell := work.cells[first]] = winner
        keep(others, cell, before, winner)
        keep(others, cell, work.stamps[first], winner)
        with code.when((kind == KINDS.index(Kind.STORE)) & (before != 0)), code.when(changes(first)):
            keep(other_lost, cell, lost[cell], before)
            lost[cell] = before
