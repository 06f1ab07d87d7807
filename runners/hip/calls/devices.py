"""The one device: choosing it, asking about it, and its context."""

from wavecc.runners.hip import properties
from wavecc.runners.hip.allocations import TOTAL_BYTES
from wavecc.runners.hip.runtime import STACK_LIMIT, Runtime
from wavecc.runners.hip.status import Refusal, Status, require
from wavecc.runners.hip.table import Int, Ordinal, Pointer, Unsigned, call
from wavecc.runners.simulator.launch import MAX_STACK_BYTES

_CONTEXT = 0x100


@call("hipInit")
def initialise(runtime: Runtime, flags: Unsigned) -> None:
    require(not flags)


@call("hipGetDeviceCount")
def count(runtime: Runtime, out: Pointer) -> None:
    runtime.client.put(out, "i", 1)


@call("hipGetDevice hipCtxGetDevice hipChooseDevice hipChooseDeviceR0000 hipChooseDeviceR0600")
@call("hipDeviceGetCacheConfig")  # no preference
def put_zero(runtime: Runtime, out: Pointer) -> None:
    runtime.client.put(out, "i", 0)


@call("hipDeviceGet")
def get(runtime: Runtime, out: Pointer, device: Ordinal) -> None:
    runtime.client.put(out, "i", device)


@call("hipSetDevice hipDevicePrimaryCtxRelease")
def select(runtime: Runtime, device: Ordinal) -> None:
    """There is only the one."""


@call("hipDeviceSetCacheConfig hipDeviceSetSharedMemConfig")
def prefer(runtime: Runtime, choice: Unsigned) -> None:
    """AMD's processors have no such choice, and HIP ignores it too."""
    require(choice <= 3)


@call("hipDeviceSynchronize hipCtxSynchronize")
def synchronize(runtime: Runtime) -> None:
    runtime.wait()


@call("hipDeviceReset")
def reset(runtime: Runtime) -> None:
    modules = runtime.modules.registered.values()
    variables = {variable.address for module in modules for variable in module.managed.values()}
    for allocation in [each for each in runtime.memory.live.values() if each.address not in variables]:
        runtime.memory.free(runtime.call, allocation)
    for module in modules:
        runtime.modules.forget(module)
    runtime.streams.clear()
    runtime.events.clear()
    runtime.failed_launch, runtime.flags = Status.Success, 0


@call("hipGetDeviceProperties hipGetDevicePropertiesR0000 hipGetDevicePropertiesR0600")
def get_properties(runtime: Runtime, out: Pointer, device: Ordinal) -> None:
    runtime.client.write(out, properties.packed(runtime.modules.target_id, is_new=runtime.call.name.endswith("R0600")))


@call("hipDeviceGetAttribute")
def get_attribute(runtime: Runtime, out: Pointer, attribute: Int, device: Ordinal) -> None:
    if (value := properties.attribute(runtime.modules.target_id, attribute)) is None:
        raise Refusal(Status.InvalidValue)
    runtime.client.put(out, "i", value)


@call("hipDeviceGetName hipDeviceGetPCIBusId")
def get_name(runtime: Runtime, out: Pointer, size: Int, device: Ordinal) -> None:
    require(size > 0)
    name = properties.name(runtime.modules.target_id) if "Name" in runtime.call.name else "0000:00:00.0"
    runtime.client.write(out, name.encode()[: size - 1] + b"\0")


@call("hipDeviceComputeCapability")
def get_capability(runtime: Runtime, major: Pointer, minor: Pointer, device: Ordinal) -> None:
    for out, number in zip((major, minor), properties.version(runtime.modules.target), strict=True):
        runtime.client.put(out, "i", number)


@call("hipDeviceTotalMem")
def get_total(runtime: Runtime, out: Pointer, device: Ordinal) -> None:
    runtime.client.put(out, "Q", TOTAL_BYTES)


@call("hipMemGetInfo")
def get_memory(runtime: Runtime, free: int, total: int) -> None:
    runtime.client.put(free, "Q", TOTAL_BYTES - runtime.memory.used_bytes)
    runtime.client.put(total, "Q", TOTAL_BYTES)


@call("hipDeviceCanAccessPeer")
def can_access_peer(runtime: Runtime, out: Pointer, device: Ordinal, peer: Ordinal) -> None:
    runtime.client.put(out, "i", 0)


@call("hipSetDeviceFlags")
def set_flags(runtime: Runtime, flags: Unsigned) -> None:
    require(flags < 0x20 and (flags & 7).bit_count() <= 1)
    runtime.flags = flags & 7  # how the host waits


@call("hipGetDeviceFlags")
def get_flags(runtime: Runtime, out: Pointer) -> None:
    runtime.client.put(out, "I", runtime.flags)


@call("hipDeviceGetLimit")
def get_limit(runtime: Runtime, out: Pointer, limit: Unsigned) -> None:
    require(limit in runtime.limits, Status.UnsupportedLimit)
    runtime.client.put(out, "Q", runtime.limits[limit])


@call("hipDeviceSetLimit")
def set_limit(runtime: Runtime, limit: Unsigned, value: int) -> None:
    require(limit in runtime.limits, Status.UnsupportedLimit)
    require(limit != STACK_LIMIT or value <= MAX_STACK_BYTES // 2)
    runtime.limits[limit] = value


@call("hipCtxGetCurrent hipCtxPopCurrent")
def get_context(runtime: Runtime, out: int) -> None:
    runtime.client.put(out, "Q", _CONTEXT)


@call("hipDevicePrimaryCtxRetain")
def retain_context(runtime: Runtime, out: Pointer, device: Ordinal) -> None:
    get_context(runtime, out)


@call("hipCtxCreate")
def create_context(runtime: Runtime, out: Pointer, flags: Unsigned, device: Ordinal) -> None:
    """As in HIP, a device has one context."""
    get_context(runtime, out)


@call("hipCtxSetCurrent hipCtxPushCurrent hipCtxDestroy")
def use_context(runtime: Runtime, context: int) -> None:
    require(context in (0, _CONTEXT), Status.InvalidContext)
