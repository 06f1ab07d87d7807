"""What a masked reduction or scan means, for many waves at once, and which results are right.

Nothing here comes from an expansion: of an operation it takes the name, and of a type the width and the kind.
Values and masks are uint64 arrays [waves, lanes] of bits, and EXEC is a uint64 array [waves].
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wavecc.common.operations import EXCLUSIVE, REDUCE, Kind, Reduction, Scalar, Strategy
from wavecc.runners import dtypes

Array: TypeAlias = NDArray[Any]
_Over: TypeAlias = Callable[..., Array]  # `over_groups`, for given leaders and a given kind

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
        return bits.astype(f"u{scalar.bits // 8}").view(dtypes.named(scalar.dtype))
    spare = 64 - scalar.bits
    return (bits << spare).view(np.int64) >> spare if signed else bits & low_bits(scalar.bits)


def to_bits(numbers: Any, scalar: Scalar) -> Array:
    if scalar.is_float:
        return np.asarray(numbers, dtypes.named(scalar.dtype)).view(f"u{scalar.bits // 8}").astype(np.uint64)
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


def _in_lane_order(combine: Callable[..., Array], array: Array, leaders: Array, initial: Any, kind: Kind) -> Array:
    waves, seen = np.arange(len(leaders)), np.empty(leaders.shape, array.dtype)
    totals = np.full((len(leaders), NO_GROUP + 1), initial, array.dtype)
    for lane, (leader, value) in enumerate(zip(leaders.T, np.broadcast_to(array, leaders.shape).T, strict=True)):
        before = totals[waves, leader]
        totals[waves, leader] = combine(before, value)
        seen[:, lane] = before if kind == EXCLUSIVE else totals[waves, leader]
    return np.take_along_axis(totals, leaders, axis=1) if kind == REDUCE else seen


def over_groups(combine: np.ufunc, array: Array, leaders: Array, initial: Any, kind: Kind = REDUCE) -> Array:
    """For each lane, its group's elements of `array` combined: all, or those that a scan of this kind takes in."""
    if kind != REDUCE:
        return _in_lane_order(combine, array, leaders, initial, kind)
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
    of_nothing: float | None = None  # what an exclusive scan gives a group's first lane, if that is not `start`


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
    "fmin": _Meaning(lambda bits: np.nan, _extreme(is_minimum=True, skips_nan=True), of_nothing=np.inf),
    "fmax": _Meaning(lambda bits: np.nan, _extreme(is_minimum=False, skips_nan=True), of_nothing=-np.inf),
    "fminimum": _Meaning(lambda bits: np.inf, _extreme(is_minimum=True, skips_nan=False)),
    "fmaximum": _Meaning(lambda bits: -np.inf, _extreme(is_minimum=False, skips_nan=False)),
    "fminimumnum": _Meaning(lambda bits: np.nan, _extreme(is_minimum=True, skips_nan=True), of_nothing=np.inf),
    "fmaximumnum": _Meaning(lambda bits: np.nan, _extreme(is_minimum=False, skips_nan=True), of_nothing=-np.inf),
}


def start_of(reduction: Reduction) -> np.uint64:
    """The bits of the value that changes no total."""
    scalar = reduction.scalar
    return np.uint64(to_bits(_MEANINGS[reduction.operation.name].start(scalar.bits), scalar))


@np.errstate(all="ignore")
def reduce(reduction: Reduction, values: Array, leaders: Array) -> Array:
    """Each group's values combined in ascending lane order: all, or each lane's prefix. A lane in no group gets 0."""
    scalar, meaning = reduction.scalar, _MEANINGS[reduction.operation.name]
    numbers = to_numbers(values, scalar, meaning.signed)
    totals = _in_lane_order(meaning.combine, numbers, leaders, meaning.start(scalar.bits), reduction.kind)
    if meaning.of_nothing is not None:
        totals[over_groups(np.add, np.ones(1, np.intp), leaders, 0, reduction.kind) == 0] = meaning.of_nothing
    return to_bits(totals, scalar) * (leaders != NO_GROUP)


