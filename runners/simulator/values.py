"""What a register holds in many waves at once, and which of its bits are undefined.

Every array has the shape [waves, lanes], except that an axis along which nothing varies has length 1: a scalar
register is [waves, 1] and a constant is [1, 1]. No array is ever changed in place, so registers share them freely.

The same code runs on the stand-ins of `native/tracing.py`, for which any question about the data has the answer no. So
where a yes is usual, and a no only saves work, the question is `may_be_set`.
"""

from functools import cache
from typing import Any, TypeAlias

import numpy as np

from wavecc.runners.buffers import Array as Array

U8, U16, U32, U64 = (np.dtype(f"u{size}") for size in (1, 2, 4, 8))
UNSIGNED = {8: U8, 16: U16, 32: U32, 64: U64}

# Row b has all ones in the places of b's set bits.
_BYTE_TO_WORDS = -(np.arange(256, dtype=U32)[:, None] >> np.arange(8, dtype=U32) & 1)


class Value:
    """Bits, with two records of what is undefined. Each is None where nothing is.

    `holes` is a lane mask of the lanes that are undefined as a whole. That is the usual case, and costs one word a
    wave. `unknown` has a set bit for each undefined bit, and serves scalar registers and partly defined lanes.
    """

    __slots__ = ("bits", "holes", "unknown")

    def __init__(self, bits: Array, unknown: Array | None = None, holes: Array | None = None) -> None:
        self.bits = bits
        self.unknown = unknown
        self.holes = holes

    def shadow(self) -> Array | None:
        """Both records as one set bit for each undefined bit."""
        if self.holes is None:
            return self.unknown
        return either(fill(spread(self.holes), self.bits.dtype), self.unknown)

    def undefined_lanes(self, wave: int) -> Array | None:
        """The lane mask of the lanes with any undefined bit."""
        return self.holes if self.unknown is None else either(ballot(self.unknown != 0, wave), self.holes)

    def field(self, start: int, dtype: np.dtype[Any]) -> "Value":
        """The narrower value that starts at this bit."""
        bits = (self.bits >> start if start else self.bits).astype(dtype)
        if self.unknown is None:
            return Value(bits, None, self.holes)
        return Value(bits, unless_zero((self.unknown >> start).astype(dtype)), self.holes)

    def widen(self, dtype: np.dtype[Any], signed: bool = False) -> "Value":
        def extend(array: Array) -> Array:
            return (array.view(f"i{array.itemsize}") if signed else array).astype(dtype, copy=False)

        return Value(extend(self.bits), None if self.unknown is None else extend(self.unknown), self.holes)

    def take(self, rows: Array) -> "Value":
        """The same register in some of the waves."""
        if self.unknown is None and self.holes is None:
            return self if len(self.bits) == 1 else Value(self.bits.take(rows, axis=0))
        unknown, holes = (a if a is None else unless_zero(_take(a, rows)) for a in (self.unknown, self.holes))
        return self if self is UNDEFINED else Value(_take(self.bits, rows), unknown, holes)


class Half:
    """One register of a pair that was written as 64 bits. It is cut out only if something reads it alone."""

    __slots__ = ("_value", "start", "whole")

    def __init__(self, whole: Value, start: int) -> None:
        self.whole = whole
        self.start = start
        self._value: Value | None = None

    def value(self) -> Value:
        if self._value is None:
            self._value = self.whole.field(self.start, U32)
        return self._value


Word: TypeAlias = Value | Half


class Lanes:
    """A lane mask for each wave, such as EXEC, with the other forms of it that instructions ask for."""

    __slots__ = ("_flags", "_words", "full", "idle", "mask")

    def __init__(self, mask: Array) -> None:
        self.mask = mask
        self.idle = ~mask
        self.full = not may_be_set(self.idle)
        self._flags: Array | None = None
        self._words: Array | None = None

    @property
    def flags(self) -> Array:
        if self._flags is None:
            self._flags = spread(self.mask)
        return self._flags

    @property
    def words(self) -> Array:
        if self._words is None:
            self._words = spread_words(self.mask)
        return self._words


