"""The program's process, as `forward.c` lets wavecc see it: its calls, its memory and its C library."""

import select
import socket
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from wavecc.backend.objects.window import Window
from wavecc.runners.hip.library import NAMES
from wavecc.runners.simulator.faults import Fault

_CALL, _REQUEST, _ORDER = struct.Struct("=18Q"), struct.Struct("=22Q"), struct.Struct("=19Q")
_READ, _READ_POINTED, _WRITE, _RUN, _FINISH = range(5)
_PAGE, _LONGEST_STRING, _ORDERS_AT_ONCE = 4096, 1 << 20, 64
_WORD = (1 << 64) - 1


class Ended(BaseException):
    """The process has gone."""


class Call(NamedTuple):
    name: str
    caller: int  # the return address
    words: tuple[int, ...]


class Handover(NamedTuple):
    """A function of the program's that runs in place of a call's end, once other threads may call again."""

    address: int
    words: tuple[int, ...]
    has_result: bool = False


class Client:
    """A bad address is a `Fault`."""

    def __init__(self, connection: socket.socket, pid: int) -> None:
        self._connection, self._stream, self.pid = connection, connection.makefile("rwb"), pid
        self._dlsym, self._scratch, size = struct.unpack("=3Q", self._receive(24))
        self._free = range(self._scratch + 2 * _PAGE, self._scratch + size)  # after an argument's page and output's
        self._kept: dict[str, int] = {}
        self._symbols: dict[str, int] = {}
        self._registered = 0
        self.thread = 0  # that makes the call
        self.unwritten = 0  # if a write to this address has failed, the call comes again, to get another result

    def calls(self) -> Iterator[tuple[list[Call], Call]]:
        """Each call, after the registrations since the last. Each must be answered by `finish`."""
        while True:
            *fields, self.thread, registrations, count, self.unwritten = _REQUEST.unpack(self._receive(_REQUEST.size))
            start, self._registered = self._registered, count
            new = self.read(registrations + start * _CALL.size, (count - start) * _CALL.size) if count > start else b""
            yield list(map(_call, _CALL.iter_unpack(new))), _call(fields)

    def finish(self, result: int | Handover) -> None:
        if isinstance(result, Handover):
            self._send(_order(_FINISH, result.address, result.has_result, result.words))
        else:
            self._send(_order(_FINISH, 0, result & _WORD))

    def check_alive(self) -> None:
        """During a call the process sends nothing, so anything to read is the end."""
        poller = select.poll()
        poller.register(self._connection, select.POLLIN)
        if poller.poll(0):
            raise Ended

    def read(self, address: int, size: int) -> bytes:
        self.read_into(address, data := bytearray(size))
        return bytes(data)

    def read_into(self, address: int, buffer: Any) -> None:
        self._send(_order(_READ, address, len(buffer)))
        if not self._receive_checked(buffer):
            raise Fault(f"out-of-bounds read of {len(buffer)} bytes at {address:#x}, where the host may not read")

    def read_pointed(self, pointers: int, buffers: list[Any]) -> None:
        """Fills each buffer from where the next of an array of pointers points."""
        for start in range(0, len(buffers), _ORDERS_AT_ONCE):  # since waking the other process costs most
            some = list(enumerate(buffers[start : start + _ORDERS_AT_ONCE], start))
            self._send(b"".join(_order(_READ_POINTED, pointers + 8 * n, len(buffer)) for n, buffer in some))
            if bad := [n for n, buffer in some if not self._receive_checked(buffer)]:
                raise Fault(f"out-of-bounds read of argument {bad[0] + 1}, where the host may not read")

    def write(self, address: int, data: Any) -> None:
        self._send(_order(_WRITE, address, len(data)))
        self._send(data)

    def get(self, address: int, format: str) -> tuple[Any, ...]:
        """By a format of `struct`."""
        return struct.unpack(format, self.read(address, struct.calcsize(format)))

    def put(self, address: int, format: str, *values: Any) -> None:
        """A null pointer is skipped."""
        if address:
            self.write(address, struct.pack(format, *values))

    def string(self, address: int) -> str:
        return self.read(address, self.libc("strnlen", address, _LONGEST_STRING)).decode(errors="surrogateescape")

    def window(self, address: int) -> Window:
        """All memory from there on."""
        return Window(self.read, 1 << 62, address)

    def keep(self, text: str) -> int:
        """The address of a copy that lasts, or 0 once there is no more room."""
        data = text.encode(errors="surrogateescape") + b"\0"
        if text not in self._kept and len(data) <= len(self._free):
            self.write(self._free.start, data)
            self._kept[text], self._free = self._free.start, self._free[len(data) :]
        return self._kept.get(text, 0)

    def symbol(self, name: str, library: int = 0) -> int:
        """As `dlsym`."""
        return self._run(self._dlsym, library, name)

    def libc(self, name: str, *arguments: int | str) -> int:
        """Calls a function of the C library. One argument may be a string."""
        if name not in self._symbols:
            self._symbols[name] = self.symbol(name)
        return self._run(self._symbols[name], *arguments)

    def print(self, data: bytes) -> None:
        """Through the program's own `stdout`, so that it comes in order with what the host prints."""
        (stream,) = self.get(self.symbol("stdout"), "Q")
        for start in range(0, len(data), _PAGE):
            self.write(self._scratch + _PAGE, piece := data[start : start + _PAGE])
            self.libc("fwrite", self._scratch + _PAGE, 1, len(piece), stream)
        self.libc("fflush", stream)

    def _run(self, address: int, *arguments: int | str) -> int:
        for text in (argument for argument in arguments if isinstance(argument, str)):
            self.write(self._scratch, text.encode(errors="surrogateescape")[: _PAGE - 1] + b"\0")
        self._send(
            _order(_RUN, address, 0, tuple(self._scratch if isinstance(a, str) else a & _WORD for a in arguments))
        )
        return int.from_bytes(self._receive(8), "little")

    def _receive_checked(self, buffer: Any) -> bool:
        self._receive_into(buffer)
        return any(self._receive(8))

    def _send(self, data: Any) -> None:
        """It goes out once an answer is awaited."""
        try:
            self._stream.write(data)
        except ConnectionError:
            raise Ended from None

    def _receive(self, size: int) -> bytearray:
        self._receive_into(data := bytearray(size))
        return data

    def _receive_into(self, buffer: Any) -> None:
        try:
            self._stream.flush()
            is_whole = not len(buffer) or self._stream.readinto(buffer) == len(buffer)
        except ConnectionError:
            is_whole = False
        if not is_whole:
            raise Ended


def _call(fields: Any) -> Call:
    return Call(NAMES[fields[0]], fields[1], tuple(fields[2:]))


def _order(kind: int, address: int, size: int, words: tuple[int, ...] = ()) -> bytes:
    return _ORDER.pack(kind, address & _WORD, size, *words, *[0] * (16 - len(words)))
