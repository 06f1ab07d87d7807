"""The ways to launch a kernel, and what HIP checks before it does."""

import math

from wavecc.backend.objects.kernels import Kernel
from wavecc.runners.arguments import MAX_BLOCK_THREADS, MAX_GRID_THREADS, Dimensions
from wavecc.runners.hip import properties
from wavecc.runners.hip.calls import streams
from wavecc.runners.hip.library import NAMES
from wavecc.runners.hip.modules import Member
from wavecc.runners.hip.running import Job, run
from wavecc.runners.hip.runtime import Runtime
from wavecc.runners.hip.status import Status, require
from wavecc.runners.hip.table import Dim3, Function, Pointer, StreamHandle, Three, Unsigned, call

_BUFFER, _BUFFER_SIZE, _END = 1, 2, 3  # the keys of `extra`
_COOPERATIVE, _ATTRIBUTE_BYTES = 2, 72  # of `hipLaunchAttribute`
_IN_THREADS = [name for name in NAMES if "ExtModuleLaunchKernel" in name or "HccModuleLaunchKernel" in name]


@call("hipLaunchKernel")
def launch(
    runtime: Runtime,
    function: Function,
    grid: Dim3,
    block: Dim3,
    pointers: int,
    shared_bytes: int,
    stream: StreamHandle,
) -> None:
    _launch(runtime, function, grid, block, shared_bytes, pointers)


@call("hipLaunchCooperativeKernel")
def launch_cooperative(
    runtime: Runtime, function: Function, grid: Dim3, block: Dim3, pointers: int, shared: Unsigned, stream: StreamHandle
) -> None:
    _launch(runtime, function, grid, block, shared, pointers, is_cooperative=True)


@call("hipExtLaunchKernel")
def launch_timed(
    runtime: Runtime,
    function: Function,
    grid: Dim3,
    block: Dim3,
    pointers: int,
    shared_bytes: int,
    stream: StreamHandle,
    start: int,
    stop: int,
) -> None:
    _launch(runtime, function, grid, block, shared_bytes, pointers, events=(start, stop))


@call(f"hipModuleLaunchKernel hipModuleLaunchCooperativeKernel {' '.join(_IN_THREADS)}")
def launch_from_module(
    runtime: Runtime,
    function: Function,
    grid: Three,
    block: Three,
    shared_bytes: Unsigned,
    stream: StreamHandle,
    pointers: int,
    extra: int,
    start: int,
    stop: int,
) -> None:
    """A cooperative launch has no `extra`. Only those that count the grid in threads have events."""
    is_cooperative, events = "Cooperative" in runtime.call.name, (0, 0)
    if runtime.call.name in _IN_THREADS:
        x, y, z = (min(pair) or 1 for pair in zip(grid, block, strict=True))
        is_whole = not (grid[0] % x or grid[1] % y or grid[2] % z)
        require(is_whole, Status.NotSupported, "the simulator does not model a grid that ends within a workgroup")
        grid, block, events = (
            (grid[0] // x, grid[1] // y, grid[2] // z),
            (x, y, z) if all(block) else block,
            (start, stop),
        )
    _launch(
        runtime, function, grid, block, shared_bytes, pointers, 0 if is_cooperative else extra, is_cooperative, events
    )


@call("hipLaunchKernelExC hipDrvLaunchKernelEx")
def launch_configured(runtime: Runtime, configuration: Pointer, function: Function, pointers: int, extra: int) -> None:
    is_driver = "Drv" in runtime.call.name
    x, y, z, *rest, shared_bytes, _, attributes, count = runtime.client.get(
        configuration, "7IQQI" if is_driver else "6IQQQI"
    )
    chosen = dict(runtime.client.get(attributes + n * _ATTRIBUTE_BYTES, "i4xi") for n in range(count))
    is_cooperative = bool(chosen.get(_COOPERATIVE))
    _launch(
        runtime,
        function,
        (x, y, z),
        (rest[0], rest[1], rest[2]),
        shared_bytes,
        pointers,
        extra if is_driver else 0,
        is_cooperative,
    )


def _launch(
    runtime: Runtime,
    function: Member,
    grid: Dimensions,
    block: Dimensions,
    shared_bytes: int,
    pointers: int,
    extra: int = 0,
    is_cooperative: bool = False,
    events: tuple[int, int] = (0, 0),
) -> None:
    kernel, target, threads = function.kernel, function.module.code.target, math.prod(block)
    name = f"'{kernel.name}'"
    require(all(event in runtime.events for event in events if event), Status.InvalidHandle)
    fits = threads <= MAX_BLOCK_THREADS and all(0 < a * b <= MAX_GRID_THREADS for a, b in zip(grid, block, strict=True))
    require(fits, Status.InvalidConfiguration, f"{name} cannot have a grid of {grid} and a block of {block}")
    lds, most = kernel.descriptor.lds_bytes + shared_bytes, target.processor.lds_bytes
    require(lds <= most, reason=f"{name} would have {lds} bytes of LDS, and the device has {most}")
    bounds = f"{name} was compiled for at most {kernel.most_threads} threads, not {threads}"
    require(threads <= kernel.most_threads, Status.LaunchFailure, bounds)
    if is_cooperative:
        most = properties.PROCESSORS * properties.resident_blocks(target, kernel, threads, shared_bytes)
        require(math.prod(grid) <= most, Status.CooperativeLaunchTooLarge, f"at most {most} blocks of {name} fit")
    job = Job(function, grid, block, _arguments(runtime, kernel, pointers, extra), shared_bytes, is_cooperative)
    if events[0]:
        streams.record(runtime, events[0])
    run(runtime, job)
    if events[1]:
        streams.record(runtime, events[1])


def _arguments(runtime: Runtime, kernel: Kernel, pointers: int, extra: int) -> bytes:
    """They come as a pointer to each, or in `extra` as a buffer that is laid out already."""
    client, parameters = runtime.client, kernel.parameters
    require(not (pointers and extra) and (pointers or extra or not parameters))
    data = bytearray(max((each.offset + each.size for each in parameters), default=0))
    if extra:
        first, buffer, second, size, last = client.get(extra, "5Q")
        require((first, second, last) == (_BUFFER, _BUFFER_SIZE, _END))
        given = client.read(buffer, min(len(data), *client.get(size, "Q")))
        data[: len(given)] = given
    else:
        client.read_pointed(pointers, [memoryview(data)[each.offset :][: each.size] for each in parameters])
    # With a GPU, the host's own pointer to registered memory mostly works too.
    for place in (slice(each.offset, each.offset + 8) for each in parameters if each.kind == "global_buffer"):
        if registered := runtime.memory.registered_in(pointer := int.from_bytes(data[place], "little"), 1):
            data[place] = (registered.address + pointer - registered.host).to_bytes(8, "little")
    return bytes(data)
