"""The memory that a program has on the device, and that which it shares with it."""

import mmap
import os
from collections import OrderedDict, defaultdict
from dataclasses import dataclass
from enum import Enum

import numpy as np

from wavecc.runners.hip.client import Call, Client
from wavecc.runners.hip.status import Refusal, Status, require
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.device import REMEMBERED_FREES, Device
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.memory import PADDING, Region, sparse_zeros
from wavecc.runners.simulator.values import U8, Array

TOTAL_BYTES = 16 << 30
_POOL_BYTES = 1 << 40  # of addresses, for all that is shared
_NEAR = 1 << 26  # a pointer this far outside an allocation still comes from it, and not from the host
_MAP_FIXED_NOREPLACE, _ATTEMPTS = 0x10_0000, 600


class Kind(Enum):
    DEVICE = "device"
    PINNED = "pinned"  # these two lie at the same address in the program
    MANAGED = "managed"
    REGISTERED = "registered"  # the program's own, which is copied in and out by each launch that reaches it


@dataclass(eq=False, slots=True)
class Allocation:
    number: int
    kind: Kind
    size: int
    flags: int
    made_at: int  # the return address of the call
    freed_at: int = 0
    address: int = 0  # on the device
    host: int = 0  # in the program, unless it is the device's own
    offset: int = 0  # in the pool


class Allocations:
    def __init__(self, device: Device, client: Client) -> None:
        self._device, self._client, self._pool = device, client, _Pool()
        self.live: dict[int, Allocation] = {}  # by device address
        self._freed: OrderedDict[int, Allocation] = OrderedDict()
        self._registered: dict[int, Allocation] = {}
        self._fetched: list[tuple[Allocation, Region, Array]] = []  # by the running launch, with the bytes it found
        self._count = self.used_bytes = 0

    def add(self, call: Call, kind: Kind, size: int, flags: int = 0, host: int = 0) -> Allocation:
        require(size <= TOTAL_BYTES - self.used_bytes, Status.OutOfMemory)
        self._count += 1
        allocation = Allocation(self._count, kind, size, flags, call.caller, host=host)
        name = f"allocation {allocation.number} ({call.name})"
        try:
            if kind in (Kind.PINNED, Kind.MANAGED):
                self._share(allocation, name)
            else:
                region = Region.undefined(name, size) if kind is Kind.DEVICE else _view(name, size, None)
                allocation.address = self._device.reserve(size, region)
        except (Fault, MemoryError, OSError):
            raise Refusal(Status.OutOfMemory) from None
        self.live[allocation.address] = allocation
        self.used_bytes += size
        if kind is Kind.REGISTERED:
            self._registered[allocation.address] = allocation
        return allocation

    def _share(self, allocation: Allocation, name: str) -> None:
        """The program may already have something at an address, as with AddressSanitizer. Then it tries the next."""
        size, client = allocation.size, self._client
        allocation.offset, data = self._pool.take(size + PADDING)
        file = client.libc("open", self._pool.path, os.O_RDWR | os.O_CLOEXEC) & 0xFFFF_FFFF
        for _ in range(_ATTEMPTS):
            address = self._device.reserve(size, _view(name, size, data))
            how = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED | _MAP_FIXED_NOREPLACE
            if client.libc("mmap", address, size, *how, file, allocation.offset) == address:
                allocation.address = allocation.host = address
                break
            self._device.free(address, remembers=False)
        client.libc("close", file)
        if not allocation.address:
            self._pool.give_back(allocation.offset, size + PADDING)
            raise MemoryError

    def free(self, call: Call, allocation: Allocation) -> None:
        del self.live[allocation.address]
        self._device.free(allocation.address)
        self._registered.pop(allocation.address, None)
        self.used_bytes -= allocation.size
        if allocation.kind in (Kind.PINNED, Kind.MANAGED):
            self._client.libc("munmap", allocation.host, allocation.size)
            self._pool.give_back(allocation.offset, allocation.size + PADDING)
        allocation.freed_at, self._freed[allocation.number] = call.caller, allocation
        if len(self._freed) > REMEMBERED_FREES:
            self._freed.popitem(last=False)

    def numbered(self, number: int) -> Allocation | None:
        return self._freed.get(number) or next((a for a in self.live.values() if a.number == number), None)

    def holding(self, pointer: int) -> Allocation | None:
        """By either of its addresses."""
        own = self.live.get(layout.start_of(pointer))
        if own and 0 <= pointer - own.address < own.size:
            return own
        return self.registered_in(pointer, 1)

    def registered_in(self, pointer: int, size: int) -> Allocation | None:
        return next((a for a in self._registered.values() if a.host - size < pointer < a.host + a.size), None)

    def on_host(self, pointer: int) -> int | None:
        """Where the program's own memory has these bytes. None if they are the device's, or were meant to be."""
        start = layout.start_of(pointer)
        if (allocation := self._registered.get(start)) and 0 <= pointer - start < allocation.size:
            return allocation.host + pointer - start
        region = self._device.region(start)
        return (
            None
            if region and -_NEAR < pointer - start < region.size + (TOTAL_BYTES if region.is_freed else _NEAR)
            else pointer
        )

    def reach(self, start: int, region: Region) -> None:
        """A launch is about to touch the region."""
        if allocation := self._registered.get(start):
            region.data = sparse_zeros(allocation.size + PADDING)
            self._client.read_into(allocation.host, region.data[: allocation.size])
            self._fetched.append((allocation, region, region.data.copy()))

    def end_launch(self) -> None:
        fetched, self._fetched = self._fetched, []
        for allocation, region, before in fetched:
            if (changed := region.data != before).any():
                start, end = int(changed.argmax()), len(changed) - int(changed[::-1].argmax())
                self._client.write(allocation.host + start, region.data[start:end])


def _view(name: str, size: int, data: Array | None) -> Region:
    """Memory that the host writes unseen, and that so counts as defined."""
    region = Region(name, np.zeros(0, U8) if data is None else data)
    region.size, region.is_copied = size, True
    return region


class _Pool:
    """One sparse file that both processes map. Pieces have a power of two for their size, and are used again."""

    def __init__(self) -> None:
        self._memory: mmap.mmap | None = None
        self._free: dict[int, list[int]] = defaultdict(list)
        self._end = 0

    def take(self, size: int) -> tuple[int, Array]:
        if self._memory is None:
            os.ftruncate(file := os.memfd_create("wavecc"), _POOL_BYTES)
            self._memory, self.path = mmap.mmap(file, _POOL_BYTES), f"/proc/{os.getpid()}/fd/{file}"
        if not (free := self._free[piece := _piece(size)]):
            if self._end + piece > _POOL_BYTES:
                raise MemoryError
            free.append(self._end)
            self._end += piece
        return (offset := free.pop()), np.frombuffer(self._memory, U8, size, offset)

    def give_back(self, offset: int, size: int) -> None:
        assert self._memory
        self._memory.madvise(mmap.MADV_REMOVE, offset, _piece(size))
        self._free[_piece(size)].append(offset)


def _piece(size: int) -> int:
    return max(mmap.PAGESIZE, 1 << (size - 1).bit_length())
