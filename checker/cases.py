"""What is tested, and the inputs that test it. A case is one wave: its EXEC, and each lane's value and mask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from wavecc.checker import matches, reference
from wavecc.checker.reference import ONE, Array, low_bits
from wavecc.common.operations import Reduction, Strategy


@dataclass(frozen=True)
class Cases:
    """Bits, as uint64."""

    exec: Array  # [waves]
    values: Array  # [waves, lanes]
    masks: Array  # [waves, lanes]

    def __len__(self) -> int:
        return len(self.exec)

    def __getitem__(self, rows: slice | Array) -> "Cases":
        return Cases(self.exec[rows], self.values[rows], self.masks[rows])

    @property
    def active(self) -> Array:
        return reference.lane_flags(self.exec, self.values.shape[1])


class Subject(NamedTuple):
    """An expansion, and what it may take for granted."""

    reduction: Reduction
    strategy: Strategy
    wave: int  # a power of two, up to 64
    lane_bits: int | None = None  # as in sites.Site
    uniform_value: bool = False
    key_bits: int | None = None
    two_groups: bool = False  # at most

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the cases keep to, in words."""
        value = ("a uniform value",) if self.uniform_value else ()
        if self.key_bits is not None:
            return (f"keys that differ in the bits {self.key_bits:#x}",)
        if self.lane_bits is None:
            return ("at most two groups",) if self.two_groups else value
        size, stride = 1 << self.lane_bits.bit_count(), self.lane_bits & -self.lane_bits
        if size == self.wave:
            return ("the whole wave", *value)
        if self.lane_bits != (size - 1) * stride:
            return (f"groups that vary in the lane bits {self.lane_bits:#b}", *value)
        return (f"clusters of {size}" + (f" with stride {stride}" if stride > 1 else ""), *value)

    def leaders(self, cases: Cases) -> Array:
        if self.reduction.is_match:
            return matches.leaders(self.reduction, cases.values, cases.active)
        if self.lane_bits is None:
            return reference.leaders_of(self.effective(cases))
        return np.where(cases.active, np.arange(self.wave) & ~self.lane_bits, reference.NO_GROUP)

    def expected(self, cases: Cases) -> Array:
        if self.reduction.is_match:
            return reference.members_of(self.leaders(cases)) * cases.active
        return reference.reduce(self.reduction, cases.values, self.leaders(cases))

    def wrong_lanes(self, cases: Cases, got: Array) -> Array:
        if self.reduction.is_match:
            return (got != self.expected(cases)) & cases.active
        return reference.wrong_lanes(self.reduction, self.strategy, cases.values, self.leaders(cases), got)

    def accepts(self, cases: Cases) -> Array:
        """bool [waves]: whether the case keeps every promise that the expansion relies on."""
        effective, idle = self.effective(cases), ~cases.active
        sound = cases.exec != 0
        if not self.reduction.is_match:
            sound &= reference.meets_contract(effective, cases.exec, self.strategy)
        if self.key_bits is not None:
            fixed = cases.values & ~np.uint64(self.key_bits)
            sound &= ((fixed == (fixed * ~idle).max(axis=1, keepdims=True)) | idle).all(axis=1)
        if self.lane_bits is not None:
            sound &= ((effective == reference.members_of(self.leaders(cases))) | idle).all(axis=1)
        if self.two_groups:
            sound &= (self.leaders(cases) == np.arange(self.wave)).sum(axis=1) <= 2
        if self.uniform_value:
            sound &= ((cases.values == (cases.values * ~idle).max(axis=1, keepdims=True)) | idle).all(axis=1)
        return sound

    def effective(self, cases: Cases) -> Array:
        return reference.effective_masks(cases.masks, cases.exec, self.reduction.mask_bits)


