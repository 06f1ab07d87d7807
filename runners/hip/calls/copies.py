"""Copies and fills. As in HIP, the pointers decide the direction, whatever kind is given."""

import numpy as np

from wavecc.common.diagnostics import Diagnostic
from wavecc.runners.hip import results
from wavecc.runners.hip.modules import Variable
from wavecc.runners.hip.runtime import Runtime
from wavecc.runners.hip.status import Failure, Refusal, Status, require
from wavecc.runners.hip.table import Ordinal, Pointer, Unsigned, call
from wavecc.runners.simulator.device import Span
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.values import UNSIGNED

_HOST_TO_HOST, _TO_DEVICE, _TO_HOST, _ON_DEVICE, _DEFAULT, _WITHOUT_KERNELS = 0, 1, 2, 3, 4, 1024
_PIECE = 1 << 24  # of a copy within the host


def _end(runtime: Runtime, pointer: int, size: int, verb: str) -> Span | int:
    """One end of a copy: bytes of the device, or an address in the program."""
    require(pointer)
    host = runtime.memory.on_host(pointer)
    if host == pointer:
        return host
    span = runtime.device.locate(pointer, size, verb)
    return span if host is None else host


def _move(runtime: Runtime, to: Span | int, source: Span | int, size: int) -> None:
    client = runtime.client
    if isinstance(source, Span):
        if source.region.writers is not None and (isinstance(to, int) or not to.region.tracked):
            _judge(runtime, source)
        to.copy_from(source) if isinstance(to, Span) else client.write(to, source.data)
    elif isinstance(to, Span):
        to.region.make_private()
        client.read_into(source, to.data)
        to.define()
    else:
        for start in range(0, size, _PIECE):
            client.write(to + start, client.read(source + start, min(_PIECE, size - start)))


def _judge(runtime: Runtime, source: Span) -> None:
    found: list[Diagnostic] = [] if runtime.settings.sanitize == "off" else results.undefined_in(runtime, source)
    for diagnostic in found:
        runtime.tell("finding", diagnostic, f"copies it out with {runtime.call.name}")


@call("hipMemcpy2D", with_stream="hipMemcpy2DAsync")
def copy_rows(
    runtime: Runtime, to: int, to_pitch: int, source: int, source_pitch: int, width: int, height: int, kind: Unsigned
) -> None:
    require(kind <= _DEFAULT or kind == _WITHOUT_KERNELS, Status.InvalidMemcpyDirection)
    if not width or not height:
        return
    require(width <= min(to_pitch, source_pitch), Status.InvalidPitchValue)
    runtime.wait()
    if width == to_pitch == source_pitch:
        width, height = width * height, 1
    ends = (to, to_pitch, "write"), (source, source_pitch, "read")
    wholes = [_end(runtime, pointer, (height - 1) * pitch + width, verb) for pointer, pitch, verb in ends]
    if wholes == [to, source] and kind not in (_HOST_TO_HOST, _DEFAULT):
        is_registered = runtime.memory.holding(to) or runtime.memory.holding(source)
        require(is_registered, reason="neither pointer is the device's")
    for row in range(height):
        own = [_end(runtime, at + row * pitch, width, verb) for at, pitch, verb in ends] if height > 1 else wholes
        _move(runtime, own[0], own[1], width)


@call("hipMemcpy", with_stream="hipMemcpyAsync hipMemcpyWithStream")
def copy(runtime: Runtime, to: int, source: int, size: int, kind: Unsigned) -> None:
    copy_rows(runtime, to, size, source, size, size, 1, kind)


@call("hipMemcpyHtoD hipMemcpyDtoH hipMemcpyDtoD", "hipMemcpyHtoDAsync hipMemcpyDtoHAsync hipMemcpyDtoDAsync")
def copy_with_device(runtime: Runtime, to: int, source: int, size: int) -> None:
    copy(runtime, to, source, size, _ON_DEVICE)


