"""Allocating, freeing and registering memory, and asking about pointers."""

from wavecc.runners.hip.allocations import Allocation, Kind
from wavecc.runners.hip.properties import ALIGNMENT
from wavecc.runners.hip.runtime import Runtime
from wavecc.runners.hip.status import Refusal, Status, require
from wavecc.runners.hip.table import Int, Pointer, StreamHandle, Unsigned, call
from wavecc.runners.simulator import layout

_BOTH_COHERENCES = 0xC000_0000
# `hipMemoryType`, in HIP 5 and from HIP 6
_TYPES = {Kind.DEVICE: (1, 2), Kind.PINNED: (0, 1), Kind.REGISTERED: (0, 1), Kind.MANAGED: (4, 3)}


def _allocate(runtime: Runtime, out: int, kind: Kind, size: int, flags: int = 0) -> None:
    address = 0
    try:
        address = size and runtime.memory.add(runtime.call, kind, size, flags).address
    finally:
        runtime.client.put(out, "Q", address)


@call("hipMalloc", with_stream="hipMallocAsync")
def allocate(runtime: Runtime, out: Pointer, size: int) -> None:
    _allocate(runtime, out, Kind.DEVICE, size)


@call("hipExtMallocWithFlags")
def allocate_with_flags(runtime: Runtime, out: Pointer, size: int, flags: Unsigned) -> None:
    require(flags <= 4)
    _allocate(runtime, out, Kind.DEVICE, size, flags)


@call("hipMallocPitch hipMemAllocPitch")
def allocate_rows(runtime: Runtime, out: Pointer, pitch_out: Pointer, width: int, height: int) -> None:
    pitch = width + -width % ALIGNMENT
    _allocate(runtime, out, Kind.DEVICE, pitch * height)
    runtime.client.put(pitch_out, "Q", pitch % (1 << 64))


@call("hipHostMalloc hipHostAlloc hipExtHostAlloc")
def allocate_pinned(runtime: Runtime, out: Pointer, size: int, flags: Unsigned) -> None:
    require(flags & _BOTH_COHERENCES != _BOTH_COHERENCES)
    _allocate(runtime, out, Kind.PINNED, size, flags)


@call("hipMallocHost hipMemAllocHost")
def allocate_plain_pinned(runtime: Runtime, out: Pointer, size: int) -> None:
    _allocate(runtime, out, Kind.PINNED, size)


@call("hipMallocManaged")
def allocate_managed(runtime: Runtime, out: Pointer, size: int, flags: Unsigned) -> None:
    require(size and flags in (1, 2))
    _allocate(runtime, out, Kind.MANAGED, size, flags)


@call("hipFree hipHostFree hipFreeHost", with_stream="hipFreeAsync")
def free(runtime: Runtime, pointer: int) -> None:
    allocation = runtime.memory.live.get(pointer)
    if allocation and allocation.kind is not Kind.REGISTERED:
        runtime.memory.free(runtime.call, allocation)
    elif pointer:
        region = runtime.device.region(layout.start_of(pointer))
        is_twice = region and region.is_freed
        reason = f"{region.name} has been freed already" if region and is_twice else "no allocation starts there"
        raise Refusal(Status.InvalidValue, reason)


@call("hipHostRegister")
def register(runtime: Runtime, pointer: Pointer, size: int, flags: Unsigned) -> None:
    require(size and flags & 0x7FFF_FFF0 == 0 and runtime.memory.on_host(pointer) == pointer)
    require(not runtime.memory.registered_in(pointer, size), Status.HostMemoryAlreadyRegistered)
    runtime.memory.add(runtime.call, Kind.REGISTERED, size, flags, host=pointer)


@call("hipHostUnregister")
def unregister(runtime: Runtime, pointer: Pointer) -> None:
    if not (allocation := runtime.memory.registered_in(pointer, 1)):
        raise Refusal(Status.HostMemoryNotRegistered)
    runtime.memory.free(runtime.call, allocation)


