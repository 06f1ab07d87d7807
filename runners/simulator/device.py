"""A device's global memory, which outlives a launch."""

from collections.abc import Callable

import numpy as np

from wavecc.runners.simulator import layout
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.memory import Region
from wavecc.runners.simulator.values import U8, Array


class Device:
    """Its methods raise `Fault` for a bad address or size."""

    def __init__(self) -> None:
        self._regions: dict[int, Region | Callable[[], Region]] = {}  # by address
        self._live = [0] * len(layout.ARENAS)
        self._next = [arena.first for arena in layout.ARENAS]  # so a window that was freed rests as long as it can

    def allocate(self, size: int, name: str) -> int:
        """Returns the address of new memory, whose bytes are undefined."""
        address = self.reserve(size, lambda: Region.undefined(name, size))
        self.region(address)
        return address

    def reserve(self, size: int, make: Callable[[], Region]) -> int:
        """Returns the address of a region that is made when it is first used."""
        fitting = [number for number, arena in enumerate(layout.ARENAS) if 0 <= size < arena.largest]
        for number in fitting:
            arena = layout.ARENAS[number]
            # Half of an arena is kept for what is too large for the next.
            if self._live[number] < (arena.windows - arena.first if number == fitting[-1] else arena.windows // 2):
                while (address := arena.address(self._next[number])) in self._regions:
                    self._advance(number)
                self._advance(number)
                self._regions[address] = make
                self._live[number] += 1
                return address
        raise Fault(f"the device has no room for {size:,} more bytes")

    def _advance(self, number: int) -> None:
        arena = layout.ARENAS[number]
        self._next[number] = max((self._next[number] + 1) % arena.windows, arena.first)

    def free(self, address: int) -> None:
        if self._regions.pop(address, None) is None:
            raise Fault(f"no allocation starts at {address:#x}")
        self._live[address >> layout.ARENA_BITS] -= 1

    def region(self, start: int) -> Region | None:
        region = self._regions.get(start)
        if region is not None and not isinstance(region, Region):
            region = self._regions[start] = region()
        return region

    def write(self, address: int, data: bytes | Array) -> None:
        region, place = self._locate(address, len(data))
        region.make_private()
        region.data[place] = np.frombuffer(data, U8)
        if region.shadow is not None:
            region.shadow[place] = 0

    def read(self, address: int, size: int) -> tuple[Array, Array]:
        """The bytes, and a set bit for each of their bits that is undefined."""
        region, place = self._locate(address, size)
        return region.data[place].copy(), np.zeros(size, U8) if region.shadow is None else region.shadow[place].copy()

    def _locate(self, address: int, size: int) -> tuple[Region, slice]:
        if not (region := self.region(start := layout.start_of(address))):
            raise Fault(f"{address:#x} is in no allocation")
        if not 0 <= (offset := address - start) <= offset + size <= region.size:
            raise Fault(f"{size} bytes at offset {offset} do not lie in {region.name}, which has {region.size} bytes")
        return region, slice(offset, offset + size)
