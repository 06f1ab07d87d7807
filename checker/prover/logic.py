"""Conditions as binary decision diagrams, and their variables.

The order of the variables decides what can be proved. Each lane's stand together, so a diagram reads the wave lane by
lane, and counting lanes takes few nodes. The bits of values follow, with equal places together, which suits sums and
comparisons.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import and_, or_
from typing import TypeAlias

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.util import BooleanOperator

Bit: TypeAlias = BCDDFunction
Bits: TypeAlias = tuple[Bit, ...]  # the lowest first

MOST_NODES = 1 << 26  # about 2 GB
_FEWEST_TO_COLLECT = 1 << 22
_NAMES_A_LANE = 24

_manager = BCDDManager(MOST_NODES, 1 << 21, 1)
_collect_at = _FEWEST_TO_COLLECT
TRUE, FALSE = _manager.true(), _manager.false()


def _interleaved(count: int, length: int) -> list[Bits]:
    variables = [_manager.var(number) for number in _manager.add_vars(count * length)]
    return [tuple(variables[start::count]) for start in range(count)]


# By lane: it is in the group that is followed; it is active anyway; it may lead that group; a bit of one lane's own
# mask; a set is asked about it; and variables for what the other groups decide.
MEMBER, ACTIVE, LEADER, MASK, _ASKED, *NAMES = _interleaved(5 + _NAMES_A_LANE, 64)
_FIRST_OF_VALUES = _manager.num_vars()
_words = _interleaved(18, 32)
SYMBOLS = [_words[start] + _words[start + 1] for start in (0, 2, 4)]  # each stands for any value of 64 bits
PRODUCTS = [_words[start] + _words[start + 1] for start in (6, 8, 10)]  # see `numbers`
PASSED, NARROWED = _words[12:15], _words[15:]  # see `halves`


def any_of(bits: Iterable[Bit]) -> Bit:
    """In pairs, which keeps the partial results small."""
    level = list(bits)
    while len(level) > 1:
        level = [*map(or_, level[::2], level[1::2]), *level[len(level) & ~1 :]]
    return level[0] if level else FALSE


def all_of(bits: Iterable[Bit]) -> Bit:
    return reduce(and_, bits, TRUE)


def meet(first: Bit, second: Bit) -> bool:
    return first & second != FALSE


def some(variables: Bit, first: Bit, second: Bit = TRUE) -> Bit:
    """Where both can hold, for some setting of the variables. Those are given as their conjunction."""
    return first.apply_exists(BooleanOperator.AND, second, variables)


def depends(bits: Iterable[Bit], variables: Bit) -> bool:
    return any(bit.exists(variables) != bit for bit in set(bits))


def is_of_values(bit: Bit) -> bool:
    return (bit.node_level() or 0) >= _FIRST_OF_VALUES


def chance(bit: Bit) -> float:
    count = _manager.num_vars()
    return bit.sat_count(count) / (1 << count)


def constant(number: int, width: int = 32) -> Bits:
    return tuple(TRUE if number >> place & 1 else FALSE for place in range(width))


def as_number(bits: Bits) -> int | None:
    """None unless every bit is constant."""
    if not {TRUE, FALSE}.issuperset(bits):
        return None
    return sum(1 << place for place, bit in enumerate(bits) if bit == TRUE)


def equal(first: Bits, second: Bits) -> Bit:
    return all_of(a.equiv(b) for a, b in zip(first[::-1], second[::-1], strict=True))


def lowest(bits: Sequence[Bit]) -> Bits:
    """Only the lowest bit that is set."""
    none, alone = TRUE, []
    for bit in bits:
        alone.append(none & bit)
        none &= ~bit
    return tuple(alone)


def numbers_of(bits: Bits, where: Bit, known: int = 0) -> Iterator[tuple[Bit, int]]:
    """Each number that the bits can spell, and where they do, in ascending order."""
    if where == FALSE:
        return
    while bits and bits[-1] in (TRUE, FALSE):
        bits, known = bits[:-1], 2 * known + (bits[-1] == TRUE)
    if not bits:
        yield where, known
        return
    yield from numbers_of(bits[:-1], where & ~bits[-1], 2 * known)
    yield from numbers_of(bits[:-1], where & bits[-1], 2 * known + 1)


# A set of lanes is one diagram, which answers for the lowest lane that is asked about.
LANE_SETS = lowest(_ASKED)
_ALL_ASKED = all_of(_ASKED[::-1])
OWN_MASK = all_of(MASK[::-1])


def set_of(flags: Sequence[Bit]) -> Bit:
    lanes = FALSE
    for asked, flag in reversed(list(zip(_ASKED, flags, strict=False))):
        lanes = asked.ite(flag, lanes)
    return lanes


def share_a_lane(first: Bit, second: Bit = TRUE) -> Bit:
    return some(_ALL_ASKED, first, second)


def collect_garbage() -> None:
    """Left alone, the manager would fill all of its memory first."""
    global _collect_at
    if _manager.approx_num_inner_nodes() > _collect_at:
        _manager.gc()
        _collect_at = max(_FEWEST_TO_COLLECT, 2 * _manager.num_inner_nodes())
