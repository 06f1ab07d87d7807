"""The formats of `printf`, which the C front end checks, the back end packs and the simulator fills in."""

import re
from typing import NamedTuple

_CONVERSION = re.compile(rb"(?s)%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|ll|[hljztL]|)(.?)")
MAX_FIELD = 1 << 16  # a width or a precision
INTEGERS, FLOATS = "diouxX", "fFeEgGaA"
_INTEGER_BITS = {"hh": 8, "h": 16, "": 32, **dict.fromkeys(("l", "ll", "j", "z", "t"), 64)}
_LENGTHS = {
    **dict.fromkeys(INTEGERS, tuple(_INTEGER_BITS)),
    **dict.fromkeys(FLOATS, ("", "l", "L")),
    **dict.fromkeys("csp", ("",)),
}


class Conversion(NamedTuple):
    text: str
    flags: str
    width: str  # digits, "*" or nothing
    precision: str | None
    length: str
    letter: str

    @property
    def bits(self) -> int:
        """Of an integer."""
        return _INTEGER_BITS[self.length]

    @property
    def arguments(self) -> str:
        """A letter for each argument that it takes, with `*` for a width or a precision."""
        return "*" * [self.width, self.precision].count("*") + self.letter


def field_size(size: int) -> int:
    """Raises ValueError for a width or a precision that is too large."""
    if abs(size) > MAX_FIELD:
        raise ValueError(f"a width or a precision is above the limit of {MAX_FIELD:,}")
    return size


def parse_format(text: bytes) -> list[bytes | Conversion]:
    """Raises ValueError for a conversion that device code lacks."""
    pieces: list[bytes | Conversion] = []
    end = 0
    for found in _CONVERSION.finditer(text):
        pieces.append(text[end : found.start()] + (b"%" if found[0] == b"%%" else b""))
        end = found.end()
        if found[0] != b"%%":
            whole, flags, width, length, letter = (found[n].decode("latin-1") for n in (0, 1, 2, 4, 5))
            if length not in _LENGTHS.get(letter, ()):
                problem = "is not supported" if letter else "lacks its letter; write '%%' for a percent sign"
                raise ValueError(f"the conversion {whole!r} {problem}")
            precision = None if found[3] is None else found[3].decode()
            pieces.append(Conversion(whole, flags, width, precision, length, letter))
    return [*pieces, text[end:]]


def arguments_of(text: bytes) -> list[tuple[str, Conversion]]:
    """For each argument that the format takes: its letter, and its conversion."""
    conversions = (piece for piece in parse_format(text) if isinstance(piece, Conversion))
    return [(letter, conversion) for conversion in conversions for letter in conversion.arguments]
