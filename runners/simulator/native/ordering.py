"""What barriers, fences and atomics do to an `ordering.Order`, in compiled code."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from wavecc.runners.simulator.native.functions import Function, Pointer
from wavecc.runners.simulator.native.records import Exit, Link, Ordering, State
from wavecc.runners.simulator.sanitizer.ordering import EXACT_PAIRS, MOST_ENTRIES, flag_place
from wavecc.runners.simulator.sanitizer.traits import Scope


def _clock(code: Function, clocks: Pointer, number: Any, order: Ordering) -> Pointer:
    return code.pointer(clocks.address + 4 * number * order.entries, np.dtype("i4"))


def _join(code: Function, clock: Pointer, other: Pointer, order: Ordering) -> None:
    with code.each(order.entries) as entry:
        clock[entry] = np.maximum(clock[entry], other[entry])


def fence() -> Function:
    """Takes the state, and how far the cohort releases and acquires."""
    code = Function("fence", 3)
    address, releases, acquires = code.parameters
    state = State.at(code, address)
    order = Ordering.at(code, state.order)
    order.now += releases != 0
    order.fenced_scopes |= 1 << releases & -2
    with code.each(state.count) as index:
        row = state.rows[state.members[index]]
        with code.when((acquires != 0) & (order.acquired.address != 0)):
            _join(code, _clock(code, order.acquired, row, order), _clock(code, order.pending, row, order), order)
        with code.when(releases):
            order.fenced[releases * order.batch_waves + row] = order.now
    return code


def pass_barrier(code: Function, state: State, order: Ordering) -> None:
    order.now = order.last_barrier = now = order.now + 1
    order.fenced_scopes &= ~(1 << Scope.GROUP)
    size, fenced, waves = state.group_waves, order.fenced, order.batch_waves
    with code.each(state.waves // size) as group:
        first, latest = state.rows[group * size], code.variable(0)
        with code.each(first + size, first) as row:
            latest[0] = np.maximum(latest[0], fenced[int(Scope.DEVICE) * waves + row])
        with code.each(first + size, first) as row:
            order.barriers[row], fenced[waves + row], fenced[int(Scope.DEVICE) * waves + row] = now, 0, latest[0]
        with code.when(order.acquired.address):
            joined = _clock(code, order.acquired, first, order)
            with code.each(first + size, first) as row:
                _join(code, joined, _clock(code, order.acquired, row, order), order)
                _join(code, joined, _clock(code, order.pending, row, order), order)
            with code.each(first + size, first) as row:
                _join(code, _clock(code, order.acquired, row, order), joined, order)


def must_meet(code: Function, state: State, link: Link, order: Ordering, writes: Any) -> Any:
    """The interpreter gets the access if that must first make clocks, or would not follow each wave and flag."""
    may_matter = (order.flags.address != 0) | writes & (link.releases | order.fenced_scopes != 0)
    meets = (link.is_atomic != 0) & (order.is_alone == 0) & may_matter
    in_group = (link.releases == 1) | (link.acquires == 1) | (order.fenced_scopes & 1 << Scope.GROUP != 0)
    lacks_scope = (state.group_waves > 1) & in_group & (order.first_scope != int(Scope.GROUP))
    code.return_if(meets & ((order.acquired.address == 0) | lacks_scope | (state.total > EXACT_PAIRS)), Exit.FAILED)
    return meets


def meet(code: Function, state: State, link: Link, order: Ordering, writes: Any) -> None:
    offer, seen = (code.pointer(order.work.address + 4 * MOST_ENTRIES * index, np.dtype("i4")) for index in range(2))
    size = state.group_waves
    with code.each(len(Scope), order.first_scope) as scope, _each_wave(code, state) as (row, start, end):
        number, acquired = order.numbers[row], _clock(code, order.acquired, row, order)
        fenced = np.maximum(*(order.fenced[each * order.batch_waves + row] for each in (scope, int(Scope.DEVICE))))
        time = np.where(writes, np.where(link.releases >= scope, order.now + 1, fenced), 0)
        with code.each(order.entries) as entry:
            offer[entry], seen[entry] = np.where(time, acquired[entry], 0), 0
        own = number % order.entries
        with code.each(own - own % size + size, own - own % size) as entry:
            offer[entry] = np.maximum(offer[entry], np.where(entry == own, time, np.minimum(time, order.barriers[row])))
        with code.each(end, start) as access:
            place = flag_place(link.flag_base + (state.places[access] >> 2), number // size, scope == int(Scope.GROUP))
            _join(code, clock := _clock(code, order.flags, place, order), offer, order)
            _join(code, seen, clock, order)
        with code.when(link.reads):
            clocks = code.pointer(np.where(link.acquires >= scope, order.acquired.address, order.pending.address))
            _join(code, _clock(code, clocks, row, order), seen, order)


@contextmanager
def _each_wave(code: Function, state: State) -> Iterator[tuple[Any, Any, Any]]:
    """Gives its row, and the range of its accesses."""
    start, total, owners = code.variable(0), state.total, state.owners
    with (
        code.each(total) as last,
        code.when((last + 1 == total) | (owners[np.minimum(last + 1, total - 1)] != owners[last])),
    ):
        yield owners[last], start[0], last + 1
        start[0] = last + 1
