"""The values and types of number, character and string literals."""

import re
from collections.abc import Sequence

from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.c import types
from wavecc.frontend.c.arithmetic import round_ratio
from wavecc.frontend.c.types import Floating, Integer

_LONGEST_NUMBER = 2000
_INTEGER = r"(?a)(0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9]\d*)([uU]?(?:ll|LL|[lL]?)|(?:ll|LL|[lL])[uU])"
_DECIMAL_FLOAT = r"(?a)(?=\.?\d)(?=\d*[.e])(\d*)\.?(\d*)(?:e([+-]?\d+))?(f16|f|l|)"
_HEX_FLOAT = r"(?a)0x(?=\.?[0-9a-f])([0-9a-f]*)\.?([0-9a-f]*)p([+-]?\d+)(f16|f|l|)"
_ESCAPE_OR_CHARACTER = r"(?s)\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))|([^\\]+)"

_FLOAT_SUFFIXES = {"f16": types.HALF, "f": types.FLOAT, "": types.DOUBLE, "l": types.LONG_DOUBLE}
_SIGNED_TYPES = (types.INT, types.LONG, types.LONG_LONG)
_ESCAPES = dict(zip("abefnrtv\\'\"?", b"\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))
_UNIT_TYPES = {"": types.CHAR, "u8": types.CHAR, "u": types.UNSIGNED_SHORT, "U": types.UNSIGNED, "L": types.INT}
_ENCODINGS = {1: "utf-8", 2: "utf-16-le", 4: "utf-32-le"}


def parse_number(spelling: str, at: Location) -> tuple[int | float, Integer | Floating]:
    if len(spelling) < 10 and spelling.isascii() and spelling.isdigit() and (spelling[0] != "0" or spelling == "0"):
        return int(spelling), types.INT
    if len(spelling) > _LONGEST_NUMBER:
        raise CompileError(f"the number is longer than the limit of {_LONGEST_NUMBER} characters", at)
    text = spelling.replace("'", "")
    if match := re.fullmatch(_INTEGER, text):
        return _parse_integer(match[1], match[2].lower(), at)
    is_hex = text[:2] in ("0x", "0X")
    if match := re.fullmatch(_HEX_FLOAT if is_hex else _DECIMAL_FLOAT, text.lower()):
        whole, fraction, exponent, suffix = match.groups()
        radix, base, digit_weight = (16, 2, 4) if is_hex else (10, 10, 1)
        # Beyond this bound every value is zero or infinite.
        scale = max(-10_000, min(10_000, int(exponent or 0) - digit_weight * len(fraction)))
        numerator, type = int(whole + fraction, radix) * base ** max(scale, 0), _FLOAT_SUFFIXES[suffix]
        return round_ratio(numerator, base ** max(-scale, 0), type) if numerator else 0.0, type
    raise CompileError(f"invalid number '{spelling}'", at)


def _parse_integer(digits: str, suffix: str, at: Location) -> tuple[int, Integer]:
    value = int(digits, 8) if digits.isdigit() and digits[0] == "0" else int(digits, 0)
    for signed in _SIGNED_TYPES[suffix.count("l") :]:
        unsigned = types.UNSIGNED_OF[signed]
        if "u" not in suffix and value <= signed.largest:
            return value, signed
        if ("u" in suffix or digits[0] == "0" or signed is types.LONG_LONG) and value <= unsigned.largest:
            return value, unsigned
    raise CompileError("the integer is too large for any integer type", at)


def _code_units(body: str, type: Integer, at: Location) -> list[int]:
    units = []
    for octal, hexadecimal, universal, escape, text in re.findall(_ESCAPE_OR_CHARACTER, body):
        if octal or hexadecimal:
            units.append(int(octal, 8) if octal else int(hexadecimal, 16))
            if units[-1] >> type.bits:
                raise CompileError("the escape sequence is out of range", at)
        elif escape:
            if escape not in _ESCAPES:
                raise CompileError(f"unknown escape sequence '\\{escape}'", at)
            units.append(_ESCAPES[escape])
        elif "\ufffd" in text:
            raise CompileError("the literal holds a byte that is not UTF-8; write it as an escape such as \\xe9", at)
        else:
            try:
                data = (text or chr(int(universal[1:], 16))).encode(_ENCODINGS[type.size])
            except (ValueError, OverflowError):
                raise CompileError("invalid universal character", at) from None
            units += [int.from_bytes(data[i : i + type.size], "little") for i in range(0, len(data), type.size)]
    return units


def parse_character(spelling: str, at: Location) -> tuple[int, Integer]:
    prefix, _, body = spelling[:-1].partition("'")
    type = types.UNSIGNED_CHAR if prefix == "u8" else _UNIT_TYPES[prefix]
    units = _code_units(body, type, at)
    if len(units) == 1:
        return type.wrap(units[0]), type if prefix else types.INT
    if prefix or not 1 < len(units) <= 4 or not body.isascii():
        raise CompileError(f"the character constant is {'too long' if units else 'empty'}", at)
    return types.INT.wrap(int.from_bytes(bytes(units), "big")), types.INT


def parse_string(spellings: Sequence[str], at: Location) -> tuple[list[int], Integer]:
    """The elements of adjacent string literals, with the final zero, and their type."""
    parts = [spelling[:-1].partition('"') for spelling in spellings]
    prefixes = {prefix for prefix, _, _ in parts if prefix}
    if len(prefixes) > 1:
        raise CompileError("string literals of different encodings cannot be joined", at)
    type = _UNIT_TYPES["".join(prefixes)]
    return [*(type.wrap(unit) for _, _, body in parts for unit in _code_units(body, type, at)), 0], type