class _Dice:
    """Random arrays for a number of waves. A `each_wave` array has one column."""

    def __init__(self, random: np.random.Generator, waves: int, subject: Subject) -> None:
        self.random, self.subject, self.scalar = random, subject, subject.reduction.scalar
        self.shape = (waves, subject.wave)
        self.wave, self.lane = subject.wave, np.arange(subject.wave)

    def each_wave(self, low: int, high: int) -> Array:
        return self.random.integers(low, high, (self.shape[0], 1))

    def each_lane(self, low: int, high: int | Array) -> Array:
        return self.random.integers(low, high, self.shape)

    def some_lane(self) -> Array:
        return self.each_wave(0, self.wave)

    def chance(self, probability: float | Array) -> Array:
        return self.random.random(self.shape) < probability

    def bits(self) -> Array:
        return self.random.integers(0, 1 << 64, self.shape, np.uint64)

    def numbers(self, numbers: Array) -> Array:
        return reference.to_bits(numbers, self.scalar)

    def pick(self, choices: Sequence[float]) -> Array:
        return self.numbers(self.random.choice(choices, self.shape))

    def edges(self) -> Array:
        return self.random.choice(_edges(self.subject.reduction), self.shape)

    def one_among(self, hot: Array, others: Array | np.uint64) -> Array:
        return np.where(self.lane == self.some_lane(), hot, others)

    def mix(self, recipes: Sequence["_Recipe"], dtype: type) -> Array:
        """Each wave follows one of the recipes."""
        chosen = self.each_wave(0, len(recipes))[:, 0]
        mixed: Array = np.zeros(self.shape, dtype)
        for number, recipe in enumerate(recipes):
            rows = np.flatnonzero(chosen == number)
            mixed[rows] = recipe(_Dice(self.random, len(rows), self.subject))
        return mixed


_Recipe: TypeAlias = Callable[[_Dice], Array]


