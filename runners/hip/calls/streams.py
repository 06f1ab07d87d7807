"""Streams and events. Work is done when it is submitted, so they only have to be valid."""

import time

from wavecc.runners.hip.client import Handover
from wavecc.runners.hip.runtime import Event, Runtime, Stream
from wavecc.runners.hip.status import Refusal, Status, require
from wavecc.runners.hip.table import DEFAULT_STREAMS, EventHandle, Int, Pointer, StreamHandle, Unsigned, call

_LEAST_PRIORITY, _GREATEST_PRIORITY = 1, -1
_NO_TIMING, _BETWEEN_PROCESSES, _RELEASES, _EVENT_FLAGS = 2, 4, 0xE000_0000, 0xE000_0007


@call("hipStreamCreateWithPriority")
def create_stream(runtime: Runtime, out: Pointer, flags: Unsigned, priority: Int) -> None:
    require(flags <= 1)
    handle = next(runtime.modules.handles)
    runtime.streams[handle] = Stream(flags, max(_GREATEST_PRIORITY, min(priority, _LEAST_PRIORITY)))
    runtime.client.put(out, "Q", handle)


@call("hipStreamCreateWithFlags")
def create_stream_with_flags(runtime: Runtime, out: Pointer, flags: Unsigned) -> None:
    create_stream(runtime, out, flags, 0)


@call("hipStreamCreate")
def create_plain_stream(runtime: Runtime, out: Pointer) -> None:
    create_stream(runtime, out, 0, 0)


@call("hipStreamDestroy")
def destroy_stream(runtime: Runtime, stream: StreamHandle) -> None:
    require(stream not in DEFAULT_STREAMS, Status.InvalidHandle)
    del runtime.streams[stream]


@call("hipStreamSynchronize hipStreamQuery")
def wait_for_stream(runtime: Runtime, stream: StreamHandle) -> None:
    runtime.wait()


@call("hipStreamWaitEvent")
def wait_in_stream(runtime: Runtime, stream: StreamHandle, event: EventHandle, flags: Unsigned) -> None:
    require(flags <= 1)


@call("hipStreamGetFlags")
def get_flags(runtime: Runtime, stream: StreamHandle, out: Pointer) -> None:
    require(stream or runtime.call.name.endswith("_spt"))
    runtime.client.put(out, "I", runtime.streams.get(stream, Stream()).flags)


@call("hipStreamGetPriority")
def get_priority(runtime: Runtime, stream: StreamHandle, out: Pointer) -> None:
    runtime.client.put(out, "i", runtime.streams.get(stream, Stream()).priority)


@call("hipDeviceGetStreamPriorityRange")
def get_priority_range(runtime: Runtime, least: int, greatest: int) -> None:
    runtime.client.put(least, "i", _LEAST_PRIORITY)
    runtime.client.put(greatest, "i", _GREATEST_PRIORITY)


@call("hipStreamGetDevice")
@call("hipStreamIsCapturing hipStreamGetCaptureInfo hipStreamGetCaptureInfo_v2")  # none ever is
def put_zero(runtime: Runtime, stream: StreamHandle, out: Pointer) -> None:
    runtime.client.put(out, "i", 0)


@call("hipGetStreamDeviceId")
def get_device(runtime: Runtime, stream: int) -> int:
    return 0 if stream in DEFAULT_STREAMS or stream in runtime.streams else -1


@call("hipLaunchHostFunc")
def call_host(runtime: Runtime, stream: StreamHandle, function: Pointer, data: int) -> Handover:
    return Handover(function, (data,))


@call("hipStreamAddCallback")
def call_back(runtime: Runtime, stream: StreamHandle, function: Pointer, data: int, flags: Unsigned) -> Handover:
    require(not flags)
    return Handover(function, (stream, runtime.failed_launch, data))


@call("hipEventCreateWithFlags")
def create_event(runtime: Runtime, out: Pointer, flags: Unsigned) -> None:
    require(not flags & ~_EVENT_FLAGS and (flags & _RELEASES).bit_count() <= 1)
    require(flags & _NO_TIMING or not flags & _BETWEEN_PROCESSES)
    runtime.events[handle := next(runtime.modules.handles)] = Event(flags)
    runtime.client.put(out, "Q", handle)


@call("hipEventCreate")
def create_plain_event(runtime: Runtime, out: Pointer) -> None:
    create_event(runtime, out, 0)


@call("hipEventDestroy")
def destroy_event(runtime: Runtime, event: EventHandle) -> None:
    del runtime.events[event]


@call("", with_stream="hipEventRecord hipEventRecordWithFlags")
def record(runtime: Runtime, event: EventHandle) -> None:
    runtime.events[event].seconds = time.perf_counter()


@call("hipEventSynchronize hipEventQuery")
def wait_for_event(runtime: Runtime, event: EventHandle) -> None:
    runtime.wait()


@call("hipEventElapsedTime")
def get_elapsed(runtime: Runtime, out: Pointer, start: EventHandle, stop: EventHandle) -> None:
    """It is the simulator's time."""
    first, last = runtime.events[start], runtime.events[stop]
    if first.seconds is None or last.seconds is None or (first.flags | last.flags) & _NO_TIMING:
        raise Refusal(Status.InvalidHandle)
    runtime.client.put(out, "f", 1000 * (last.seconds - first.seconds))