def _find(runtime: Runtime, pointer: int, missing: Status = Status.InvalidValue) -> tuple[Allocation, int]:
    """The allocation, and the pointer's offset in it."""
    if not (allocation := runtime.memory.holding(pointer)):
        raise Refusal(missing)
    is_hosts = allocation.host and 0 <= pointer - allocation.host < allocation.size
    return allocation, pointer - (allocation.host if is_hosts else allocation.address)


@call("hipHostGetDevicePointer")
def get_device_pointer(runtime: Runtime, out: Pointer, pointer: Pointer, flags: Unsigned) -> None:
    allocation, offset = _find(runtime, pointer)
    require(not flags)
    runtime.client.put(out, "Q", allocation.address + offset)


@call("hipHostGetFlags")
def get_host_flags(runtime: Runtime, out: Pointer, pointer: Pointer) -> None:
    allocation, _ = _find(runtime, pointer)
    require(allocation.kind is Kind.PINNED)
    runtime.client.put(out, "I", allocation.flags)


@call("hipMemGetAddressRange")
def get_range(runtime: Runtime, base: int, size: int, pointer: int) -> None:
    allocation, offset = _find(runtime, pointer, Status.NotFound)
    runtime.client.put(base, "Q", pointer - offset)
    runtime.client.put(size, "Q", allocation.size)


@call("hipMemPtrGetInfo")
def get_size(runtime: Runtime, pointer: int, out: Pointer) -> None:
    runtime.client.put(out, "Q", pointer and _find(runtime, pointer)[0].size)


def _attributes(runtime: Runtime, pointer: int) -> dict[int, tuple[str, int]]:
    """Each one's format and value, by its number in `hipPointer_attribute`."""
    allocation, offset = _find(runtime, pointer)
    return {
        2: ("i", _TYPES[allocation.kind][runtime.places.version >= 6]),
        9: ("i", 0),  # the device
        3: ("Q", allocation.address + offset),
        4: ("Q", allocation.host and allocation.host + offset),
        8: ("i", allocation.kind is Kind.MANAGED),
        0: ("I", allocation.flags),  # which has no number
        7: ("I", allocation.number),
        11: ("Q", pointer - offset),
        12: ("I", allocation.size % (1 << 32)),
    }


@call("hipPointerGetAttributes")
def get_attributes(runtime: Runtime, out: Pointer, pointer: int) -> None:
    if runtime.places.version >= 6 and not runtime.memory.holding(pointer):
        is_variable = runtime.memory.on_host(pointer) is None and not _is_freed(runtime, pointer)
        runtime.client.put(out, "2i2QiI", *((2, 0, pointer) if is_variable else (0, -2, 0)), 0, 0, 0)
        return
    formats, values = zip(*list(_attributes(runtime, pointer).values())[:6], strict=True)
    runtime.client.put(out, "".join(formats), *values)


def _is_freed(runtime: Runtime, pointer: int) -> bool:
    region = runtime.device.region(layout.start_of(pointer))
    return not region or not 0 <= pointer - layout.start_of(pointer) < region.size


@call("hipPointerGetAttribute")
def get_attribute(runtime: Runtime, out: Pointer, attribute: Int, pointer: Pointer) -> None:
    known = _attributes(runtime, pointer)
    require(attribute and attribute in known, Status.NotSupported, f"wavecc does not implement attribute {attribute}")
    require(attribute != 4 or known[4][1])
    runtime.client.put(out, *known[attribute])


@call("hipMemAdvise")
def advise(runtime: Runtime, pointer: Pointer, size: int) -> None:
    """Where managed memory lies changes no result."""
    allocation, offset = _find(runtime, pointer)
    require(0 < size <= allocation.size - offset)


@call("hipMemPrefetchAsync")
def prefetch(runtime: Runtime, pointer: Pointer, size: int, device: Int, stream: StreamHandle) -> None:
    require(device in (0, -1), Status.InvalidDevice)  # -1 is the host
    advise(runtime, pointer, size)


@call("hipStreamAttachMemAsync")
def attach(runtime: Runtime, stream: StreamHandle, pointer: Pointer) -> None:
    _find(runtime, pointer)
