"""What a masked reduction means, for many waves at once, and which results are right.

Nothing here comes from an expansion: of an operation it takes the name, and of a type the width and the kind.
Values and masks are uint64 arrays [waves, lanes] of bits, and EXEC is a uint64 array [waves].
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wavecc.common.operations import Reduction, Scalar, Strategy

Array: TypeAlias = NDArray[Any]

ONE = np.uint64(1)
NO_GROUP = 64  # the leader of a lane that is inactive, or whose effective mask is empty


def low_bits(count: int) -> np.uint64:
    return np.uint64((1 << count) - 1)


def lane_flags(masks: Array, lanes: int) -> Array:
    """From masks [waves] to bool [waves, lanes]."""
    return masks[:, None] >> np.arange(lanes, dtype=np.uint64) & ONE == ONE


def lane_masks(flags: Array) -> Array:
    """From bool [waves, lanes] to masks [waves]."""
    return np.bitwise_or.reduce(flags.astype(np.uint64) << np.arange(flags.shape[1], dtype=np.uint64), axis=1)


def to_numbers(bits: Array, scalar: Scalar, signed: bool = False) -> Array:
    if scalar.is_float:
        return bits.astype(f"u{scalar.bits // 8}").view(scalar.dtype)
    spare = 64 - scalar.bits
    return (bits << spare).view(np.int64) >> spare if signed else bits & low_bits(scalar.bits)


def to_bits(numbers: Any, scalar: Scalar) -> Array:
    if scalar.is_float:
        return np.asarray(numbers, scalar.dtype).view(f"u{scalar.bits // 8}").astype(np.uint64)
    return np.asarray(numbers).astype(np.uint64) & low_bits(scalar.bits)


# Groups


def effective_masks(masks: Array, exec: Array, mask_bits: int) -> Array:
    """`mask & EXEC` in the active lanes, and 0 in the others. A 32-bit mask stands for both halves of the wave."""
    if mask_bits == 32:
        masks = masks & low_bits(32) | masks << 32
    return (masks & exec[:, None]) * lane_flags(exec, masks.shape[1])


def leaders_of(effective: Array) -> Array:
    """The lowest set bit of each effective mask. Lanes with the same leader form a group."""
    return np.bitwise_count(~effective & effective - ONE).astype(np.intp)


def over_groups(combine: np.ufunc, array: Array, leaders: Array, initial: Any) -> Array:
    """For each lane, its group's elements of `array` combined."""
    places = leaders + np.arange(len(leaders))[:, None] * (NO_GROUP + 1)
    totals = np.full(len(leaders) * (NO_GROUP + 1), initial, array.dtype)
    combine.at(totals, places.ravel(), np.broadcast_to(array, leaders.shape).ravel())
    return totals[places]


def members_of(leaders: Array) -> Array:
    """For each lane, the mask of the lanes that have the same leader."""
    return over_groups(np.bitwise_or, ONE << np.arange(leaders.shape[1], dtype=np.uint64), leaders, 0)


def meets_contract(effective: Array, exec: Array, strategy: Strategy) -> Array:
    """bool [waves]."""
    sound = effective != 0 if strategy == Strategy.LOOP else effective == members_of(leaders_of(effective))
    return (sound | ~lane_flags(exec, effective.shape[1])).all(axis=1)


# Results


def _is_less(a: Array, b: Array) -> Array:
    """With -0 below +0."""
    return (a < b) | ((a == b) & np.signbit(a) & ~np.signbit(b))


def _extreme(is_minimum: bool, skips_nan: bool) -> Callable[[Array, Array], Array]:
    def combine(total: Array, value: Array) -> Array:
        better = _is_less(value, total) if is_minimum else _is_less(total, value)
        return np.where(better | np.isnan(total if skips_nan else value), value, total)

    return combine


class _Meaning(NamedTuple):
    start: Callable[[int], float]  # from the width in bits
    combine: Callable[[Array, Array], Array]
    signed: bool = False


