"""Turns a failed proof into cases that may be counterexamples. Only the simulator can say that one is.

The proof gives the masks that it could not cover. The values come from shapes that are almost a total, or almost
constant: where such a shape differs, the code treats a rare value apart.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product

import numpy as np

from wavecc.checker import reference
from wavecc.checker.cases import Cases, generate
from wavecc.checker.prover import numbers
from wavecc.checker.prover.algebra import Algebra, Shape
from wavecc.checker.prover.contract import Contract
from wavecc.checker.prover.logic import FALSE, LANE_SETS, Bit, all_of, chance, constant, meet, set_of, share_a_lane
from wavecc.checker.prover.words import Case
from wavecc.checker.reference import ONE, Array

# How likely a lane is to be in the group, and to be active otherwise, where the condition leaves a choice.
_DENSITIES = ((0, 0), (1, 0), (0, 1), (1, 1), (0.1, 0.1), (0.2, 0.9), (0.5, 0), (0.5, 0.5), (0.9, 0.5))
_VALUES_FOR_EACH_MASK = 12
_MOST_SHAPES, _MOST_RARE = 100, 8
_RARE = 1 / 64


def suspects(contract: Contract, uncovered: Bit) -> Cases:
    subject, random = contract.subject, np.random.default_rng(0)
    rare = [] if contract.words.algebra.is_narrow else _rare_values(contract)  # whose totals are not the values' bits
    kept = reference.low_bits(subject.reduction.mask_bits)
    samples = generate(subject, 64 * _VALUES_FOR_EACH_MASK, random).values
    flat = [np.full(subject.wave, value, np.uint64) for _, values in rare for value in values]
    found = []
    for densities in _DENSITIES:
        for exec, masks in _masks(contract, _pick(contract, uncovered, densities, random), random):
            found += [
                (exec, values, masks & kept) for values in (*random.choice(samples, _VALUES_FOR_EACH_MASK), *flat)
            ]

    for (case, values), densities in product(rare, _DENSITIES):
        where = case.where & all_of(share_a_lane(lanes, set_of(contract.members)) for lanes in case.parts)
        picked = _pick(contract, where & contract.holds, densities, random)
        placed = np.full(subject.wave, reference.start_of(subject.reduction))
        for lanes, value in zip(case.parts, values, strict=True):
            inside = (n for n, member in enumerate(contract.members) if meet(picked & member, lanes & LANE_SETS[n]))
            placed[next(inside, 0)] = value
        found += [(exec, placed, masks & kept) for exec, masks in _masks(contract, picked, random)]

    cases = Cases(*(np.array(column, np.uint64) for column in zip(*found, strict=True)))
    return cases[subject.accepts(cases)]


def _settle(where: Bit, wishes: Sequence[tuple[Bit, bool]]) -> Bit:
    """Decides each condition in turn, as wished if that is possible."""
    for bit, wish in wishes:
        wished = where & (bit if wish else ~bit)
        where = where if wished == FALSE else wished
    return where


def _pick(contract: Contract, where: Bit, densities: tuple[float, float], random: np.random.Generator) -> Bit:
    wishes = [
        (bit, bool(random.random() < density))
        for bits, density in zip((contract.members, contract.active), densities, strict=True)
        for bit in bits
    ]
    leaders = contract.leaders or ()
    natural = [(leader & member, True) for leader, member in zip(leaders, contract.members, strict=False)]
    return _settle(where, [*wishes, *natural, *((leader, True) for leader in leaders)])


def _number(picked: Bit, bits: Sequence[Bit]) -> int:
    return sum(1 << place for place, bit in enumerate(bits) if meet(picked, bit))


def _masks(contract: Contract, picked: Bit, random: np.random.Generator) -> Iterator[tuple[int, Array]]:
    """EXEC and each lane's mask, for several ways to group the other lanes and to fill the bits that do not count."""
    exec, lane = _number(picked, contract.active), np.arange(contract.wave)
    is_member = reference.lane_flags(np.array([_number(picked, contract.members)], np.uint64), contract.wave)[0]
    if (lane_bits := contract.subject.lane_bits) is not None:
        labelings = [lane & ~lane_bits]
    else:
        others = (lane, lane * 0, random.integers(0, 2, contract.wave), random.integers(0, 8, contract.wave))
        labelings = [np.where(is_member, reference.NO_GROUP, labels) for labels in others]
    for labels in labelings:
        masks = reference.members_of(labels[None, :])[0] & np.uint64(exec)
        yield exec, masks
        yield exec, masks | ~np.uint64(exec)
        if contract.leaders:
            leader = np.uint64(_number(picked, contract.leaders))
            yield exec, np.where(is_member, leader, masks & ~leader)
            yield exec, np.where(is_member, np.uint64(exec) & ~(leader - ONE), masks & ~leader) if leader else masks


def _rare_values(contract: Contract) -> list[tuple[Case, list[int]]]:
    """Each with the totals' values, the rarest first."""
    algebra, found = contract.words.algebra, []
    for shape, case in islice(contract.words.unrecognized.items(), _MOST_SHAPES):
        likelihood, odd = min(((chance(odd), odd) for odd in _oddities(algebra, shape)), key=_first, default=(1, FALSE))
        if likelihood < _RARE:
            symbols = algebra.symbols[: shape.arity]
            picked = _settle(odd, [(bit, False) for symbol in symbols for bit in symbol[::-1]])
            found.append((likelihood, case, [_number(picked, symbol) for symbol in symbols]))
    return [(case, values) for _, case, values in sorted(found, key=_first)[:_MOST_RARE]]


def _first(row: tuple[float, *tuple[object, ...]]) -> float:
    return row[0]


def _oddities(algebra: Algebra, shape: Shape) -> Iterator[Bit]:
    """Where the shape differs from each plain thing that it might be meant as."""
    totals = [word for _, total in algebra.mixtures(shape.arity) for word in numbers.words_of(algebra.finish(total))]
    for usual in (constant(0, len(shape.bits)), constant(-1, len(shape.bits)), *totals):
        with suppress(numbers.TooComplex):
            if len(usual) == len(shape.bits) and usual != shape.bits:
                yield ~numbers.same(shape.bits, usual)
