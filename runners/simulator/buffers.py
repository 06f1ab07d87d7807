"""Puts a caller's arrays on a device. They are copied at their first write, and change only if the run succeeds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from wavecc.common.diagnostics import SimulationError
from wavecc.runners import dtypes
from wavecc.runners.arguments import Converted, leaves
from wavecc.runners.buffers import Buffer, Struct, buffers_in, bytes_of, overlapping, update
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.loading import LoadedModule
from wavecc.runners.simulator.memory import Region
from wavecc.runners.simulator.values import U8, U64, Array


class BorrowedArrays:
    def __init__(self, loaded: LoadedModule, arguments: Sequence[Converted], variables: Mapping[str, Buffer]) -> None:
        self._loaded, self._device = loaded, loaded.device
        self._addresses: dict[str, int] = {}  # by argument name
        self._copies: list[tuple[Array, Region, int]] = []  # each array, and where its bytes lie
        pointed_to = (buffer for variable in variables.values() for _, buffer in variable.pointers)
        buffers = [buffer for buffer in buffers_in([*arguments, *pointed_to]) if buffer.array is not None]
        try:
            regions = {name: region for group in overlapping(buffers) for name, region in self._place(group)}
            for buffer in buffers:
                if buffer.pointers:
                    regions[buffer.name].data = self._filled(buffer)
            for symbol, value in variables.items():
                self._set(symbol, value)
        except Fault as fault:
            raise SimulationError(fault.message) from None
        self.arguments = list(map(self._resolved, arguments))

    def _resolved(self, value: Converted) -> Array:
        """An argument with the addresses of its buffers."""
        if isinstance(value, Buffer):
            return np.array(self._addresses.get(value.name, 0), U64)
        if isinstance(value, Struct):
            return self._filled(value).view(value.array.dtype).reshape(value.array.shape)
        return value

    def _filled(self, value: Buffer | Struct) -> Array:
        assert value.array is not None
        data = bytes_of(value.array).copy()
        for offset, buffer in value.pointers:
            data[offset : offset + 8] = bytes_of(self._resolved(buffer))
        return data

    def _set(self, symbol: str, value: Buffer) -> None:
        if (address := self._loaded.address_of(symbol)) is None:
            return
        region, offset = self._device.region(layout.start_of(address)), address - layout.start_of(address)
        assert region
        region.data[offset : offset + value.contents.nbytes] = self._filled(value)
        if not value.is_const:
            self._copies.append((value.contents, region, offset))

    def _place(self, group: list[Buffer]) -> Iterator[tuple[str, Region]]:
        """Arrays that overlap share one region, so that each sees what is stored through the others."""
        arrays = [buffer.contents for buffer in group]
        starts = [byte_bounds(array)[0] for array in arrays]
        offsets = [start - min(starts) for start in starts]
        data = bytes_of(arrays[0])
        if len(group) > 1:
            data = np.zeros(max(offset + array.nbytes for offset, array in zip(offsets, arrays, strict=True)), U8)
            for offset, array in zip(offsets, arrays, strict=True):
                data[offset : offset + array.nbytes] = bytes_of(array)
        if len(data) >= layout.ARENAS[0].largest:
            raise SimulationError(f"{group[0].name} is larger than the limit of 32 GiB")
        region = Region(" and ".join(buffer.name for buffer in group), data)
        start = self._device.reserve(len(data), region)
        if not any(array.flags.writeable for array in arrays):
            region.read_only = "a read-only array"
        if arrays[0].dtype.names is not None and not offsets[0]:
            region.padding = _padding(arrays[0].dtype)
        for buffer, offset, array in zip(group, offsets, arrays, strict=True):
            self._addresses[buffer.name] = start + offset
            self._copies.append((array, region, offset))
            yield buffer.name, region

    def write_back(self) -> None:
        for array, region, offset in self._copies:
            if region.is_copied:
                update(array, region.data[offset:])


def _padding(dtype: np.dtype[Any]) -> Array | None:
    """A flag for each byte of a struct that need not be defined. In a union, no byte need be."""
    owners = np.zeros(dtype.itemsize, int)
    for offset, number, count, _ in leaves(dtype):
        owners[offset : offset + count * number.itemsize] += dtypes.kind(number) != "V"
    return (owners == 0) | (owners.max() > 1) if dtype.itemsize else None
