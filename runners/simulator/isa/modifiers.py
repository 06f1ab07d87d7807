"""What the encodings of a vector instruction do to its operands and its result: negation, selection, clamping."""

from functools import cache

import numpy as np

from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa.ieee import flush
from wavecc.runners.simulator.isa.machine import Source
from wavecc.runners.simulator.isa.operation import Formula, Rule
from wavecc.runners.simulator.values import U8, U16, U32, Array, Value, either, settle, unless_zero

# The bits of a source's modifier operand. Packed instructions use ABS to negate the high half, and the first source
# of an unpacked one uses SELECT_FOR_HIGH to send the result to the high half.
NEGATE, ABS, SELECT_HIGH, SELECT_FOR_HIGH, SIGN_EXTEND = 1, 2, 4, 8, 16

# SDWA's selectors, as the first bit and the type of the part.
_PARTS = [(0, U8), (8, U8), (16, U8), (24, U8), (0, U16), (16, U16), (0, U32)]
LOW_WORD, HIGH_WORD = 4, 5
PAD, EXTEND, PRESERVE = range(3)
_OUTPUT_FACTORS = [1.0, 2.0, 4.0, 0.5]


def part(read: Source, start: int, dtype: np.dtype) -> Source:
    return lambda cohort: read(cohort).field(start, dtype)


def signed(read: Source, bits: int, modifiers: int) -> Source:
    if not modifiers & (NEGATE | ABS):
        return read
    sign = 1 << bits - 1
    kept, flipped = sign - 1 if modifiers & ABS else 2 * sign - 1, sign if modifiers & NEGATE else 0

    def change(value: Value) -> Value:
        return Value(value.bits & kept ^ flipped, value.unknown, value.holes)

    return lambda cohort: change(read(cohort))


def _selected(selector: int) -> tuple[int, np.dtype]:
    if not 0 <= selector < len(_PARTS):
        raise Fault(f"malformed instruction: {selector} is not an SDWA selector")
    return _PARTS[selector]


def sub_word(read: Source, selector: int, modifiers: int) -> Source:
    start, dtype = _selected(selector)
    return lambda cohort: read(cohort).field(start, dtype).widen(U32, signed=bool(modifiers & SIGN_EXTEND))


def place_sub_word(value: Value, old: Value, selector: int, unused: int) -> Value:
    start, dtype = _selected(selector)
    wide = value.field(0, dtype).widen(U32, signed=unused == EXTEND)
    placed = Value(wide.bits << start, None if wide.unknown is None else wide.unknown << start, wide.holes)
    return insert(placed, old, (1 << 8 * dtype.itemsize) - 1 << start) if unused == PRESERVE else placed


def insert(new: Value, old: Value, field: int) -> Value:
    """The bits of `field` from `new`, which has no others, and the rest from `old`."""
    rest = ~field & 0xFFFF_FFFF
    new_shadow, old_shadow = new.shadow(), old.shadow()
    shadow = either(
        None if new_shadow is None else new_shadow & field, None if old_shadow is None else old_shadow & rest
    )
    return settle(new.bits | old.bits & rest, shadow)


def pack(low: Value, high: Value) -> Value:
    """Two 16-bit or two 32-bit values as one."""
    dtype, width = np.dtype(f"u{2 * low.bits.itemsize}"), 8 * low.bits.itemsize

    def both(first: Array | None, second: Array | None) -> Array | None:
        return either(
            None if first is None else first.astype(dtype), None if second is None else second.astype(dtype) << width
        )

    bits = low.bits.astype(dtype) | high.bits.astype(dtype) << width
    if low.holes is high.holes:
        unknown = both(low.unknown, high.unknown)
        return Value(bits, None if unknown is None else unless_zero(unknown), low.holes)
    return settle(bits, both(low.shadow(), high.shadow()))


@cache
def finished(operation: Formula, clamp: bool, output_modifier: int) -> Formula:
    """The operation followed by its output modifier and its clamp."""
    dtype, function = operation.result.dtype, operation.function
    if not (clamp or output_modifier) or dtype.kind == "b":
        return operation

    def scale_and_clamp(*operands: Array) -> Array:
        result = function(*operands).astype(dtype)
        if output_modifier:  # which also flushes subnormals, and makes -0 into +0
            result = flush(result * _OUTPUT_FACTORS[output_modifier & 3]) + 0
        return np.where(result > 0, np.minimum(result, 1), 0) if clamp else result

    def saturate(*operands: Array) -> Array:
        exact = function(*(x.astype(np.int64) if x.dtype.kind in "ui" else x for x in operands))
        return np.clip(exact.astype(np.int64), np.iinfo(dtype).min, np.iinfo(dtype).max)

    if dtype.kind == "f":
        return Formula(operation.types, scale_and_clamp, flag=operation.flag)
    if dtype.itemsize == 8:
        raise Fault("the simulator does not model the clamp of a 64-bit integer")
    if operation.flag is None:
        by_halves = operation.rule in (Rule.PACK, Rule.HALVES)
        return Formula(operation.types, saturate, operation.rule if by_halves else Rule.ALL)
    flag = operation.flag
    return Formula(operation.types, saturate, flag=lambda _, *operands: flag(function(*operands), *operands))
