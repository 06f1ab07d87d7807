"""Looks for a case that an expansion gets wrong, and shrinks it. Any executor will do: a simulator or a device."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from wavecc.checker import reference
from wavecc.checker.cases import Cases, Subject, generate
from wavecc.checker.reference import ONE, Array, low_bits
from wavecc.checker.verdicts import Counterexample
from wavecc.common.diagnostics import SimulationError, diagnostics_of

# Returns each lane's result, as uint64 bits [waves, lanes]. Raises SimulationError if any wave goes wrong.
Executor: TypeAlias = Callable[[Cases], Array]

DEFAULT_CASES = 2_000
MAX_CASES = 100_000_000
_CASES_AT_ONCE = 4_096
_SHRINK_ROUNDS = 200
_SHRINK_ERRORS = 40  # a run that ends in an error may have used up the whole step limit


class _Failure(NamedTuple):
    case: Cases  # one wave, or all those of a run that ended in an error
    outcome: Array | SimulationError


def check_options(cases: object, seed: object) -> None:
    if not isinstance(cases, int | np.integer) or not 1 <= cases <= MAX_CASES:
        raise SimulationError(f"the number of cases must be an integer from 1 to {MAX_CASES:,}, not {cases!r}")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise SimulationError(f"the seed must be an integer, 0 or more, not {seed!r}")


def find_counterexample(
    subject: Subject, execute: Executor, target: str, cases: int = DEFAULT_CASES, seed: int = 0
) -> Counterexample | None:
    random, search = np.random.default_rng(seed), _Search(subject, execute)
    for start in range(0, cases, _CASES_AT_ONCE):
        if failure := search.first_failure(generate(subject, min(_CASES_AT_ONCE, cases - start), random)):
            return _describe(subject, target, search.shrink(failure))
    return None


def replay(
    subject: Subject, execute: Executor, target: str, cases: Cases, shrinks: bool = False
) -> Counterexample | None:
    """The first of these cases that fails."""
    search = _Search(subject, execute)
    failure = search.first_failure(cases)
    return failure and _describe(subject, target, search.shrink(failure) if shrinks else failure)


class _Search:
    def __init__(self, subject: Subject, execute: Executor) -> None:
        self._subject, self._execute = subject, execute
        self._errors = 0

    def first_failure(self, cases: Cases) -> _Failure | None:
        failure = self._run(cases)
        if failure is None or not isinstance(failure.outcome, SimulationError) or len(cases) == 1:
            return failure
        # An error ends the run of all waves, so bisect. The simplest case comes first, and often fails already.
        start, middle, end = 0, 1, len(cases)
        while start < middle:
            found = self._run(cases[start:middle])
            if found and len(found.case) == 1:
                return found
            start, end = (start, middle) if found else (middle, end)
            middle = (start + end + 1) // 2
        raise failure.outcome  # no one case is to blame

    def _run(self, cases: Cases) -> _Failure | None:
        try:
            got = self._execute(cases)
        except SimulationError as error:
            self._errors += 1
            return _Failure(cases, error)
        rows = np.flatnonzero(self._subject.wrong_lanes(cases, got).any(axis=1))[:1]
        return _Failure(cases[rows], got[rows]) if len(rows) else None

    def shrink(self, failure: _Failure) -> _Failure:
        for _ in range(_SHRINK_ROUNDS):
            candidates = _simpler_cases(self._subject, failure.case)
            simpler = len(candidates) and self._errors < _SHRINK_ERRORS and self.first_failure(candidates)
            if not simpler:
                break
            failure = simpler
        return failure


def _simpler_cases(subject: Subject, case: Cases) -> Cases:
    """Variants of one case that are valid and simpler, the simplest first."""
    exec, values, masks = zip((case.exec[0], case.values[0], case.masks[0]), *_variants(subject, case), strict=True)
    cases = Cases(np.array(exec, np.uint64), np.array(values), np.array(masks) & low_bits(subject.reduction.mask_bits))
    active, value_cost = cases.active, np.bitwise_count(cases.values) + np.int64(len(_SIMPLE_VALUES))
    for rank, bits in enumerate(_simple_values(subject)):
        value_cost[cases.values == bits] = rank
    costs = [1, np.bitwise_count(cases.masks), value_cost, np.arange(subject.wave)]  # the weightiest first
    order = np.lexsort([(active * cost).sum(axis=1) for cost in reversed(costs)])
    simpler = cases[order[: int(np.flatnonzero(order == 0)[0])]]
    return simpler[subject.accepts(simpler)]


_SIMPLE_VALUES = (0, 1, 2, 3, -1, -2)


def _simple_values(subject: Subject) -> Array:
    return reference.to_bits(_SIMPLE_VALUES, subject.reduction.scalar)


def _variants(subject: Subject, case: Cases) -> Iterator[tuple[np.uint64, Array, Array]]:
    exec, values, masks = case.exec[0], case.values[0], case.masks[0]
    numbers = np.arange(subject.wave)
    lanes, bit = numbers[case.active[0]], ONE << numbers.astype(np.uint64)
    groups = reference.members_of(subject.leaders(case))[0]

    def as_masks(groups: Array) -> Array:
        return groups if subject.reduction.mask_bits >= subject.wave else groups | groups >> 32

    runs = [np.bitwise_or.reduce(bit[run]) for parts in (2, 4, 8) for run in np.array_split(lanes, parts)]
    for some in dict.fromkeys([*groups[lanes], *runs, *bit[lanes]]):
        for kept in (exec & some, exec & ~some):
            yield kept, values, masks
            yield kept, values, as_masks(groups & kept)  # for masks that name a leader outside their group

    yield exec, values, as_masks(groups)
    for kept in (exec | exec >> 32, *(exec | extra for extra in bit), *~bit, *map(low_bits, (8, 16, 32))):
        yield exec, values, masks & kept
    for lane in lanes:
        yield exec, values, np.where(numbers == lane, masks & exec, masks)

    yield exec, np.where(case.active[0], reference.to_bits(np.cumsum(case.active), subject.reduction.scalar), 0), masks
    for place in (numbers >= 0, *(numbers == lane for lane in lanes)):
        for value in _simple_values(subject):
            yield exec, np.where(place, value, values), masks
    for kept in (~(ONE << np.uint64(index)) for index in range(subject.reduction.scalar.bits)):
        yield exec, values & kept, masks

    for distance in range(1, lanes[0] + 1):
        yield exec >> np.uint64(distance), np.roll(values, -distance), np.roll(masks, -distance) >> np.uint64(distance)
    for lane in lanes:
        for free in np.flatnonzero(~case.active[0, :lane])[:2]:
            order = np.where(numbers == lane, free, np.where(numbers == free, lane, numbers))
            swapped = reference.lane_masks(reference.lane_flags(masks[order], subject.wave)[:, order])
            yield exec ^ bit[lane] ^ bit[free], values[order], swapped


def _describe(subject: Subject, target: str, failure: _Failure) -> Counterexample:
    case, outcome = failure

    def lanes(bits: Array) -> tuple[int, ...]:
        return tuple((bits * case.active)[0].tolist())

    inputs = (subject.reduction, subject.strategy, target, int(case.exec[0]), lanes(case.values), lanes(case.masks))
    expected = lanes(subject.expected(case))
    if isinstance(outcome, SimulationError):
        return Counterexample(*inputs, expected, error=diagnostics_of(outcome)[0])
    wrong = np.flatnonzero(subject.wrong_lanes(case, outcome)).tolist()
    return Counterexample(*inputs, expected, got=lanes(outcome), wrong=tuple(wrong))
