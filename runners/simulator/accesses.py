"""The loads and stores of one instruction: the regions that they fall in, their bounds, and their bytes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.common.diagnostics import counted
from wavecc.runners.simulator import host, layout
from wavecc.runners.simulator.faults import Culprit, Fault
from wavecc.runners.simulator.memory import Region, Space
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import U8, UNSIGNED, Array, Value, ballot, expand, settle


def elements(data: Array, dtype: np.dtype[Any]) -> Array:
    return data[: len(data) - len(data) % dtype.itemsize].view(dtype)


class Part(NamedTuple):
    """The accesses of one instruction that fall in one region."""

    region: Region
    chosen: Array | slice  # which of the accesses
    starts: Array  # their byte offsets in the region's data
    is_aligned: bool  # to the size of the access, or to 4 if that is less

    def read(self, data: Array, size: int) -> list[Array]:
        """One array for each word of the access."""
        dtype = UNSIGNED[8 * min(size, 4)]
        if not self.is_aligned:
            return list(data[self.starts[:, None] + np.arange(size)].view(dtype).T.copy())
        view, first = elements(data, dtype), self.starts >> dtype.itemsize // 2
        return [view[index:].take(first) for index in range(size // dtype.itemsize)]

    def write(self, data: Array, size: int, words: list[Array]) -> None:
        dtype = UNSIGNED[8 * min(size, 4)]
        if not self.is_aligned:
            data[self.starts[:, None] + np.arange(size)] = np.stack(words, axis=1).astype(dtype).view(U8)
            return
        view, first = elements(data, dtype), self.starts >> dtype.itemsize // 2
        for index, word in enumerate(words):
            view[index:][first] = word


class Stored(NamedTuple):
    """What a part's accesses are about to write, with an array for each word."""

    words: list[Array]
    shadows: list[Array] | None


class Accesses:
    """The addresses of one instruction, as a flat list in the order of waves and lanes."""

    def __init__(
        self,
        instruction: mir.Instruction,
        cohort: Cohort,
        addresses: Array,
        positions: Array | None,
        verb: str,
        size: int,
    ) -> None:
        self.instruction = instruction
        self.cohort = cohort
        self.addresses = addresses
        self.unrounded = addresses  # with the low bits that the scalar unit drops
        self.positions = positions  # wave * lanes + lane, or None for every lane
        self.verb = verb
        self.size = size
        self.lanes = cohort.wave  # 1 for a scalar instruction
        # LLVM widens a load up to its alignment, since that cannot cross a page. The extra bytes are undefined.
        self.alignment = 1
        # LLVM updates a byte or a short atomically through the word around it, whose other bytes it only hands back.
        # So such a word counts as defined if any of it is.
        self.is_around_byte = False

    def announce(self, part: Part, stored: Stored | None = None) -> None:
        """Tells the sanitizer, before anything is written."""
        for listener in self.cohort.batch.on_access:
            listener(self, part, stored)

    def all_positions(self) -> Array:
        return np.arange(len(self.addresses)) if self.positions is None else self.positions

    def flatten(self, values: list[Value]) -> tuple[list[Array], list[Array] | None]:
        """The bits that each access carries, and their shadows unless all are defined."""

        def flat(array: Array) -> Array:
            array = expand(array, self.cohort.size, self.lanes).ravel()
            return array if self.positions is None else array.take(self.positions)

        words, active = [flat(value.bits) for value in values], self.cohort.active.mask
        masks = (value.undefined_lanes(self.lanes) for value in values)
        if not any(mask is not None and np.count_nonzero(mask & active) for mask in masks):
            return words, None
        shadows = (value.shadow() for value in values)
        return words, [np.zeros_like(word) if s is None else flat(s) for word, s in zip(words, shadows, strict=True)]

    def unflatten(self, bits: Array, shadow: Array | None) -> Value:
        def spread_out(array: Array) -> Array:
            if self.positions is None:
                return np.ascontiguousarray(array).reshape(-1, self.lanes)
            full = np.zeros(self.cohort.size * self.lanes, array.dtype)
            full[self.positions] = array
            return full.reshape(-1, self.lanes)

        return settle(spread_out(bits), None if shadow is None or not np.count_nonzero(shadow) else spread_out(shadow))

    def masks(self, part: Part, guilty: Array) -> Array:
        """The lanes of each wave that made the guilty accesses."""
        flags = np.zeros(self.cohort.size * self.lanes, bool)
        flags[self.all_positions()[part.chosen][guilty]] = True
        masks: Array = ballot(flags.reshape(self.cohort.size, -1), self.cohort.wave) & self.cohort.active.mask
        return masks

    def blame(self, chosen: Array | slice, guilty: Array) -> Culprit:
        """The guilty lanes of the first wave that has any."""
        rows, lanes = np.divmod(self.all_positions()[chosen][guilty], self.lanes)
        wave = self.cohort.name_wave(int(rows[0]))
        return wave if self.lanes == 1 else wave._replace(lanes=sum(1 << n for n in lanes[rows == rows[0]].tolist()))