# Judging


@np.errstate(all="ignore")
def wrong_lanes(reduction: Reduction, strategy: Strategy, values: Array, leaders: Array, got: Array) -> Array:
    """bool [waves, lanes]: the lanes whose result the operation does not allow."""
    expected = reduce(reduction, values, leaders)
    right = got == expected
    if reduction.scalar.is_float:
        name, over = reduction.operation.name, partial(over_groups, leaders=leaders, kind=reduction.kind)
        value, wanted, result = (to_numbers(bits, reduction.scalar) for bits in (values, expected, got))
        right |= np.isnan(wanted) & np.isnan(result)
        if name in ("fmin", "fmax"):  # either zero, if the group holds both
            zeros = [over(np.logical_or, (value == 0) & (np.signbit(value) == s), initial=0) for s in (0, 1)]
            right |= (wanted == 0) & (result == 0) & zeros[0] & zeros[1]
        elif name in _OTHER_ORDERS and strategy != Strategy.LOOP and not right[leaders != NO_GROUP].all():
            right |= _OTHER_ORDERS[name](value, over, wanted, result)
        if reduction.kind == REDUCE:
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
    bound = 1.125 * roundings * float(dtypes.limits(wanted.dtype).eps) * scale
    return np.abs(result.astype(np.float64) - wanted) <= bound + np.finfo(np.float64).smallest_subnormal


def _certain_nan(value: Array, over: _Over, first: Array, second: Array) -> Array:
    """Whether the group has a NaN, or both of two values that make one."""
    nan, first, second = (over(np.logical_or, flags, initial=0) for flags in (np.isnan(value), first, second))
    return nan | first & second


def _sum_in_another_order(value: Array, over: _Over, wanted: Array, result: Array) -> Array:
    """False wherever every order gives the same sum."""
    limits, terms = dtypes.limits(value.dtype), _magnitudes(value)
    count = over(np.add, terms.present.astype(np.intp), initial=0)
    total = over(np.add, terms.size, initial=0)
    # Every partial sum is a multiple of 2**unit, so it is exact while that multiple fits the significand.
    unit = over(np.minimum, np.where(terms.present, terms.exponent, 2000), initial=2000)
    may_round = (count > 2) & (np.ldexp(total, -unit) >= 2.0 ** (limits.nmant + 1))
    may_overflow = (count > 1) & (total > float(limits.max) / 2)
    has_infinity = over(np.logical_or, np.isinf(value), initial=0)
    near = (may_round & _is_near(result, wanted, count - 1, total)) | (may_overflow & (count > 2))
    possible = np.where(has_infinity, may_overflow & ~np.isfinite(result), near)
    return possible & ~_certain_nan(value, over, value == np.inf, value == -np.inf)


def _product_in_another_order(value: Array, over: _Over, wanted: Array, result: Array) -> Array:
    """False wherever every order gives the same product."""
    limits, factors = dtypes.limits(value.dtype), _magnitudes(value)
    logarithm = np.log2(np.where(factors.present, factors.size, 1))
    count = over(np.add, (np.abs(value) != 1).astype(np.intp), initial=0)
    highest, lowest = (over(np.add, bound(logarithm, 0), initial=0) for bound in (np.maximum, np.minimum))
    may_leave_range = (highest > limits.maxexp - 1) | (lowest < limits.minexp + 1)
    may_round = over(np.add, np.log2(factors.odd), initial=0) > limits.nmant + 0.99
    near = may_round & np.isfinite(wanted) & (wanted != 0) & _is_near(result, wanted, count - 1, np.abs(wanted))
    is_negative = over(np.logical_xor, np.signbit(value), initial=0)
    possible = np.where(may_leave_range, np.isnan(result) | (np.signbit(result) == is_negative), near)
    return (count > 2) & possible & ~_certain_nan(value, over, value == 0, np.isinf(value))


_OTHER_ORDERS = {"fadd": _sum_in_another_order, "fsub": _sum_in_another_order, "fmul": _product_in_another_order}
