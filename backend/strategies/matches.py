"""Finds the active lanes that have this lane's key.

A ballot on one bit of the key tells each lane which others differ from it there. That is all it takes for a short key.
A long one is hashed to a few bits first, and the lanes that are left as candidates are then compared in full.
"""

from collections.abc import Callable, Iterable

from wavecc.backend.strategies import halves, runs
from wavecc.backend.strategies.choice import Choice, Method
from wavecc.backend.strategies.lanes import I32, I64, Exits, LaneBuilder, Loop, Value
from wavecc.common.targets import Feature

MOST_BALLOTS = 12  # a key with more unknown bits is hashed
MULTIPLIER = 0x9E3779B1  # 2^32 over the golden ratio, which spreads keys that are close together
HIGH_MULTIPLIER = 0x85EBCA77
_HASH_BITS = 8
_COMPARISONS = 3
_BITS_A_PASS = 4
_BITS_BEFORE_PARTITION = 6
_LARGE_GROUP = 3

Partition = Callable[[Value], Value]  # a device's own instruction for match_any, which takes a turn for each group


def match(lanes: LaneBuilder, choice: Choice, key: Value, partition: Partition | None = None) -> Value:
    if choice.method == Method.UNIFORM:
        return lanes.active()
    if choice.method == Method.BALLOTS:
        return by_ballots(lanes, key, choice.key_bits or 0)
    key = narrowed(lanes, choice, key)
    if choice.method == Method.RUNS:
        return runs.own_run(lanes, runs.find_ends(lanes, key))
    return by_partition(lanes, key, partition) if partition else by_hash(lanes, key)


def narrowed(lanes: LaneBuilder, choice: Choice, key: Value) -> Value:
    return key if choice.key_bits is None else lanes.trunc(key, I32)


def by_ballots(lanes: LaneBuilder, key: Value, key_bits: int) -> Value:
    """Keys that agree in `key_bits` are equal."""
    bits = [bit for bit in range(key.type.width) if key_bits >> bit & 1]
    return _agreeing(lanes, lanes.active(), key, bits)


def by_hash(lanes: LaneBuilder, key: Value) -> Value:
    exits = Exits(lanes)
    _peel_groups(lanes, key, exits)
    if lanes.target.split_bpermute and not lanes.target.has(Feature.PERMLANE64):  # no lane can fetch from every other
        return exits.finish([_by_every_bit(lanes, lanes.active(), key)])[0]
    peers = _agreeing(lanes, lanes.active(), _hash(lanes, key), range(32 - _HASH_BITS, 32))
    # The candidates partition the wave. Each comparison parts those with their first lane's key from the others.
    for _ in range(_COMPARISONS):
        differs = lanes.icmp_unsigned("!=", key, _fetch(lanes, key, lanes.lowest(peers)))
        strangers = lanes.ballot(differs)
        exits.unless(lanes.nonzero(strangers), [peers])
        peers = _on_own_side(lanes, peers, [(strangers, lanes.sext(differs, I32))])
    return exits.finish([_by_every_bit(lanes, peers, key)])[0]


def by_partition(lanes: LaneBuilder, key: Value, partition: Partition) -> Value:
    """A large first group suggests that there are few. Otherwise the instruction gets only the keys that collide."""

    def hashed() -> list[Value]:
        peers = _agreeing(lanes, lanes.active(), _hash(lanes, key), range(32 - _BITS_BEFORE_PARTITION, 32))
        differs = lanes.icmp_unsigned("!=", key, _fetch(lanes, key, lanes.lowest(peers)))
        strangers = lanes.ballot(differs)
        alike = partition(lanes.select(differs, key, key.type(0)))
        return [lanes.and_(peers, lanes.select(differs, lanes.and_(alike, strangers), lanes.not_(strangers)))]

    size = lanes.count(lanes.ballot(lanes.icmp_unsigned("==", key, lanes.read_first(key))))
    return lanes.either(lanes.icmp_unsigned(">=", size, I32(_LARGE_GROUP)), lambda: [partition(key)], hashed)[0]


def _peel_groups(lanes: LaneBuilder, key: Value, exits: Exits) -> None:
    """Leaves by an exit if there are only one or two groups."""
    active = lanes.active()
    is_first = lanes.icmp_unsigned("==", key, lanes.read_first(key))
    first = lanes.ballot(is_first)
    pending = lanes.xor(active, first)
    exits.unless(lanes.nonzero(pending), [active])
    second = lanes.ballot(lanes.icmp_unsigned("==", key, lanes.read_lane(key, lanes.lowest(pending))))
    exits.unless(lanes.icmp_unsigned("!=", second, pending), [lanes.select(is_first, first, second)])


def _hash(lanes: LaneBuilder, key: Value) -> Value:
    """Its high bits are the good ones."""
    if key.type == I64:
        low, high = lanes.words(key)
        key = lanes.xor(low, lanes.mul(high, I32(HIGH_MULTIPLIER)))
    return lanes.hide(lanes.mul(key, I32(MULTIPLIER)))  # or LLVM would multiply anew for each bit


def _fetch(lanes: LaneBuilder, key: Value, source: Value) -> Value:
    """The key of an active lane, in either half of the wave."""
    address = lanes.address(source)
    near = lanes.shuffle(key, address)
    if not lanes.target.split_bpermute:
        return near
    far = halves.from_other_half(lanes, key, address)
    return lanes.select(lanes.nonzero(lanes.and_(lanes.xor(source, lanes.lane()), I32(32))), far, near)


def _by_every_bit(lanes: LaneBuilder, peers: Value, key: Value) -> Value:
    """The bound on what colliding keys can cost."""
    loop = Loop(lanes)
    before, rest = loop.variable(peers), loop.variable(key)
    after = _agreeing(lanes, before, rest, range(_BITS_A_PASS))
    higher = lanes.lshr(rest, key.type(_BITS_A_PASS))
    loop.repeat_while(lanes.any(lanes.nonzero(higher)), [before, rest], [after, higher])
    return after


def _agreeing(lanes: LaneBuilder, peers: Value, key: Value, bits: Iterable[int]) -> Value:
    """The peers whose key agrees with this lane's in these bits."""
    words = lanes.split(key)
    if lanes.target.is_spirv:  # a driver predicates these, where AMDGPU would move each ballot to a vector register
        for is_set in (lanes.nonzero(lanes.and_(words[bit // 32], I32(1 << bit % 32))) for bit in bits):
            ballot = lanes.ballot(is_set)
            peers = lanes.select(is_set, lanes.and_(peers, ballot), lanes.and_(peers, lanes.not_(ballot)))
        return peers
    sides = [lanes.hide(lanes.spread_bit(words[bit // 32], bit % 32)) for bit in bits]  # the ballots test these too
    return _on_own_side(lanes, peers, [(lanes.ballot(lanes.nonzero(side)), side) for side in sides])


def _on_own_side(lanes: LaneBuilder, peers: Value, votes: list[tuple[Value, Value]]) -> Value:
    """A vote is a ballot, and a word of ones in the lanes that it names or of zeros in the others."""
    kept = []
    for index, word in enumerate(lanes.split(peers)):
        opposed = I32(0)
        for ballot, side in votes:
            opposed = lanes.or_(opposed, lanes.xor(lanes.split(ballot)[index], side))
        kept.append(lanes.and_(word, lanes.not_(opposed)))
    return lanes.join(kept)