def constant(number: int, bits: int = 32) -> Value:
    return Value(np.array([[number & ((1 << bits) - 1)]], UNSIGNED[bits]))


ZERO = constant(0)
UNDEFINED = Value(ZERO.bits, ~ZERO.bits)


@cache
def all_lanes(wave: int) -> Lanes:
    return Lanes(constant(-1, wave).bits)


@cache
def lane_numbers(wave: int) -> Array:
    return np.arange(wave, dtype=U32)[None, :]


def _take(array: Array, rows: Array) -> Array:
    return array if len(array) == 1 else array.take(rows, axis=0)


def may_be_set(array: Array) -> bool:
    return type(array) is not np.ndarray or bool(np.count_nonzero(array))


def unless_zero(array: Array) -> Array | None:
    return array if may_be_set(array) else None


def either(first: Array | None, second: Array | None) -> Array | None:
    if first is None or first is second:
        return second
    return first if second is None else first | second


def fill(flags: Array, dtype: np.dtype[Any]) -> Array:
    """All ones where a flag is set."""
    return flags if dtype.kind == "b" else -flags.astype(dtype)


def expand(array: Array, waves: int, lanes: int) -> Array:
    """The array with both axes at full length."""
    if array.shape == (waves, lanes):
        return array
    if len(array) == waves:
        return array.repeat(lanes, axis=1)
    full = np.empty((waves, lanes), array.dtype)
    full[...] = array
    return full


def spread(mask: Array) -> Array:
    """From a lane mask to a flag for each lane."""
    return np.unpackbits(mask.ravel().view(U8), bitorder="little").view(bool).reshape(len(mask), -1)


def spread_words(mask: Array) -> Array:
    """From a lane mask to a word of all ones or zeros for each lane."""
    if type(mask) is not np.ndarray:
        return fill(spread(mask), U32)
    return _BYTE_TO_WORDS.take(mask.ravel().view(U8), axis=0).reshape(len(mask), -1)


def ballot(flags: Array, wave: int) -> Array:
    """From a flag for each lane to a lane mask."""
    if flags.shape[1] == 1:
        return fill(flags, UNSIGNED[wave])
    return np.packbits(flags, bitorder="little").view(UNSIGNED[wave]).reshape(-1, 1)


def trailing_zeros(bits: Array) -> Array:
    """The width of the type, for 0."""
    below = bits - 1
    below &= ~bits
    return np.bitwise_count(below)


def settle(bits: Array, shadow: Array | None) -> Value:
    """The value with these undefined bits, in the cheapest form."""
    if shadow is None or not may_be_set(shadow):
        return Value(bits)
    if shadow.shape[1] > 1:
        touched = shadow != 0
        if not may_be_set(shadow ^ fill(touched, shadow.dtype)):
            return Value(bits, None, ballot(touched, shadow.shape[1]))
    return Value(bits, shadow)


def with_holes(value: Value, wave: int) -> Value:
    """The vector with a hole in each lane that is undefined as a whole, and no other record of those lanes."""
    if value.unknown is None:
        return value
    holes = either(ballot(~value.unknown == 0, wave), value.holes)
    assert holes is not None
    return Value(value.bits, unless_zero(value.unknown & ~spread_words(holes)), holes)


def plain(word: Word) -> Value:
    return word.value() if isinstance(word, Half) else word


def join(low: Word, high: Word, active: Lanes) -> Value:
    """Two registers as one 64-bit value, for the use of the active lanes."""
    if isinstance(low, Half) and isinstance(high, Half) and low.whole is high.whole and low.start < high.start:
        return low.whole
    low, high = plain(low), plain(high)
    bits = _wide(low.bits, high.bits)
    holes = either(low.holes, high.holes)
    if low.holes is not high.holes and holes is not None and np.count_nonzero(holes & active.mask):
        return settle(bits, _wide(low.shadow(), high.shadow()))
    if low.unknown is None and high.unknown is None:
        return Value(bits, None, holes)
    return Value(bits, _wide(low.unknown, high.unknown), holes)


