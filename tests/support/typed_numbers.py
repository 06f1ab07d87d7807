"""Integers and floats of any width, as the pseudocode has them: a type and some bits."""

import functools
import math

FORMATS = {("f", 16): (5, 10), ("f", 32): (8, 23), ("f", 64): (11, 52), ("bf", 16): (8, 7)}  # exponent, fraction


class Number:
    """`kind` is "i", "u" or "b" for integers, and "f" or "bf" for floats."""

    __slots__ = ("bits", "kind", "value", "width")

    def __init__(self, kind, width, bits):
        self.kind, self.width, self.bits = kind, width, bits
        if kind == "i":
            self.value = bits - (bits >> width - 1 << width)
        else:
            self.value = _decode(FORMATS[kind, width], bits) if kind in ("f", "bf") else bits

    def __repr__(self):
        return f"{self.value} ({self.bits:#x})"

    def like(self, value):
        """The value, wrapped or rounded to this number's type."""
        if format := FORMATS.get((self.kind, self.width)):
            return Number(self.kind, self.width, encode(format, value))
        return integer(self.kind, self.width, value)

    @property
    def exponent(self):
        exponent_bits, fraction_bits = FORMATS[self.kind, self.width]
        return self.bits >> fraction_bits & (1 << exponent_bits) - 1

    @property
    def quiet_bit(self):
        return 1 << FORMATS[self.kind, self.width][1] - 1

    @property
    def is_nan(self):
        return self.value != self.value

    @property
    def is_signalling(self):
        return self.is_nan and not self.bits & self.quiet_bit

    @property
    def is_subnormal(self):
        return isinstance(self.value, float) and self.value != 0 and self.exponent == 0


def integer(kind, width, value):
    return Number(kind, width, value & (1 << width) - 1)


def real(width, value):
    return Number("f", width, encode(FORMATS["f", width], value))


@functools.lru_cache(1 << 14)
def _decode(format, bits):
    exponent_bits, fraction_bits = format
    top, fraction = (1 << exponent_bits) - 1, bits & (1 << fraction_bits) - 1
    exponent = bits >> fraction_bits & top
    if exponent == top:
        size = math.nan if fraction else math.inf
    else:
        size = math.ldexp(fraction | bool(exponent) << fraction_bits, max(exponent, 1) - top // 2 - fraction_bits)
    return -size if bits >> exponent_bits + fraction_bits else size


def encode(format, value, toward_zero=False):
    """The bits of the nearest float, the even one on a tie. The value's denominator is a power of two."""
    exponent_bits, fraction_bits = format
    infinity = (1 << exponent_bits) - 1 << fraction_bits
    sign = (value < 0 if value else math.copysign(1, value) < 0) << exponent_bits + fraction_bits
    if value != value:
        return infinity | 1 << fraction_bits - 1
    if value in (0, math.inf, -math.inf):
        return sign | (infinity if value else 0)
    numerator, denominator = abs(value).as_integer_ratio()
    least = 2 - (1 << exponent_bits - 1)
    exponent = max(numerator.bit_length() - denominator.bit_length(), least)
    shift = fraction_bits - exponent
    unit = denominator << max(-shift, 0)
    units, rest = divmod(numerator << max(shift, 0), unit)
    if not toward_zero and 2 * rest + units % 2 > unit:
        units += 1
    return sign | min((exponent - least << fraction_bits) + units, infinity - bool(toward_zero))