def resolve(space: Space, accesses: Accesses) -> Iterator[Part]:
    """Sorts the accesses by region, and checks their bounds."""
    addresses = accesses.addresses
    if not len(addresses):
        return
    if space in (Space.LDS, Space.SCRATCH):
        yield _local_part(space, accesses, slice(None), addresses.view(np.int32).astype(np.int64))
        return
    lowest = layout.start_of(int(addresses.min() if len(addresses) > 1 else addresses[0]))
    if len(addresses) == 1 or lowest == layout.start_of(int(addresses.max())):
        yield _window_part(space, accesses, slice(None), lowest)
        return
    smallest = layout.ARENAS[-1].window_bits
    pieces, piece_of = np.unique(addresses >> smallest, return_inverse=True)
    starts = np.array([layout.start_of(piece << smallest) for piece in pieces.tolist()], np.uint64)[piece_of]
    for start in np.unique(starts):
        yield _window_part(space, accesses, np.flatnonzero(starts == start), int(start))


def _window_part(space: Space, accesses: Accesses, chosen: Array | slice, start: int) -> Part:
    addresses = accesses.addresses[chosen].view(np.int64)
    if space is Space.FLAT:
        for local, aperture in ((Space.LDS, layout.LDS_APERTURE), (Space.SCRATCH, layout.SCRATCH_APERTURE)):
            if abs(aperture - start) == layout.ARENAS[0].largest:
                return _local_part(local, accesses, chosen, addresses - aperture)
    if start == layout.HOSTCALL:
        if int(addresses[0]) - start in host.OTHER_PROTOCOL:
            advice = "run the source, or build it with a ROCm that was made without USE_NEW_HOSTCALL_IMPL"
            raise Fault("the simulator does not model ROCm's second hostcall protocol", advice)
        return _local_part(Space.HOST, accesses, chosen, addresses - start)
    region = accesses.cohort.batch.memory.region(start)
    if region is None:
        address = int(accesses.addresses[chosen][0])
        what = "through a null pointer" if address < 1 << 20 else f"at {address:#x}, which is in no buffer"
        where = accesses.blame(chosen, np.ones(len(addresses), bool))
        raise where.fault(f"out-of-bounds {accesses.verb} {what},")
    offsets = addresses - start
    return Part(region, chosen, offsets, _check_bounds(region, accesses, chosen, offsets))


