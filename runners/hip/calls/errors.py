"""Errors, versions, and the addresses of HIP's own functions."""

import os

from wavecc.runners.hip.client import Handover
from wavecc.runners.hip.library import NAMES
from wavecc.runners.hip.runtime import Runtime
from wavecc.runners.hip.status import Refusal, Status, require
from wavecc.runners.hip.table import Int, Pointer, String, call

_MINOR_VERSIONS = {5: 7, 6: 4, 7: 1}
_RTLD_NEXT = -1


@call("hipGetLastError hipExtGetLastError")
def take_last_error(runtime: Runtime) -> int:
    return runtime.last_errors.pop(runtime.client.thread, Status.Success)


@call("hipPeekAtLastError")
def peek_at_last_error(runtime: Runtime) -> int:
    return runtime.last_errors.get(runtime.client.thread, Status.Success)


@call("hipGetErrorName hipGetErrorString")
def describe_error(runtime: Runtime, code: Int) -> int:
    return runtime.client.keep(Status(code).spelling if "Name" in runtime.call.name else Status(code).text)


@call("hipDrvGetErrorName hipDrvGetErrorString")
def put_error(runtime: Runtime, code: Int, out: Pointer) -> None:
    runtime.client.put(out, "Q", describe_error(runtime, code))
    require(Status(code) == code)


@call("hipRuntimeGetVersion hipDriverGetVersion")
def get_version(runtime: Runtime, out: Pointer) -> None:
    major = runtime.places.version
    runtime.client.put(out, "i", major * 10_000_000 + _MINOR_VERSIONS.get(major, 0) * 100_000)


@call("hipGetProcAddress")
def get_function(runtime: Runtime, name: String, out: Pointer, version: Int, flags: int, found: int) -> None:
    name += "R0600" if version >= 600 and f"{name}R0600" in NAMES else ""
    address = runtime.client.symbol(name) if name in NAMES else 0
    runtime.client.put(out, "Q", address)
    runtime.client.put(found, "i", not address)
    require(address)


@call("hipGetDriverEntryPoint")
def get_entry_point(runtime: Runtime, name: String, out: Pointer, flags: int, found: int) -> None:
    get_function(runtime, name, out, 700, flags, found)


@call(" ".join(name for name in NAMES if name.startswith("hiprtc")))
def pass_to_hiprtc(runtime: Runtime) -> Handover:
    """Before HIP 7 the runtime has a copy of hipRTC. The compiler needs no GPU, so its own library does the work."""
    client, name = runtime.client, runtime.call.name
    folders = ("", *(f"{root}/lib/" for root in (os.environ.get("ROCM_PATH"), "/opt/rocm") if root))
    paths = (f"{folder}libhiprtc.so{suffix}" for folder in folders for suffix in (f".{runtime.places.version}", ""))
    address = client.symbol(name, _RTLD_NEXT)
    while not address and (path := next(paths, None)):
        address = (library := client.libc("dlopen", path, os.RTLD_NOW)) and client.symbol(name, library)
    if not address:
        raise Refusal(Status.NotSupported, "libhiprtc.so is not found; set ROCM_PATH")
    return Handover(address, runtime.call.words, has_result=True)


@call("hipCreateChannelDesc")
def describe_channel(runtime: Runtime, out: int, x: Int, y: Int, z: Int, w: Int, kind: Int) -> int:
    """It returns a struct, through `out`. A static texture calls it before `main`, even if it is never used."""
    runtime.client.put(out, "5i", x, y, z, w, kind)
    return out
