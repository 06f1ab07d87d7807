"""The host's side of ROCm's hostcall, through which `printf` and `assert` send their messages.

Each wave sees a buffer of its own at the one address. So none waits for another's packet, and printing orders nothing.
"""

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from wavecc.backend.printf.hostcall import BEGINS, COUNT_SHIFT, ENDS
from wavecc.common.diagnostics import Location
from wavecc.runners.simulator import formatting, layout
from wavecc.runners.simulator.faults import Culprit, Fault, Undefined
from wavecc.runners.simulator.values import U8, Array

MAX_OUTPUT_BYTES = 64 << 20
_PRINTF_SERVICE = 2
_ID_SHIFT = 8
# A buffer's words: six of its own, a signal's four with its mailbox, and its one packet's header and payload.
_READY, _SIGNAL, _MAILBOX, _HEADER, _PAYLOAD = 4, 8, 12, 13, 16
_ACTIVE, _SERVICE = _HEADER + 1, _HEADER + 2  # beside the service is the flag that the wave waits on
_PAYLOAD_WORDS = 64 * 8
BUFFER_BYTES = 8 * (_PAYLOAD + _PAYLOAD_WORDS)
# The offsets at which ROCm's second protocol reads its number of packets, and claims one. The first touches neither.
OTHER_PROTOCOL = (8 * 6, 8 * _SIGNAL)
_ASSERTION = re.compile(r"(?s)(.*?):(\d{1,9}): (.*): Device-side assertion `(.*)' failed\.\n")

Thread = tuple[int, int]  # the wave's number, and the lane


def new_buffer() -> Array:
    """Its packet has the index 1, since a stack with 0 on top is empty."""
    start = layout.HOSTCALL
    headers, payloads = start + 8 * (_HEADER - 3), start + 8 * (_PAYLOAD - _PAYLOAD_WORDS)
    words = [headers, payloads, start + 8 * _SIGNAL, 1, 0, 1, 0, 0, 1, 0, start + 8 * _MAILBOX, 1]
    return np.frombuffer(struct.pack(f"<{len(words)}Q", *words).ljust(BUFFER_BYTES, b"\0"), U8)


class Host:
    def __init__(self) -> None:
        self._messages: dict[Thread, bytearray] = {}  # that have begun
        self._written: dict[Thread, bytearray] = defaultdict(bytearray)
        self._complaints: dict[Thread, str] = {}  # what went to standard error
        self._bytes = 0
        self.calls = Counter[int]()  # of each wave

    @property
    def output(self) -> bytes:
        return b"".join(self._written[thread] for thread in sorted(self._written))

    def serve(
        self, wave: int, buffer: Array, undefined: Array | None, name: Culprit, use: Callable[[Undefined], None]
    ) -> None:
        """Answers the packet of a wave that has rung. The arrays are the words of its buffer, and their shadows."""
        if not buffer[_READY] or not buffer[_SIGNAL + 1]:
            return
        if (service := int(buffer[_SERVICE]) % (1 << 32)) != _PRINTF_SERVICE:
            raise Fault(
                f"{name} asks the host for service {service}, and the simulator offers only printf", culprit=name
            )
        self.calls[wave] += 1
        active = int(buffer[_ACTIVE])
        for lane in (lane for lane in range(64) if active >> lane & 1):
            start = _PAYLOAD + 8 * lane
            descriptor = int(buffer[start])
            end = start + 1 + (descriptor >> COUNT_SHIFT & 7)
            culprit = name._replace(lanes=1 << lane)
            if undefined is not None and undefined[start:end].any():
                use(Undefined(f"printf fails in {culprit}: an undefined value is printed", culprit=culprit))
            try:
                buffer[start] = self._receive((wave, lane), descriptor, buffer[start + 1 : end].tobytes())
            except ValueError as error:
                raise Fault(f"printf fails in {culprit}: {error}", culprit=culprit) from None
        buffer[[_READY, _SIGNAL + 1, _SERVICE]] = 0

    def _receive(self, thread: Thread, descriptor: int, words: bytes) -> int:
        if descriptor & BEGINS:
            self._messages[thread] = bytearray()
        elif thread not in self._messages or descriptor >> _ID_SHIFT != thread[1] + 1:
            raise ValueError("its message has not begun")
        self._messages[thread] += words
        if not descriptor & ENDS:
            return descriptor & 0xFF & ~BEGINS | thread[1] + 1 << _ID_SHIFT
        message = bytes(self._messages.pop(thread))
        format, arguments = formatting.unpack(message[8:])
        formatting.check_strings(format, arguments)
        text = formatting.fill_in(format, arguments)
        self._bytes += len(text)
        if self._bytes > MAX_OUTPUT_BYTES:
            raise ValueError(f"the output is above the limit of {MAX_OUTPUT_BYTES >> 20} MiB")
        if message[0] & 1:
            self._complaints[thread] = text.decode(errors="replace")
        else:
            self._written[thread] += text
        return len(text)

    def failed_assertion(self, wave: int, lanes: list[int]) -> tuple[list[int], str, Location] | None:
        """Of the lanes that trap: those that failed the first one's assertion, its text, and its place."""
        texts = [self._complaints.get((wave, lane), "") for lane in lanes]
        if not (found := next(filter(None, map(_ASSERTION.fullmatch, texts)), None)):
            return None
        failing = [lane for lane, text in zip(lanes, texts, strict=True) if text == found[0]]
        return failing, found[4], Location(found[1], int(found[2]))