def _wide(low: Array | None, high: Array | None) -> Array:
    wide = (ZERO.bits if low is None else low).astype(U64)
    return wide if high is None or (high.size == 1 and not may_be_set(high)) else wide | high.astype(U64) << 32


def only(value: Value, lanes: Lanes) -> Value:
    """The value in these lanes, and undefined in the others."""
    return value if lanes.full else Value(value.bits, value.unknown, either(value.holes, lanes.idle))


def zero_outside(value: Value, lanes: Lanes) -> Value:
    """The value in these lanes, and 0 in the others."""
    if lanes.full:
        return value
    kept = lanes.words if value.bits.dtype == U32 else fill(lanes.flags, value.bits.dtype)
    unknown = None if value.unknown is None else unless_zero(value.unknown & kept)
    holes = None if value.holes is None else unless_zero(value.holes & lanes.mask)
    return Value(value.bits & kept, unknown, holes)


def blend(new: Value, old: Value, lanes: Lanes) -> Value:
    """A 32-bit value: `new` in these lanes, and `old` in the others."""
    if lanes.full or new is old:
        return new
    if old is UNDEFINED:
        return only(new, lanes)
    if new is UNDEFINED:
        return Value(old.bits, old.unknown, either(old.holes, lanes.mask))
    bits = old.bits ^ ((old.bits ^ new.bits) & lanes.words)
    holes = unknown = None
    if new.holes is not None or old.holes is not None:
        holes = _choose(new.holes, old.holes, lanes.mask)
    if new.unknown is not None or old.unknown is not None:
        unknown = _choose(new.unknown, old.unknown, lanes.words)
    return Value(bits, unknown, holes)


def blend_wide(new: Value, old: Value, lanes: Lanes) -> Value:
    """As `blend`, for 32 or 64 bits."""
    if lanes.full or new.bits.dtype == U32:
        return blend(new, old, lanes)
    low, high = (blend(new.field(start, U32), old.field(start, U32), lanes) for start in (0, 32))
    return join(low, high, all_lanes(8 * lanes.mask.itemsize))


def select_waves(chosen: Array, new: Value, old: Value) -> Value:
    """`new` in the waves whose flag is set, and `old` in the others."""
    if chosen.all():
        return new
    words = fill(chosen, U32)
    return settle(np.where(chosen, new.bits, old.bits), _choose(new.shadow(), old.shadow(), words))


def _choose(new: Array | None, old: Array | None, chosen: Array) -> Array | None:
    merged = either(None if new is None else new & chosen, None if old is None else old & ~chosen)
    return None if merged is None else unless_zero(merged)


class Route:
    """For each lane, the lane that it reads. `sources` has the shape [waves or 1, lanes]."""

    def __init__(self, sources: Array) -> None:
        self.sources = sources
        waves, self._wave = sources.shape
        self._flat = None if waves == 1 else (sources | _row_starts(sources.size, self._wave)).astype(np.intp)

    def _move(self, array: Array) -> Array:
        if array.shape[1] == 1:
            return array
        if self._flat is None:
            return array.take(self.sources[0], axis=1)
        return array.take(self.sources) if len(array) == 1 else array.take(self._flat)

    def carry(self, value: Value) -> Value:
        unknown = None if value.unknown is None else self._move(value.unknown)
        holes = None if value.holes is None else ballot(self._move(spread(value.holes)), self._wave)
        return Value(self._move(value.bits), unknown, holes)


def shuffle(value: Value, sources: Array) -> Value:
    return Route(sources).carry(value)


def _row_starts(size: int, wave: int) -> Array:
    """For each lane, the place of its wave's first lane in a flattened array."""
    return _all_row_starts(1 << (size - 1).bit_length(), wave)[:size].reshape(-1, wave)


@cache
def _all_row_starts(size: int, wave: int) -> Array:
    return np.arange(size, dtype=U32) & ~np.uint32(wave - 1)
