"""What the simulated device says of itself. What is not listed is 0: it has no textures, peers or memory pools."""

import re
import struct
from functools import cache
from typing import Any, NamedTuple

from wavecc.backend.objects.kernels import Kernel
from wavecc.common.targets import Target, find_target, processor_in
from wavecc.runners.arguments import MAX_BLOCK_THREADS
from wavecc.runners.hip.allocations import TOTAL_BYTES

PROCESSORS, PROCESSOR_THREADS, ALIGNMENT = 32, 2048, 256
_SIMDS, _KILOHERTZ, _LARGEST = 4, 1_000_000, (1 << 31) - 1
_SIZES = (792, 1472)  # of `hipDeviceProp_t`, in HIP 5 and from HIP 6
_ATTRIBUTES = (range(92), range(10_000, 10_021))
_ARCH = 0b0_1001_0111_1111_1111  # the flags of `hipDeviceArch_t`


class _Property(NamedTuple):
    """It may be missing from either layout, or have no attribute. An array's attributes are numbered in a row."""

    format: str
    old_offset: int | None
    new_offset: int | None
    attribute: int | None
    values: tuple[Any, ...]


def name(target_id: str) -> str:
    return f"wavecc simulator ({target_id})"


def version(target: Target) -> tuple[int, int]:
    minor = re.match(rf"gfx{target.generation}-?(\d)", target.name)
    return target.generation, int(minor[1]) if minor else 0


@cache
def _properties(target_id: str) -> list[_Property]:
    target = find_target(processor_in(target_id))
    lds, registers, (major, minor) = target.processor.lds_bytes, target.processor.vgpr_bytes, version(target)
    rows: dict[str, tuple[Any, ...]] = {
        "name": ("256s", 0, 0, None, name(target_id).encode()),
        "gcnArchName": ("256s", 396, 1160, None, target_id.encode()),
        "gcnArch": ("i", 392, None, None, int(re.findall(r"\d+", target.name)[0]) if target.name != "gfx90a" else 910),
        "arch": ("I", 356, 1428, None, _ARCH),
        "major": ("i", 328, 360, 23, major),
        "minor": ("i", 332, 364, 61, minor),
        "warpSize": ("i", 276, 308, 87, target.wave),
        "multiProcessorCount": ("i", 336, 388, 63, PROCESSORS),
        "physicalMultiProcessorCount": ("i", None, None, 10_015, PROCESSORS),
        "numberOfXccs": ("i", None, None, 10_018, 1),
        "maxThreadsPerBlock": ("i", 280, 320, 56, MAX_BLOCK_THREADS),
        "maxThreadsDim": ("3i", 284, 324, 26, *[MAX_BLOCK_THREADS] * 3),
        "maxGridSize": ("3i", 296, 336, 29, _LARGEST, 65_536, 65_536),
        "maxThreadsPerMultiProcessor": ("i", 344, 624, 57, PROCESSOR_THREADS),
        "maxBlocksPerMultiProcessor": ("i", None, 712, 25, PROCESSOR_THREADS // target.wave),
        "regsPerBlock": ("i", 272, 304, 71, registers),
        "regsPerMultiprocessor": ("i", None, 648, 72, registers),
        "maxAvailableVgprsPerThread": ("i", None, None, 10_019, 256),
        "sharedMemPerBlock": ("Q", 264, 296, 74, lds),
        "sharedMemPerBlockOptin": ("Q", None, 696, 75, lds),
        "sharedMemPerMultiprocessor": ("Q", None, 640, 76, lds),
        "maxSharedMemoryPerMultiProcessor": ("Q", 376, 1416, 10_002, lds),
        "totalGlobalMem": ("Q", 256, 288, 84, TOTAL_BYTES),
        "totalConstMem": ("Q", 320, 352, 83, _LARGEST),
        "memPitch": ("Q", 712, 312, 58, _LARGEST),
        "textureAlignment": ("Q", 720, 368, 81, ALIGNMENT),
        "texturePitchAlignment": ("Q", 728, 376, 82, ALIGNMENT),
        "l2CacheSize": ("i", 340, 616, 19, 4 << 20),
        "memoryBusWidth": ("i", 316, 612, 59, 256),
        "clockRate": ("i", 308, 348, 5, _KILOHERTZ),
        "clockInstructionRate": ("i", 352, 1424, 10_000, _KILOHERTZ),
        "wallClockRate": ("i", None, None, 10_017, _KILOHERTZ),
        "memoryClockRate": ("i", 312, 608, 60, _KILOHERTZ),
        "canMapHostMemory": ("i", 388, 400, 3, 1),
        "hostRegisterSupported": ("i", None, 728, 90, 1),
        "unifiedAddressing": ("i", None, 604, 85, 1),
        "managedMemory": ("i", 772, 652, 24, 1),
        "concurrentManagedAccess": ("i", 780, 676, 9, 1),
        "cooperativeLaunch": ("i", 656, 688, 10, 1),
        "streamPrioritiesSupported": ("i", None, 628, 78, 1),
    }
    return [_Property(*row[:4], row[4:]) for row in rows.values()]  # type: ignore[call-arg]


def packed(target_id: str, is_new: bool) -> bytearray:
    data = bytearray(_SIZES[is_new])
    for each in _properties(target_id):
        if (offset := each.new_offset if is_new else each.old_offset) is not None:
            struct.pack_into(each.format, data, offset, *each.values)
    return data


def attribute(target_id: str, number: int) -> int | None:
    """None if HIP has no such attribute."""
    for each in _properties(target_id):
        if each.attribute is not None and 0 <= number - each.attribute < len(each.values):
            return int(min(each.values[number - each.attribute], _LARGEST))
    return 0 if any(number in numbers for numbers in _ATTRIBUTES) else None


def resident_blocks(target: Target, kernel: Kernel, threads: int, shared_bytes: int) -> int:
    """How many workgroups one processor holds, by their threads, their registers and their LDS."""
    if threads > kernel.most_threads:
        return 0
    registers = kernel.descriptor.allocation(target)
    waves = _SIMDS * (target.processor.vgpr_bytes // (4 * target.wave * max(registers.v, registers.a)))
    blocks = min(waves, PROCESSOR_THREADS // target.wave) // -(-threads // target.wave)
    return min(blocks, target.processor.lds_bytes // max(kernel.descriptor.lds_bytes + shared_bytes, 1))
