"""The arrays that a launch's pointers point to, as bytes."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from wavecc.common.diagnostics import SimulationError

Array: TypeAlias = NDArray[Any]


class Buffer(NamedTuple):
    """What a pointer parameter points to."""

    name: str  # for messages: "argument 1 ('out')"
    array: Array | None  # the caller's own, or None for a null pointer
    is_const: bool
    label: str = ""  # for results: "job.out"
    pointers: "Pointers" = ()  # that the array holds

    @property
    def contents(self) -> Array:
        assert self.array is not None
        return self.array


Pointers: TypeAlias = tuple[tuple[int, Buffer], ...]  # each one's offset in a value, and what it points to


class Struct(NamedTuple):
    """A value that holds pointers, which are still 0 in its array."""

    array: Array
    pointers: Pointers


def buffers_in(values: Iterable[object]) -> Iterator[Buffer]:
    """The buffers among a launch's values, and all that their pointers lead to."""
    for value in values:
        if isinstance(value, Buffer):
            yield value
        if isinstance(value, Buffer | Struct):
            yield from buffers_in(buffer for _, buffer in value.pointers)


def bytes_of(array: Array) -> Array:
    """In C order, with the padding of structs. A view where that is possible."""
    if not array.size or not array.itemsize:
        return np.zeros(0, np.uint8)
    return np.ascontiguousarray(array.view(f"V{array.itemsize}")).reshape(-1).view(np.uint8)


def update(array: Array, data: Array) -> None:
    """Copies the first of the bytes into the array, unless it is read-only."""
    if array.flags.writeable and array.nbytes:
        raw = f"V{array.itemsize}"
        array.view(raw)[...] = data[: array.nbytes].view(raw).reshape(array.shape)


def overlapping(buffers: list[Buffer]) -> list[list[Buffer]]:
    groups: list[list[Buffer]] = []
    for buffer in buffers:
        touched = [group for group in groups if any(_overlap(other, buffer) for other in group)]
        groups = [group for group in groups if not any(group is other for other in touched)]
        groups.append([*(other for group in touched for other in group), buffer])
    return groups


def _overlap(first: Buffer, second: Buffer) -> bool:
    a, b = first.contents, second.contents
    if not np.may_share_memory(a, b):
        return False
    same_view = (byte_bounds(a), a.shape, a.strides) == (byte_bounds(b), b.shape, b.strides)
    if same_view or (a.flags.c_contiguous and b.flags.c_contiguous):
        return True
    if (first.is_const and second.is_const) or not np.shares_memory(a, b):
        return False
    raise SimulationError(f"{first.name} and {second.name} overlap, and are not both contiguous: pass a copy of one")
