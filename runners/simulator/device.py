"""A device's global memory, which outlives a launch."""

from collections import OrderedDict
from collections.abc import Callable
from copy import copy
from typing import NamedTuple

import numpy as np

from wavecc.runners.simulator import layout
from wavecc.runners.simulator.accesses import describe_outside
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.memory import Region
from wavecc.runners.simulator.trail import Writers
from wavecc.runners.simulator.values import U8, Array, unless_zero

REMEMBERED_FREES = 4096
_NO_BYTES = np.zeros(0, U8)


class Device:
    """Its methods raise `Fault` for a bad address or size."""

    def __init__(self) -> None:
        self.writers = Writers()
        self._regions: dict[int, Region | Callable[[], Region]] = {}  # by address
        self._freed: OrderedDict[int, Region] = OrderedDict()  # empty ones, which stand in for the latest to be freed
        self._live, self._made = [0] * len(layout.ARENAS), 0
        self._next = [arena.first for arena in layout.ARENAS]  # so a window that was freed rests as long as it can

    def allocate(self, size: int, name: str) -> int:
        """Returns the address of new memory, whose bytes are undefined."""
        address = self.reserve(size, lambda: Region.undefined(name, size))
        self.region(address)
        return address

    def reserve(self, size: int, make: Region | Callable[[], Region]) -> int:
        """Returns the address of a region, which may be made only when it is first used."""
        fitting = [number for number, arena in enumerate(layout.ARENAS) if 0 <= size < arena.largest]
        for number in fitting:
            arena, is_last = layout.ARENAS[number], number == fitting[-1]
            # Half of an arena is kept for what is too large for the next. The first has so few windows that they would
            # soon come round again, and hide a use after free, so small allocations get them only once.
            taken = self._live[number] if number or is_last else self._made
            if taken < (arena.windows - arena.first if is_last else arena.windows // 2):
                while (address := arena.address(self._next[number])) in self._regions:
                    self._advance(number)
                self._advance(number)
                self._regions[address] = make
                self._freed.pop(address, None)
                self._live[number] += 1
                self._made += 1
                return address
        raise Fault(f"the device has no room for {size:,} more bytes")

    def _advance(self, number: int) -> None:
        arena = layout.ARENAS[number]
        self._next[number] = max((self._next[number] + 1) % arena.windows, arena.first)

    def free(self, address: int, remembers: bool = True) -> None:
        if (region := self._regions.pop(address, None)) is None:
            raise Fault(f"no allocation starts at {address:#x}")
        self._live[address >> layout.ARENA_BITS] -= 1
        if remembers and isinstance(region, Region):
            self._freed[address] = stand_in = Region(region.name, _NO_BYTES)
            stand_in.is_freed = True
            if len(self._freed) > REMEMBERED_FREES:
                self._freed.popitem(last=False)

    def region(self, start: int) -> Region | None:
        region = self._regions.get(start) or self._freed.get(start)
        if region is not None and not isinstance(region, Region):
            region = self._regions[start] = region()
        return region

    def with_only(self, regions: dict[int, Region]) -> "Device":
        """Another device, on which these stand in for all that is allocated here."""
        other = copy(self)
        other._regions = dict(regions)
        return other

    def locate(self, address: int, size: int, verb: str) -> "Span":
        if not (region := self.region(start := layout.start_of(address))):
            raise Fault(f"out-of-bounds {verb} at {address:#x}, which is in no allocation")
        if region.is_freed or not 0 <= (offset := address - start) <= offset + size <= region.size:
            raise Fault(describe_outside(region, verb, size, address - start))
        return Span(region, slice(offset, offset + size))


class Span(NamedTuple):
    """Some bytes of a region."""

    region: Region
    place: slice

    @property
    def data(self) -> Array:
        return self.region.data[self.place]

    @property
    def undefined(self) -> Array | None:
        """A set bit for each undefined bit, or None if there is none."""
        shadow = self.region.shadow
        return None if shadow is None else unless_zero(self.region.flip(shadow[self.place]))

    def write(self, data: Array) -> None:
        self.region.make_private()
        self.region.data[self.place] = data
        self.define()

    def fill(self, number: Array) -> None:
        self.region.make_private()
        self.data.view(number.dtype)[:] = number
        self.define()

    def define(self) -> None:
        region = self.region
        if self.place == slice(0, region.size):
            region.shadow, region.writers, region.starts_defined = None, None, True
        elif region.shadow is not None:
            region.shadow[self.place] = 0 if region.starts_defined else 0xFF

    def copy_from(self, source: "Span") -> None:
        """What is undefined stays so, and keeps its writer."""
        region, undefined, writers = self.region, source.undefined, source.region.writers
        undefined = None if undefined is None else undefined.copy()  # since the two may overlap
        self.write(source.data)
        if undefined is None or not region.tracked:
            return
        region.own_shadow()[self.place] = region.flip(undefined)
        if writers is not None or region.writers is not None:
            region.own_writers()[self.place] = 0 if writers is None else writers[source.place]