_MEANINGS = {
    "add": _Meaning(lambda bits: 0, np.add),
    "sub": _Meaning(lambda bits: 0, np.subtract),
    "mul": _Meaning(lambda bits: 1, np.multiply),
    "and": _Meaning(lambda bits: 2**bits - 1, np.bitwise_and),
    "or": _Meaning(lambda bits: 0, np.bitwise_or),
    "xor": _Meaning(lambda bits: 0, np.bitwise_xor),
    "smin": _Meaning(lambda bits: 2 ** (bits - 1) - 1, np.minimum, signed=True),
    "smax": _Meaning(lambda bits: -(2 ** (bits - 1)), np.maximum, signed=True),
    "umin": _Meaning(lambda bits: 2**bits - 1, np.minimum),
    "umax": _Meaning(lambda bits: 0, np.maximum),
    "fadd": _Meaning(lambda bits: -0.0, np.add),
    "fsub": _Meaning(lambda bits: 0.0, np.subtract),
    "fmul": _Meaning(lambda bits: 1.0, np.multiply),
    "fmin": _Meaning(lambda bits: np.nan, _extreme(is_minimum=True, skips_nan=True)),
    "fmax": _Meaning(lambda bits: np.nan, _extreme(is_minimum=False, skips_nan=True)),
    "fminimum": _Meaning(lambda bits: np.inf, _extreme(is_minimum=True, skips_nan=False)),
    "fmaximum": _Meaning(lambda bits: -np.inf, _extreme(is_minimum=False, skips_nan=False)),
    "fminimumnum": _Meaning(lambda bits: np.nan, _extreme(is_minimum=True, skips_nan=True)),
    "fmaximumnum": _Meaning(lambda bits: np.nan, _extreme(is_minimum=False, skips_nan=True)),
}


def start_of(reduction: Reduction) -> np.uint64:
    """The bits of the value that changes no total."""
    scalar = reduction.scalar
    return np.uint64(to_bits(_MEANINGS[reduction.operation.name].start(scalar.bits), scalar))


@np.errstate(all="ignore")
def reduce(reduction: Reduction, values: Array, leaders: Array) -> Array:
    """Each group's values combined in ascending lane order, in each of its lanes. A lane in no group gets 0."""
    scalar, meaning = reduction.scalar, _MEANINGS[reduction.operation.name]
    numbers, waves = to_numbers(values, scalar, meaning.signed), np.arange(len(values))
    totals = np.full((len(values), NO_GROUP + 1), meaning.start(scalar.bits), numbers.dtype)
    for leader, value in zip(leaders.T, numbers.T, strict=True):
        totals[waves, leader] = meaning.combine(totals[waves, leader], value)
    return to_bits(np.take_along_axis(totals, leaders, axis=1), scalar) * (leaders != NO_GROUP)


# Judging


@np.errstate(all="ignore")
def wrong_lanes(reduction: Reduction, strategy: Strategy, values: Array, leaders: Array, got: Array) -> Array:
    """bool [waves, lanes]: the lanes whose result the operation does not allow."""
    expected = reduce(reduction, values, leaders)
    right = got == expected
    if reduction.scalar.is_float:
        name = reduction.operation.name
        value, wanted, result = (to_numbers(bits, reduction.scalar) for bits in (values, expected, got))
        right |= np.isnan(wanted) & np.isnan(result)
        if name in ("fmin", "fmax"):  # either zero, if the group holds both
            zeros = [over_groups(np.logical_or, (value == 0) & (np.signbit(value) == s), leaders, 0) for s in (0, 1)]
            right |= (wanted == 0) & (result == 0) & zeros[0] & zeros[1]
        elif name in _OTHER_ORDERS and strategy != Strategy.LOOP and not right[leaders != NO_GROUP].all():
            right |= _OTHER_ORDERS[name](value, leaders, wanted, result)
        right &= got == over_groups(np.maximum, got * right, leaders, 0)  # a group's lanes agree in every bit
    return ~right & (leaders != NO_GROUP)