def _local_part(space: Space, accesses: Accesses, chosen: Array | slice, offsets: Array) -> Part:
    cohort = accesses.cohort
    region = cohort.batch.memory.local(space)
    is_aligned = _check_bounds(region, accesses, chosen, offsets)
    positions = accesses.all_positions()[chosen]
    copies = cohort.rows[positions // accesses.lanes]
    if space is not Space.HOST:
        copies = (
            copies // cohort.batch.group_waves if space is Space.LDS else copies * cohort.wave + positions % cohort.wave
        )
    return Part(region, chosen, offsets + copies * region.stride, is_aligned)


def _check_bounds(region: Region, accesses: Accesses, chosen: Array | slice, offsets: Array) -> bool:
    """Returns whether the accesses are aligned."""
    size = accesses.size
    # As unsigned, a negative offset is a huge one.
    if int(offsets.view(np.uint64).max()) + size > region.size:
        end = -(-region.size // accesses.alignment) * accesses.alignment
        outside = (offsets < 0) | (offsets >= region.size) | (offsets + size > end)
        if outside.any():
            problem = describe_outside(region, accesses.verb, size, int(offsets[outside][0]))
            raise accesses.blame(chosen, outside).fault(f"{problem},")
        if not region.stride and region.starts_defined:
            region.own_shadow()[region.size :] = 0xFF
    if region.gaps is not None:
        last = offsets + (size - 1) & -accesses.alignment
        if np.count_nonzero(outside := region.gaps[offsets] | region.gaps[np.maximum(last, offsets)]):
            raise accesses.blame(chosen, outside).fault(f"out-of-bounds {accesses.verb} beside a local variable,")
    return not int(np.bitwise_or.reduce(offsets)) & (min(size, 4) - 1)


def describe_outside(region: Region, verb: str, size: int, offset: int) -> str:
    access = f"{verb} of {counted(size, 'byte')} at offset {offset} of {region.name}"
    if region.is_freed:
        return f"use after free: {access}, which has been freed"
    return f"out-of-bounds {access}, which has {region.size} bytes"


def prepare_write(part: Part, accesses: Accesses, shadows: list[Array] | None) -> None:
    """Checks that the region may be written, and with these undefined bits."""
    region = part.region
    if region.read_only and (guilty := part.starts < region.writable_from).any():
        where = accesses.blame(part.chosen, guilty)
        raise where.fault(f"{accesses.verb} to {region.name}, which is {region.read_only},")
    region.make_private()
    if shadows is None or region.tracked or accesses.cohort.batch.on_undefined:
        return
    undefined = np.stack(shadows, axis=1).view(U8)[:, : accesses.size] != 0
    if region.padding is not None:
        undefined &= ~region.padding[(part.starts[:, None] + np.arange(accesses.size)) % len(region.padding)]
    if undefined.any():
        where = accesses.blame(part.chosen, undefined.any(axis=1))
        raise where.undefined(f"an undefined value is stored to {region.name}")


def load(space: Space, accesses: Accesses) -> list[Value]:
    """One value for each word, or one narrower value."""
    if stand_in := accesses.cohort.batch.stand_in:
        return stand_in.access(space, accesses, [], None)
    size, shape = accesses.size, (-(-accesses.size // 4), len(accesses.addresses))
    parts = list(resolve(space, accesses))
    for part in parts:
        accesses.announce(part)
    if len(parts) == 1 and parts[0].region.shadow is None:
        return [accesses.unflatten(word, None) for word in parts[0].read(parts[0].region.data, size)]
    words, shadows = np.empty(shape, UNSIGNED[8 * min(size, 4)]), None
    for part in parts:
        words[:, part.chosen] = part.read(part.region.data, size)
        if part.region.shadow is not None:
            shadows = np.zeros_like(words) if shadows is None else shadows
            shadows[:, part.chosen] = part.read(part.region.shadow, size)
            if not part.region.starts_defined:
                shadows[:, part.chosen] = ~shadows[:, part.chosen]
    if shadows is not None and accesses.is_around_byte:
        shadows[~shadows != 0] = 0
    if shadows is None or not np.count_nonzero(shadows):
        return [accesses.unflatten(word, None) for word in words]
    for part in parts:
        note_load(accesses, part, shadows.T[part.chosen])
    return list(map(accesses.unflatten, words, shadows))


def note_load(accesses: Accesses, part: Part, undefined: Array) -> None:
    """`undefined` has a row of words for each access. What lies beyond the region is only LLVM's widening."""
    trail, region = accesses.cohort.batch.trail, part.region
    if accesses.instruction not in trail.reads:
        which, byte = np.nonzero(np.ascontiguousarray(undefined).view(U8))
        places = part.starts[which] + byte
        for place in (places if region.stride else places[places < region.size])[:1].tolist():
            trail.note_load(accesses.instruction, region, place)


def store(space: Space, accesses: Accesses, values: list[Value]) -> None:
    """Of several lanes that store to one address, the last wins."""
    if stand_in := accesses.cohort.batch.stand_in:
        stand_in.access(space, accesses, values, None)
        return
    words, shadows = accesses.flatten(values)
    for part in resolve(space, accesses):
        region, chosen = part.region, [word[part.chosen] for word in words]
        undefined = None if shadows is None else [shadow[part.chosen] for shadow in shadows]
        prepare_write(part, accesses, undefined)
        accesses.announce(part, Stored(chosen, undefined))
        part.write(region.data, accesses.size, chosen)
        if region.tracked and (undefined is not None or region.shadow is not None):
            marks = map(region.flip, undefined) if undefined else [region.flip(np.zeros_like(chosen[0]))] * len(chosen)
            part.write(region.own_shadow(), accesses.size, list(marks))
        if region.tracked and undefined:
            starts = part.starts[np.bitwise_or.reduce(undefined) != 0]
            accesses.cohort.batch.trail.note_store(accesses.instruction, region, starts, accesses.size)
