"""Answers the calls of one process, until it ends."""

import socket
from contextlib import suppress

from wavecc.common.diagnostics import Diagnostic
from wavecc.runners.hip import calls as _  # noqa: F401 (which fills the table)
from wavecc.runners.hip.client import Call, Client, Ended, Handover
from wavecc.runners.hip.journal import Journal
from wavecc.runners.hip.library import is_registration
from wavecc.runners.hip.runtime import Runtime, Settings
from wavecc.runners.hip.status import Failure, Refusal, Status
from wavecc.runners.hip.table import CALLS
from wavecc.runners.simulator.faults import Fault

_GIVE_POINTERS = ("amd_dbgapi_", "hipApiName", "hipGetCmdName")


def serve(connection: socket.socket, pid: int, settings: Settings, journal: Journal) -> None:
    with suppress(Ended):
        runtime = Runtime(client := Client(connection, pid), settings, journal)
        for registrations, call in client.calls():
            for registration in registrations:
                with suppress(Fault):  # a forked process lists libraries that have been closed since
                    runtime.modules.register(registration)
            runtime.call = call
            client.finish(0 if is_registration(call.name) else _answer(runtime, call))


def _answer(runtime: Runtime, call: Call) -> int | Handover:
    thread, errors = runtime.client.thread, runtime.last_errors
    try:
        if runtime.client.unwritten:
            raise Fault(f"out-of-bounds write at {runtime.client.unwritten:#x}, where the host may not write")
        result = CALLS.get(call.name.removesuffix("_spt"), _refuse)(runtime, iter(call.words))
    except Refusal as refusal:
        status = refusal.status
        if isinstance(refusal, Failure):
            runtime.tell_of_call("fault", refusal.reason)
        elif refusal.reason:
            runtime.tell_of_call("warning", f"{call.name} fails with {status.spelling}: {refusal.reason}")
    except Fault as fault:
        status = Status.InvalidValue
        runtime.tell_of_call("fault", f"{fault.message}, in {call.name}")
    except MemoryError:
        status = Status.OutOfMemory
        runtime.tell_of_call("fault", f"wavecc ran out of memory in {call.name}")
    else:
        if result is None and thread in errors and runtime.places.version < 7:  # where success is a "last error" too
            del errors[thread]
        return result or 0
    errors[thread] = status
    return status


def _refuse(runtime: Runtime, words: object) -> int:
    name = runtime.call.name
    warning = Diagnostic("warning", f"wavecc does not implement {name}, which fails with hipErrorNotSupported")
    runtime.tell("warning", warning, "calls it", name)
    if name.startswith(_GIVE_POINTERS):
        return 0
    raise Refusal(Status.NotSupported)