class _Magnitudes(NamedTuple):
    """Finite, nonzero floats as `odd * 2**exponent`."""

    present: Array
    size: Array  # float64; 0 where not present
    odd: Array
    exponent: Array


def _magnitudes(value: Array) -> _Magnitudes:
    present = np.isfinite(value) & (value != 0)
    size = np.where(present, np.abs(value), 0).astype(np.float64)
    fraction, exponent = np.frexp(np.where(present, size, 1))
    significand = np.ldexp(fraction, 53).astype(np.uint64)
    zeros = leaders_of(significand)
    return _Magnitudes(present, size, significand >> zeros.astype(np.uint64), exponent - 53 + zeros)


def _is_near(result: Array, wanted: Array, roundings: Array, scale: Array) -> Array:
    """Each rounding, in either order, errs by at most half an epsilon of `scale`. The factor covers the rest."""
    bound = 1.125 * roundings * float(np.finfo(wanted.dtype).eps) * scale
    return np.abs(result.astype(np.float64) - wanted) <= bound + np.finfo(np.float64).smallest_subnormal


def _certain_nan(value: Array, leaders: Array, first: Array, second: Array) -> Array:
    """Whether the group has a NaN, or both of two values that make one."""
    nan, first, second = (over_groups(np.logical_or, flags, leaders, 0) for flags in (np.isnan(value), first, second))
    return nan | first & second


def _sum_in_another_order(value: Array, leaders: Array, wanted: Array, result: Array) -> Array:
    """False wherever every order gives the same sum."""
    limits, terms = np.finfo(value.dtype), _magnitudes(value)
    count = over_groups(np.add, terms.present.astype(np.intp), leaders, 0)
    total = over_groups(np.add, terms.size, leaders, 0)
    # Every partial sum is a multiple of 2**unit, so it is exact while that multiple fits the significand.
    unit = over_groups(np.minimum, np.where(terms.present, terms.exponent, 2000), leaders, 2000)
    may_round = (count > 2) & (np.ldexp(total, -unit) >= 2.0 ** (limits.nmant + 1))
    may_overflow = (count > 1) & (total > float(limits.max) / 2)
    has_infinity = over_groups(np.logical_or, np.isinf(value), leaders, 0)
    near = (may_round & _is_near(result, wanted, count - 1, total)) | (may_overflow & (count > 2))
    possible = np.where(has_infinity, may_overflow & ~np.isfinite(result), near)
    return possible & ~_certain_nan(value, leaders, value == np.inf, value == -np.inf)


def _product_in_another_order(value: Array, leaders: Array, wanted: Array, result: Array) -> Array:
    """False wherever every order gives the same product."""
    limits, factors = np.finfo(value.dtype), _magnitudes(value)
    logarithm = np.log2(np.where(factors.present, factors.size, 1))
    count = over_groups(np.add, (np.abs(value) != 1).astype(np.intp), leaders, 0)
    highest, lowest = (over_groups(np.add, bound(logarithm, 0), leaders, 0) for bound in (np.maximum, np.minimum))
    may_leave_range = (highest > limits.maxexp - 1) | (lowest < limits.minexp + 1)
    may_round = over_groups(np.add, np.log2(factors.odd), leaders, 0) > limits.nmant + 0.99
    near = may_round & np.isfinite(wanted) & (wanted != 0) & _is_near(result, wanted, count - 1, np.abs(wanted))
    is_negative = over_groups(np.logical_xor, np.signbit(value), leaders, 0)
    possible = np.where(may_leave_range, np.isnan(result) | (np.signbit(result) == is_negative), near)
    return (count > 2) & possible & ~_certain_nan(value, leaders, value == 0, np.isinf(value))


_OTHER_ORDERS = {"fadd": _sum_in_another_order, "fsub": _sum_in_another_order, "fmul": _product_in_another_order}