@call("hipMemcpyPeer", with_stream="hipMemcpyPeerAsync")
def copy_to_peer(runtime: Runtime, to: int, peer: Ordinal, source: int, device: Ordinal, size: int) -> None:
    copy(runtime, to, source, size, _ON_DEVICE)


def _variable(runtime: Runtime, symbol: int) -> Variable:
    if member := runtime.modules.variables.get(symbol):
        return member.module.variable(member.name, Status.InvalidSymbol)
    managed = (variable for module in runtime.modules.registered.values() for variable in module.managed.values())
    if not (found := next((variable for variable in managed if variable.address == symbol), None)):
        raise Refusal(Status.InvalidSymbol)
    return found


def _in_variable(runtime: Runtime, symbol: int, size: int, offset: int, verb: str) -> int:
    name, address, whole = _variable(runtime, symbol)
    if offset + size > whole:
        raise Fault(f"out-of-bounds {verb} of {size} bytes at offset {offset} of '{name}', which has {whole} bytes")
    return address + offset


@call("hipMemcpyToSymbol", with_stream="hipMemcpyToSymbolAsync")
def copy_to_symbol(runtime: Runtime, symbol: int, source: int, size: int, offset: int, kind: Unsigned) -> None:
    require(kind not in (_HOST_TO_HOST, _TO_HOST), Status.InvalidMemcpyDirection)
    copy(runtime, _in_variable(runtime, symbol, size, offset, "write"), source, size, kind)


@call("hipMemcpyFromSymbol", with_stream="hipMemcpyFromSymbolAsync")
def copy_from_symbol(runtime: Runtime, to: int, symbol: int, size: int, offset: int, kind: Unsigned) -> None:
    require(kind not in (_HOST_TO_HOST, _TO_DEVICE), Status.InvalidMemcpyDirection)
    copy(runtime, to, _in_variable(runtime, symbol, size, offset, "read"), size, kind)


@call("hipGetSymbolAddress hipGetSymbolSize")
def get_symbol(runtime: Runtime, out: Pointer, symbol: int) -> None:
    variable = _variable(runtime, symbol)
    runtime.client.put(out, "Q", variable.size if "Size" in runtime.call.name else variable.address)


def _fill(runtime: Runtime, to: int, pitch: int, value: int, bits: int, count: int, height: int) -> None:
    """`count` numbers in each row."""
    width = count * bits // 8
    if not width or not height:
        return
    require(to and width <= pitch)
    if isinstance(_end(runtime, to, (height - 1) * pitch + width, "write"), int) and not runtime.memory.holding(to):
        raise Failure(Status.InvalidValue, f"{runtime.call.name} writes at {to:#x}, which is in no allocation")
    number = np.array(value % (1 << bits), UNSIGNED[bits])
    for start in range(to, to + height * pitch, pitch):
        if isinstance(row := _end(runtime, start, width, "write"), Span):
            row.fill(number)
        else:
            runtime.client.write(row, number.tobytes() * count)


def _bits(runtime: Runtime) -> int:
    return next((bits for bits in (16, 32) if f"D{bits}" in runtime.call.name), 8)


_FILLS = "hipMemset hipMemsetD8 hipMemsetD16 hipMemsetD32"
_ROW_FILLS = "hipMemset2D hipMemsetD2D8 hipMemsetD2D16 hipMemsetD2D32"


@call(_FILLS, with_stream=f"{_FILLS} ".replace(" ", "Async "))
def fill(runtime: Runtime, to: int, value: Unsigned, count: int) -> None:
    _fill(runtime, to, 4 * count, value, _bits(runtime), count, 1)


@call(_ROW_FILLS, with_stream=f"{_ROW_FILLS} ".replace(" ", "Async "))
def fill_rows(runtime: Runtime, to: int, pitch: int, value: Unsigned, count: int, height: int) -> None:
    _fill(runtime, to, pitch, value, _bits(runtime), count, height)
