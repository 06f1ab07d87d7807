"""Fills in a format of `printf` as the C standard says, and as glibc does where that leaves a choice."""

import math
import struct
from collections import deque
from collections.abc import Iterator
from fractions import Fraction

from wavecc.common.formats import FLOATS, Conversion, field_size, parse_format


def unpack(message: bytes) -> tuple[bytes, list[bytes]]:
    """The format, and the arguments: 8 bytes for a number, and a string without its end. Errors are ValueErrors."""
    position = 0

    def take(is_string: bool) -> bytes:
        nonlocal position
        start, end = position, message.find(0, position) if is_string else position + 8
        if not 0 <= end <= len(message):
            raise ValueError("there are too few arguments for the format")
        position = end - end % 8 + 8 * is_string
        return message[start:end]

    format = take(True)
    conversions = (piece for piece in parse_format(format) if isinstance(piece, Conversion))
    return format, [take(letter == "s") for conversion in conversions for letter in conversion.arguments]


def fill_in(format: bytes, arguments: list[bytes]) -> bytes:
    rest = iter(arguments)
    return b"".join(piece if isinstance(piece, bytes) else _field(piece, rest) for piece in parse_format(format))


def check_strings(format: bytes, arguments: list[bytes]) -> None:
    """ROCm's host steps over a string by the length that it printed, and so may misread the arguments after it."""
    rest = deque(arguments)
    for piece in (piece for piece in parse_format(format) if isinstance(piece, Conversion)):
        own = [rest.popleft() for _ in piece.arguments]
        if piece.letter == "s" and rest and len(_field(piece, iter(own))) // 8 != len(own[-1]) // 8:
            advice = "put it last in its call, or give wavecc the source"
            raise ValueError(f"ROCm's runtime would garble the arguments after '{piece.text}'; {advice}")


def _size(text: str, arguments: Iterator[bytes]) -> int:
    return field_size(
        int.from_bytes(next(arguments)[:4], "little", signed=True) if text == "*" else int(text[:20] or 0)
    )


def _field(conversion: Conversion, arguments: Iterator[bytes]) -> bytes:
    flags, letter = conversion.flags, conversion.letter
    width = _size(conversion.width, arguments)
    given = -1 if conversion.precision is None else _size(conversion.precision, arguments)
    precision, value = None if given < 0 else given, next(arguments)
    if letter in "sc" or (letter == "p" and not any(value)):
        text = {"s": value[:precision], "c": value[:1], "p": b"(nil)"}[letter]
    else:
        if letter in FLOATS:
            prefix, digits, takes_zeros = _float(struct.unpack("<d", value)[0], letter.lower(), flags, precision)
        else:
            prefix, digits, takes_zeros = *_integer(value, conversion, precision), precision is None
        if takes_zeros and "0" in flags and "-" not in flags:
            digits = digits.rjust(width - len(prefix), "0")
        text = (prefix + digits).encode().upper() if letter.isupper() else (prefix + digits).encode()
    return text.ljust(abs(width)) if "-" in flags or width < 0 else text.rjust(width)


def _sign(is_negative: bool, flags: str) -> str:
    return "-" if is_negative else "+" if "+" in flags else " " if " " in flags else ""


def _integer(value: bytes, conversion: Conversion, precision: int | None) -> tuple[str, str]:
    """What stands before any zeros that fill the width, and what stands after them."""
    letter, flags = conversion.letter.lower(), conversion.flags
    number = int.from_bytes(value[: 8 if letter == "p" else conversion.bits // 8], "little", signed=letter in "di")
    digits = format(abs(number), {"o": "o", "x": "x", "p": "x"}.get(letter, "d")) if number else ""
    digits = digits.rjust(1 if precision is None else precision, "0")
    if letter == "o" and "#" in flags and not digits.startswith("0"):
        digits = f"0{digits}"
    has_base = letter == "p" or (letter == "x" and "#" in flags and number != 0)
    sign = _sign(number < 0, flags) if letter in "dip" else ""
    return sign + ("0x" if has_base else ""), digits


def _float(number: float, letter: str, flags: str, precision: int | None) -> tuple[str, str, bool]:
    """As for an integer, and whether zeros may fill the width."""
    sign, size = _sign(math.copysign(1, number) < 0, flags), abs(number)
    if not math.isfinite(number):
        return sign, str(size), False
    if letter != "a":
        return sign, f"%{'#' if '#' in flags else ''}.{6 if precision is None else precision}{letter}" % size, True
    exponent = max(math.frexp(size)[1] - 1, -1022) if size else 0
    places = 13 if precision is None else precision
    digits = format(round(Fraction(size) / Fraction(2) ** exponent * 16**places), f"0{places + 1}x")
    fraction = digits[1:].rstrip("0") if precision is None else digits[1:]
    return f"{sign}0x", f"{digits[0]}{'.' if fraction or '#' in flags else ''}{fraction}p{exponent:+}", True
