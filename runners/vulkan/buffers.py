"""The buffers of one launch: what goes to the device, and how it comes back into the caller's arrays."""

from typing import NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from wavecc.backend.ir.types import align_up
from wavecc.backend.spirv.interface import BUFFER_PADDING, Binding
from wavecc.common.diagnostics import SimulationError
from wavecc.runners.buffers import Array, Buffer, bytes_of, overlapping, update
from wavecc.runners.vulkan import jobs


class Slot(NamedTuple):
    """A binding of the entry point, and the array that it shows."""

    binding: Binding
    name: str  # for messages
    array: Array

    @property
    def size(self) -> int:
        """Vulkan has no empty buffers."""
        return align_up(max(self.array.nbytes, self.binding.size, 1), BUFFER_PADDING)


class Buffers:
    def __init__(self, slots: list[Slot], alignment: int) -> None:
        """`alignment` is what the device asks of a binding's offset."""
        self._slots = slots
        self.contents: list[bytes] = []
        self._bindings: dict[int, jobs.Binding] = {}
        numbers = {slot.name: number for number, slot in enumerate(slots)}
        for group in overlapping([Buffer(slot.name, slot.array, not slot.binding.written) for slot in slots]):
            members = [numbers[buffer.name] for buffer in group]
            # Arrays that overlap share a buffer, so that each sees what is stored through the others.
            for together in [[n] for n in members] if all(buffer.is_const for buffer in group) else [members]:
                self._place(together, alignment)

    def _place(self, numbers: list[int], alignment: int) -> None:
        slots = [self._slots[number] for number in numbers]
        starts = [byte_bounds(slot.array)[0] for slot in slots]
        offsets = [start - min(starts) for start in starts]
        if any(offset % alignment for offset in offsets):
            names = " and ".join(slot.name for slot in slots)
            raise SimulationError(
                f"{names} overlap, which this device allows only if they start a multiple of {alignment} bytes apart"
            )
        data = bytearray(max(offset + slot.size for offset, slot in zip(offsets, slots, strict=True)))
        for number, offset, slot in zip(numbers, offsets, slots, strict=True):
            data[offset : offset + slot.array.nbytes] = bytes_of(slot.array).data
            self._bindings[number] = jobs.Binding(0, number, len(self.contents), offset, slot.size)
        self.contents.append(bytes(data))

    @property
    def bindings(self) -> list[jobs.Binding]:
        return [self._bindings[number] for number in range(len(self._slots))]

    @property
    def outputs(self) -> list[int]:
        return sorted({self._bindings[n].buffer for n, slot in enumerate(self._slots) if slot.binding.written})

    def read(self, outputs: dict[int, bytes], number: int) -> Array:
        """The bytes of a slot after the run."""
        binding = self._bindings[number]
        data = outputs.get(binding.buffer, self.contents[binding.buffer])
        return np.frombuffer(data, np.uint8, self._slots[number].array.nbytes, binding.offset)

    def write_back(self, outputs: dict[int, bytes]) -> None:
        """Updates every array, or on failure none."""
        written = [(slot, self.read(outputs, n)) for n, slot in enumerate(self._slots) if slot.binding.written]
        for slot, data in written:
            if not slot.array.flags.writeable and (data != bytes_of(slot.array)).any():
                raise SimulationError(f"the kernel stores to {slot.name}, which is a read-only array")
        for slot, data in written:
            update(slot.array, data)
