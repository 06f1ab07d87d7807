"""Global memory, LDS and scratch, with bounds and a record of the bytes that are undefined."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from wavecc.runners.simulator import host, layout
from wavecc.runners.simulator.host import Host
from wavecc.runners.simulator.values import U8, Array

_PADDING = 64  # the widest access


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
        self.shadow: Array | None = None  # a set bit for each undefined bit
        self.gaps: Array | None = None  # a flag for each byte of a copy that belongs to no object
        self.padding: Array | None = None  # a flag for each byte of an element that may be left undefined
        self.is_copied = False

    @classmethod
    def undefined(cls, name: str, size: int, copies: int | None = None) -> "Region":
        stride = -(-size // 16) * 16
        region = cls(name, np.zeros(stride * (copies or 1) + _PADDING, U8), tracked=True)
        region.size, region.stride, region.is_copied = size, stride if copies else 0, True
        region.shadow = np.full_like(region.data, 0xFF)
        return region

    @property
    def is_common(self) -> bool:
        """Whether several waves can reach it."""
        return self.space in (Space.GLOBAL, Space.LDS)

    @property
    def is_writable(self) -> bool:
        return not self.read_only or self.writable_from < self.size

    def make_private(self) -> None:
        if not self.is_copied:
            self.data = np.concatenate([self.data, np.zeros(_PADDING, U8)])
            self.is_copied = True

    def own_shadow(self) -> Array:
        self.make_private()
        if self.shadow is None:
            self.shadow = np.zeros_like(self.data)
        return self.shadow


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
                region.gaps = np.zeros(region.size + _PADDING, bool)
                for start, end in self.frame.gaps:
                    region.gaps[start:end] = True
        region.space, self._local[space] = space, region
        return region
