"""Global memory, LDS and scratch, with bounds and a record of the bytes that are undefined."""

import mmap
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from wavecc.runners.simulator import host, layout
from wavecc.runners.simulator.host import Host
from wavecc.runners.simulator.values import U8, U16, Array

PADDING = 64  # the widest access
_SPARSE_FROM_BYTES = 1 << 20


def sparse_zeros(count: int, dtype: np.dtype[Any] = U8) -> Array:
    """Zeros that cost time and memory only where they are used. NumPy's own may be cleared all at once."""
    if count * dtype.itemsize < _SPARSE_FROM_BYTES:
        return np.zeros(count, dtype)
    try:
        return np.frombuffer(mmap.mmap(-1, count * dtype.itemsize, mmap.MAP_PRIVATE), dtype)
    except OSError:
        raise MemoryError from None


class Space(Enum):
    FLAT = "flat"
    GLOBAL = "global"
    LDS = "LDS"
    SCRATCH = "scratch"
    HOST = "hostcall"  # a part of global memory


class Region:
    """One allocation. Its bytes are copied at the first write, so a failed run leaves the caller's as they were."""

    def __init__(self, name: str, data: Array, *, read_only: str = "", tracked: bool = False) -> None:
        self.name = name
        self.data = data
        self.space = Space.GLOBAL
        self.size = len(data)  # the bounds of one copy: LDS has one for each workgroup, and scratch for each lane
        self.stride = 0  # between copies
        self.read_only = read_only  # the reason, if it is
        self.writable_from = self.size  # even so
        self.tracked = tracked  # whether it may hold undefined bits; otherwise storing them is an error
        self.starts_defined = True
        self.shadow: Array | None = None  # a set bit for each bit that is no longer as defined as it started
        self.writers: Array | None = None  # for each undefined byte, the number of the store in `trail.Writers`, or 0
        self.is_freed = False
        self.gaps: Array | None = None  # a flag for each byte of a copy that belongs to no object
        self.padding: Array | None = None  # a flag for each byte of an element that may be left undefined
        self.is_copied = False

    @classmethod
    def undefined(cls, name: str, size: int, copies: int | None = None) -> "Region":
        stride = -(-size // 16) * 16
        length = stride * (copies or 1) + PADDING
        data, shadow = (np.zeros(length, U8) if copies else sparse_zeros(length) for _ in range(2))
        region = cls(name, data, tracked=True)
        region.size, region.stride, region.is_copied = size, stride if copies else 0, True
        region.shadow, region.starts_defined = shadow, False
        return region

    def flip(self, bits: Array) -> Array:
        """From the shadow's bits to a set bit for each undefined bit, and back."""
        return bits if self.starts_defined else ~bits

    @property
    def is_common(self) -> bool:
        """Whether several waves can reach it."""
        return self.space in (Space.GLOBAL, Space.LDS)

    @property
    def is_writable(self) -> bool:
        return not self.read_only or self.writable_from < self.size

    def make_private(self) -> None:
        if not self.is_copied:
            self.data = np.concatenate([self.data, np.zeros(PADDING, U8)])
            self.is_copied = True

    def own_shadow(self) -> Array:
        self.make_private()
        if self.shadow is None:
            self.shadow = sparse_zeros(len(self.data))
        return self.shadow

    def own_writers(self) -> Array:
        if self.writers is None:
            self.writers = sparse_zeros(len(self.data), U16)
        return self.writers


@dataclass(eq=False)
class Memory:
    """What the waves of one batch can reach."""

    region: Callable[[int], Region | None]  # of global memory, by its address
    lds_size: int
    frame: layout.Frame
    host: Host
    groups: int
    waves: int
    lanes: int
    _local: dict[Space, Region] = field(default_factory=dict)

    def local(self, space: Space) -> Region:
        """LDS has a copy for each workgroup of the batch, scratch for each lane, the hostcall buffer for each wave."""
        return self._local.get(space) or self._allocate(space)

    def _allocate(self, space: Space) -> Region:
        if space is Space.LDS:
            region = Region.undefined("shared memory", self.lds_size, self.groups)
        elif space is Space.HOST:
            region = Region("the hostcall buffer", np.tile(host.new_buffer(), self.waves), tracked=True)
            region.size = region.stride = host.BUFFER_BYTES
        else:
            region = Region.undefined("the stack", self.frame.size, self.lanes)
            if self.frame.gaps:
                region.gaps = np.zeros(region.size + PADDING, bool)
                for start, end in self.frame.gaps:
                    region.gaps[start:end] = True
        region.space, self._local[space] = space, region
        return region
