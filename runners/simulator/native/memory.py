"""Compiled loads and stores. Each access is held to the bounds of its link before any memory is touched.

An access that might give a report changes nothing, and is left to the interpreter.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wavecc.runners.simulator import effort
from wavecc.runners.simulator.native import races
from wavecc.runners.simulator.native.functions import Function
from wavecc.runners.simulator.native.records import MOST_WORDS, Exit, Link, State
from wavecc.runners.simulator.native.tracing import BOOL
from wavecc.runners.simulator.sanitizer.ordering import SHARED
from wavecc.runners.simulator.values import U64, UNSIGNED, trailing_zeros

LOAD, STORE, UPDATE = range(3)


def accessor() -> Function:
    """Takes the state, the verb, the size, the lanes of a wave that have addresses, and 2 for a pair or else 1.

    For an update it does all but change the data, which depends on the instruction.
    """
    code = Function("access", 5)
    address, verb, size, lanes, parts = code.parameters
    state = State.at(code, address)
    link = _find_link(code, state, lanes)
    _list_accesses(code, state, link, size, lanes, parts)

    with code.when((verb != STORE) & (link.shadow.address != 0)):
        for dtype, place, _ in _each_word(code, state, size, lanes):
            shadow = code.pointer(link.shadow.address + place, dtype)
            code.return_if(shadow[0] != link.defined.astype(dtype), Exit.FAILED)
    with code.when(link.tables.address):
        races.judge(code, state, link, verb == LOAD, verb == STORE, lanes, parts)

    data, shadow, defined = link.data.address, link.shadow.address, link.defined
    with code.when(verb == LOAD):
        for dtype, place, source in _each_word(code, state, size, lanes):
            code.pointer(source, UNSIGNED[32])[0] = code.pointer(data + place, dtype)[0]
    with code.when(verb == STORE):
        for dtype, place, source in _each_word(code, state, size, lanes):
            code.pointer(data + place, dtype)[0] = code.pointer(source, dtype)[0]
            with code.when(shadow):
                code.pointer(shadow + place, dtype)[0] = defined
    with code.when(link.is_common), code.each(state.count) as index:
        state.latest[state.members[index]] = state.site
    state.effort_left -= effort.LANE_ACCESS * state.total
    state.saved += effort.saving_of_access(state.total)
    return code


def _find_link(code: Function, state: State, lanes: Any) -> Link:
    """By the first address. If no lane is active, the access is done."""
    first, masks = code.variable(-1), state.masks
    with code.each(state.count) as index, code.when((first[0] < 0) & ((masks[index] != 0) | (lanes == 1))):
        first[0] = index * lanes + np.where(lanes == 1, 0, trailing_zeros(masks[index].view(U64)))
    state.total = state.link = 0
    code.return_if(first[0] < 0, 0)
    with code.as_long_as(candidate := code.variable(state.links[state.site])):
        link = Link.at(code, candidate[0])
        offset = state.addresses[first[0]] - link.base
        state.link = np.where((offset >= link.first) & (offset <= link.last), link.address, state.link)
        candidate[0] = link.next
    code.return_if(state.link == 0, Exit.UNLINKED)
    return Link.at(code, state.link)


def _list_accesses(code: Function, state: State, link: Link, size: Any, lanes: Any, parts: Any) -> None:
    count, wave_size, addresses, data = state.count, state.wave, state.addresses, state.data.address
    places, sources, owners, threads = state.places, state.sources, state.owners, state.lanes
    base, first, last, gaps, lane_stride = link.base, link.first, link.last, link.gaps, link.lane_stride
    total, low_bits, is_spread = code.variable(0), code.variable(0), code.variable(False, BOOL)
    with code.each(parts) as part, code.each(count) as index:
        wave, mask, request = state.members[index], state.masks[index].view(U64), part * count + index
        row, before = state.rows[wave], total[0]
        copy = state.groups[wave] * link.group_stride + row * wave_size * lane_stride
        with code.as_long_as(left := code.variable(np.where(lanes == 1, 1, mask), U64)):
            lane, entry = trailing_zeros(left[0]).astype(np.int64), total[0]
            left[0] &= left[0] - 1
            offset = addresses[request * lanes + lane] - base
            code.return_if((offset < first) | (offset > last), Exit.FAILED)
            with code.when(gaps.address):
                code.return_if(gaps[offset] | gaps[offset + size - 1], Exit.FAILED)
            low_bits[0] |= offset
            places[entry], owners[entry], threads[entry] = copy + lane * lane_stride + offset, row, lane
            sources[entry] = data + 4 * (request * MOST_WORDS * wave_size + lane)
            is_spread[0] |= places[entry] != places[before]
            total[0] = entry + 1
        with code.when((lanes == 1) & (link.tables.address != 0)):  # it counts as the last active lane's access
            code.return_if(mask == 0, Exit.FAILED)
            threads[before] = 63 - mask.leading_zeros().astype(np.int64) | np.where(mask & mask - 1, SHARED, 0)
    code.return_if((low_bits[0] & link.misalignment != 0) | is_spread[0] & (link.is_uniform != 0), Exit.FAILED)
    state.total = total[0]


def _each_word(code: Function, state: State, size: Any, lanes: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Writes a loop for each type of word, and in it gives the type, the word's place and the address of its data.

    As in the interpreter, all lanes store their first word before any stores its second.
    """
    places, sources, total = state.places, state.sources, state.total
    for dtype in (UNSIGNED[8], UNSIGNED[16], UNSIGNED[32]):
        is_chosen = np.minimum(size, 4) == dtype.itemsize
        with code.when(is_chosen), code.each(size + 3 >> 2) as word, code.each(total) as entry:
            yield dtype, places[entry] + 4 * word, sources[entry] + 4 * word * lanes