def _edges(reduction: Reduction) -> Array:
    bits, fraction = reduction.scalar.bits, reduction.scalar.fraction_bits
    sign = 1 << bits - 1
    if not fraction:
        powers = [1 << power for power in (0, 1, 16, 24, 31, 32, bits - 1)]
        return np.array([s * (power + d) % (2 * sign) for power in powers for d in (-1, 0, 1) for s in (1, -1)], "u8")
    infinity, normal = sign - (1 << fraction), 1 << fraction
    one = int(reference.to_bits(1.0, reduction.scalar))
    nans = (infinity + 1, infinity + normal // 2, infinity + normal // 2 + 1, sign - 1)  # the first is signalling
    sizes = (0, 0, 1, normal - 1, normal, one - 1, one, one + 1, infinity - 1, infinity, infinity, *nans)
    return np.array([size | s for size in sizes for s in (0, sign)], np.uint64)


_ACTIVE_LANES: tuple[_Recipe, ...] = (
    *[lambda d: d.lane >= 0] * 4,  # all
    lambda d: d.lane == d.some_lane(),
    lambda d: d.lane != d.some_lane(),
    lambda d: (d.lane == d.some_lane()) | (d.lane == d.some_lane()),
    lambda d: d.lane <= d.some_lane(),
    lambda d: d.lane >= d.some_lane(),
    lambda d: (d.lane ^ d.some_lane()) & d.some_lane() & d.some_lane() == 0,  # whole rows, halves, every other lane
    lambda d: d.chance(0.5),
    lambda d: d.chance(d.each_wave(1, 10) / 10),
)

# Lanes with the same label form a group.
_LABELS: tuple[_Recipe, ...] = (
    *[lambda d: d.lane * 0] * 2,  # the whole wave
    lambda d: d.lane,
    lambda d: d.lane >> d.each_wave(1, 6),
    lambda d: d.lane & d.some_lane(),  # clusters with strides
    lambda d: d.lane % d.each_wave(2, 9),
    lambda d: d.lane // (d.some_lane() + 1),
    lambda d: np.cumsum(d.chance(0.2), axis=1) % d.wave,  # runs of any length
    lambda d: d.each_lane(0, d.each_wave(2, 5)),
    lambda d: d.each_lane(0, d.some_lane() + 1),
    lambda d: d.chance(0.06) * d.each_lane(1, 4),  # one large group and a few strays
)

_ANY_VALUES: tuple[_Recipe, ...] = (
    lambda d: d.bits(),
    lambda d: d.edges(),
    lambda d: d.edges()[:, :1],
    lambda d: np.where(d.chance(0.5), d.edges()[:, :1], d.edges()[:, :1]),
    lambda d: d.numbers(d.each_lane(-100, 100)),
    lambda d: d.numbers(d.each_lane(-100, 0)),
    lambda d: d.numbers(d.each_lane(1, 100)),
    lambda d: d.one_among(d.edges(), d.numbers(d.each_lane(-9, 10))),
    # One-hot: a lane that is missed or counted twice shows.
    lambda d: d.one_among(d.numbers(d.each_lane(2, 100)), reference.start_of(d.subject.reduction)),
    lambda d: d.one_among(d.edges(), reference.start_of(d.subject.reduction)),
    lambda d: d.bits()[:, :1] ^ d.bits() >> 64 - (d.scalar.bits + 1) // 2,  # only the low half differs
)
_INTEGERS: tuple[_Recipe, ...] = (
    *[lambda d: d.bits() | ONE] * 2,  # a product of odd numbers does not wear down to 0
    lambda d: ONE << d.each_lane(0, d.scalar.bits).astype(np.uint64),
    lambda d: ~(ONE << d.each_lane(0, d.scalar.bits).astype(np.uint64)),
)
_FLOATS: tuple[_Recipe, ...] = (
    lambda d: d.numbers(d.random.normal(size=d.shape)),  # the order of rounding shows
    lambda d: d.numbers(d.random.uniform(0.75, 1.25, d.shape)),
    lambda d: d.pick([0.5, 2, -0.5, -2, 1, -1, 0.5, 1.5]),  # products are exact
    lambda d: d.pick([0.0, -0.0]),
    lambda d: d.bits() & ~(low_bits(d.scalar.bits - 1) ^ low_bits(d.scalar.fraction_bits // 2)),  # subnormals
    lambda d: d.bits() | d.numbers(np.array(np.inf)),  # NaNs with every payload
)


@np.errstate(all="ignore")
def generate(subject: Subject, count: int, random: np.random.Generator) -> Cases:
    dice, scalar = _Dice(random, count, subject), subject.reduction.scalar
    active, labels = dice.mix(_ACTIVE_LANES, bool), dice.mix(_LABELS, np.intp)
    if subject.reduction.is_match:
        return _keyed(dice, active, labels)
    values = dice.mix(_ANY_VALUES + (_FLOATS if scalar.is_float else _INTEGERS), np.uint64)

    # The first cases take each lane in turn: alone, and then as the only one that counts in a full wave.
    sweep = np.eye(subject.wave, dtype=bool)[: count // 4]
    one_hot = slice(len(sweep), 2 * len(sweep))
    active[: len(sweep)], active[one_hot], labels[one_hot] = sweep, True, 0
    values[one_hot] = np.where(sweep, reference.to_bits(3, scalar), reference.start_of(subject.reduction))

    active |= ~active.any(axis=1, keepdims=True) & (dice.lane == dice.some_lane())
    if subject.uniform_value:
        values = np.take_along_axis(values, dice.some_lane(), axis=1).repeat(subject.wave, axis=1)
    exec = reference.lane_masks(active)
    masks = _masks(dice, labels % 2 if subject.two_groups else labels, exec)
    if subject.strategy == Strategy.LOOP and subject.lane_bits is None:
        is_weak = (dice.each_wave(0, 4) == 0) & (np.arange(count)[:, None] >= one_hot.stop)
        masks = np.where(is_weak, _weak_masks(dice, labels, active), masks)
    return Cases(exec, values & low_bits(scalar.bits), masks & low_bits(subject.reduction.mask_bits))


def _keyed(dice: _Dice, active: Array, labels: Array) -> Cases:
    """Cases for a match."""
    key_bits = 0 if dice.subject.uniform_value else dice.subject.key_bits
    keys = matches.keys_for(labels, dice.edges(), dice.scalar.bits, key_bits, dice.random)
    active |= ~active.any(axis=1, keepdims=True) & (dice.lane == dice.some_lane())
    return Cases(reference.lane_masks(active), keys, np.full_like(keys, low_bits(32)))


def _masks(dice: _Dice, labels: Array, exec: Array) -> Array:
    """Masks whose effective parts are the labels' groups. Their other bits are clear, those of the group, or junk."""
    subject, counted = dice.subject, exec[:, None]
    if subject.lane_bits is not None:
        labels = np.broadcast_to(dice.lane & ~subject.lane_bits, dice.shape)
    if subject.reduction.mask_bits < subject.wave:  # one bit names a lane in each half
        labels, counted = np.tile(labels[:, :32], 2), counted | counted >> 32
    groups = reference.members_of(labels)
    spare = np.choose(dice.each_wave(0, 4), [groups & counted, groups, dice.bits(), ~(groups & counted)])
    return groups & counted | spare & ~counted


def _weak_masks(dice: _Dice, labels: Array, active: Array) -> Array:
    """For strategy 1: a mask names some active lane, which need not be of its group, and anything above that."""
    shuffled = np.argsort(dice.random.random(dice.shape) - active, axis=1)  # the active lanes first
    leaders = np.take_along_axis(shuffled, labels % active.sum(axis=1, keepdims=True), axis=1)
    above = dice.bits() * dice.each_wave(0, 2).astype(np.uint64)
    return (above | ONE) << (leaders % dice.subject.reduction.mask_bits).astype(np.uint64)
