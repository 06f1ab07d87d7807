"""Random kernels in which reductions, scans and matches stand among a user's own code, and a model of their lanes.

Each piece of a kernel is its text, and a function that does the same in Python to a list of the lanes that run it.
"""

import functools
import itertools
import operator
import random
from dataclasses import dataclass
from typing import Any, NamedTuple

UNIFORM = 0xFEDCBA9800000000
_HEAD = """typedef unsigned long u64;
#define KERNEL(name) __attribute__((amdgpu_kernel)) void name(u64 *out, const unsigned *keys, unsigned *tallies, \\
    unsigned *totals, unsigned n, u64 u)
#define LANE __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0))
#define FIRST(value) ((unsigned)__builtin_amdgcn_readfirstlane((int)(value)))
#define END { out[t] = w + a; return; }
"""
PRELUDES = {
    "c": _HEAD,
    "header": "#include <wavecc.hpp>\nusing namespace wavecc;\n" + _HEAD.replace("name) __", 'name) extern "C" __'),
}


@dataclass(eq=False)
class Lane:
    number: int
    key: int
    a: int  # of 32 bits
    w: int  # of 64 bits
    group: Any = 0  # lanes in which this is equal have the same mask in `g`
    tally: int = 0
    jump: str = ""  # "break", "continue" or "return", until it gets there


class Piece(NamedTuple):
    text: str
    run: Any


def each(text, function):
    """An expression that a lane works out alone."""
    return Piece(text, lambda lanes: [function(lane) for lane in lanes])


def shared(text, function):
    """An expression that is the same in all the lanes."""
    return Piece(text, lambda lanes: [function(lanes)] * len(lanes))


def bits_of(lanes):
    return sum(1 << lane.number for lane in lanes)


def runs(labels):
    """Numbers the stretches of equal labels."""
    return [number for number, (_, run) in enumerate(itertools.groupby(labels)) for _ in run]


def tally(lane):
    lane.tally += 1
    return lane.tally - 1


VALUES = [
    each("a", lambda lane: lane.a),
    each("w", lambda lane: lane.w),
    each("u", lambda lane: UNIFORM),
    each("1u", lambda lane: 1),
    each("keys[t]", lambda lane: lane.key),
    each("((u64)keys[t] << 32)", lambda lane: lane.key << 32),
    each("__atomic_fetch_add(&tallies[t], 1, __ATOMIC_RELAXED)", tally),
    shared("FIRST(a)", lambda lanes: lanes[0].a),
    shared("((u64)FIRST(a) << 32)", lambda lanes: lanes[0].a << 32),
    shared("((u64)FIRST(keys[t]) << 32)", lambda lanes: lanes[0].key << 32),
    shared("__builtin_amdgcn_ballot_w64(a & 4)", lambda lanes: bits_of(x for x in lanes if x.a & 4)),
    shared("(__builtin_amdgcn_ballot_w64(1) << 32)", lambda lanes: bits_of(lanes) << 32),
]
KEYS = [
    each("keys[t]", lambda lane: lane.key),
    each("(a >> 9 & 3)", lambda lane: lane.a >> 9 & 3),
    each("((u64)keys[t] << 32)", lambda lane: lane.key),
    each("(w & 0x100000100)", lambda lane: lane.w & 0x100000100),
]
# The constants that an expansion has too.
IDENTITIES = [0, 1, 2**31 - 1, 2**31, 2**32 - 1, 0x7F800000, 0xFFFFFFFF00000000, 2**63]


class Operation(NamedTuple):
    name: str  # as in a builtin
    functor: str  # as in the header, if it has one
    combine: Any
    identity: Any  # from the number of bits


def signed(choose):
    return lambda x, y, bits: choose(x, y, key=lambda number: number ^ 1 << bits - 1)


def plain(function):
    return lambda x, y, bits: function(x, y) % 2**bits


INTEGER_OPERATIONS = [
    *[Operation("add", "plus", plain(operator.add), lambda bits: 0)] * 3,
    Operation("mul", "", plain(operator.mul), lambda bits: 1),
    Operation("xor", "bit_xor", plain(operator.xor), lambda bits: 0),
    Operation("and", "bit_and", plain(operator.and_), lambda bits: 2**bits - 1),
    Operation("or", "bit_or", plain(operator.or_), lambda bits: 0),
    Operation("umin", "less", plain(min), lambda bits: 2**bits - 1),
    Operation("umax", "greater", plain(max), lambda bits: 0),
    Operation("smin", "less", signed(min), lambda bits: 2 ** (bits - 1) - 1),
    Operation("smax", "greater", signed(max), lambda bits: 2 ** (bits - 1)),
]
# Floats are whole numbers from 0 to 15, so no sum rounds. An infinite result is read as -1 or 1,000.
FLOAT_OPERATIONS = [
    Operation("fadd", "plus", plain(operator.add), lambda bits: 0),
    Operation("fmin", "less", plain(min), lambda bits: 1000),
    Operation("fmax", "greater", plain(max), lambda bits: -1),
]
FLOATS = {16: "_Float16", 32: "float", 64: "double"}


class Kernel:
    """`dialect` is "c" for the builtins, or "header". Through clang, an arm that leaves has no wave operation."""

    def __init__(self, seed, wave, dialect="c"):
        self.rng, self.wave, self.is_c, self.name = random.Random(seed), wave, dialect == "c", f"k{seed}"
        self.block = self.rng.choice([wave, 2 * wave, *(self.rng.randint(1, 2 * wave + 9) for _ in range(4))])
        self.n = self.rng.choice([self.block, self.rng.randint(1, self.block)])
        self.keys = [self.rng.randrange(limit) for limit in [self.rng.choice([1, 3, 5, 40])] * self.n]
        self.starts = [self.rng.getrandbits(64) for _ in range(self.n)]
        self.totals = [0] * 4
        self.body = self.sequence(self.rng.randrange(4), False, self.site())
        group = "u64 g = ~0ul" if self.is_c else "coalesced_group g = coalesced_threads()"
        self.source = (
            f"KERNEL({self.name}) {{\nunsigned t = __builtin_amdgcn_workitem_id_x();\nif (t >= n) return;\n"
            f"u64 w = out[t]; unsigned a = (unsigned)w; {group};\n{self.body.text}END\n}}\n"
        )

    def expected(self):
        """`out`, `tallies` and `totals` after a run."""
        self.totals[:] = [0] * 4
        lanes = [Lane(t % self.wave, self.keys[t], w % 2**32, w) for t, w in enumerate(self.starts)]
        for first in range(0, self.n, self.wave):
            self.body.run(lanes[first : first + self.wave])
        out = [(lane.w + lane.a) % 2**64 for lane in lanes]
        return [out, [lane.tally for lane in lanes], [total % 2**32 for total in self.totals]]

    def sequence(self, depth, in_loop, *more):
        pieces = [self.statement(depth, in_loop) for _ in range(self.rng.randint(1, 3))]
        for piece in more:
            pieces.insert(self.rng.randint(0, len(pieces)), piece)

        def run(lanes):
            for piece in pieces:
                if lanes := [lane for lane in lanes if not lane.jump]:
                    piece.run(lanes)

        return Piece("".join(piece.text for piece in pieces), run)

    def statement(self, depth, in_loop):
        if depth and self.rng.random() < 0.6:
            return self.rng.choice([self.branch, self.loop, self.loop_over_keys, self.leave])(depth - 1, in_loop)
        return self.rng.choice([self.site] * 4 + [self.use, self.atomic, self.constant, self.regroup])()

    # Plain statements

    def mix(self, value, before=""):
        def run(lanes):
            for lane, number in zip(lanes, value.run(lanes), strict=True):
                lane.w = (lane.w * 3 + number) % 2**64
                lane.a = (lane.a * 69069 + (lane.w >> 29)) % 2**32

        return Piece(f"{{ {before}w = w * 3 + {value.text}; a = a * 69069 + (unsigned)(w >> 29); }}\n", run)

    def use(self):
        return self.mix(self.rng.choice(VALUES))

    def atomic(self):
        def run(lanes):
            for lane in lanes:
                self.totals[lane.key % 4] += lane.a

        return Piece("__atomic_fetch_add(&totals[keys[t] % 4], a, __ATOMIC_RELAXED);\n", run)

    def constant(self):
        number, name = self.rng.choice(IDENTITIES), self.rng.choice("aw")
        number %= 2**32 if name == "a" else 2**64
        return Piece(f"{name} = {number:#x};\n", lambda lanes: [setattr(lane, name, number) for lane in lanes])

    # Groups and sites

    def partition(self):
        """A mask or a group. Lanes in which its function gives the same belong together."""
        key, size = self.rng.choice(KEYS), self.rng.choice([2**k for k in range(1, self.wave.bit_length())])
        width = "i64" if "w" in key.text or "u64" in key.text else "i32"
        one, own = (lambda lanes: [0] * len(lanes)), (lambda lanes: [lane.group for lane in lanes])
        tiles = Piece(f"tiled_partition<{size}>()", lambda lanes: [lane.number // size for lane in lanes])
        choices = [
            (Piece("coalesced_threads()", one), "~0ul"),
            (Piece("coalesced_threads()", one), "__builtin_amdgcn_read_exec()"),
            (Piece("mask_partition(g.mask())", own), "g"),
            (tiles, f"({2**size - 1:#x}ul << (LANE & {64 - size}))"),
            (tiles, f"({2**size - 1:#x}ul << (LANE & {64 - size}))"),
            (
                each("binary_partition(coalesced_threads(), LANE & 1)", lambda lane: lane.number % 2),
                "(0x5555555555555555ul << (LANE & 1))",
            ),
            (
                Piece(f"labeled_partition(coalesced_threads(), {key.text})", key.run),
                f"__builtin_amdgcn_wave_match_any_{width}({key.text})",
            ),
            (
                Piece(f"run_partition(coalesced_threads(), {key.text})", lambda lanes: runs(key.run(lanes))),
                f"__builtin_amdgcn_wave_match_run_{width}({key.text})",
            ),
        ]
        group, mask = self.rng.choice(choices)
        return group._replace(text=mask) if self.is_c else group

    def regroup(self):
        """Lanes that keep their old mask must not meet those with a new one, so the new groups are used at once."""
        partition, body = (
            self.partition(),
            self.sequence(0, False, self.site()) if self.rng.randrange(2) else self.site(),
        )

        def run(lanes):
            outer = [lane.group for lane in lanes]
            for lane, label in zip(lanes, partition.run(lanes), strict=True):
                lane.group = label
            body.run(lanes)
            for lane, label in zip(lanes, outer, strict=True):
                lane.group = label

        type = "u64" if self.is_c else "coalesced_group"
        return Piece(f"{{ {type} inner = {partition.text}; {{ {type} g = inner;\n{body.text}}} }}\n", run)

    def site(self):
        rng, is_float = self.rng, self.rng.randrange(4) == 0
        operations = FLOAT_OPERATIONS if is_float else INTEGER_OPERATIONS
        op = rng.choice([op for op in operations if self.is_c or op.functor])
        bits = rng.choice([16, 32, 64] if is_float else [32, 64, 64])
        kind, partition = rng.choice(["reduce", "inclusive_scan", "exclusive_scan"]), self.partition()
        terms = rng.sample(VALUES, rng.randint(1, 2))

        def results(lanes):
            values = [sum(x) % (16 if is_float else 2**bits) for x in zip(*(t.run(lanes) for t in terms), strict=True)]
            labels, found = partition.run(lanes), []
            for place, label in enumerate(labels):
                end = {"reduce": len(lanes), "inclusive_scan": place + 1, "exclusive_scan": place}[kind]
                own = [value for value, other in zip(values[:end], labels, strict=False) if other == label]
                found.append(functools.reduce(lambda x, y: op.combine(x, y, bits), own) if own else op.identity(bits))
            return found

        unsigned = {32: "unsigned", 64: "u64"}.get(bits)
        type = FLOATS[bits] if is_float else {32: "int", 64: "long"}[bits] if op.name[0] == "s" else unsigned
        value = "(u64)" + " + ".join(term.text for term in terms)
        value = f"({type})(int)(({value}) & 15)" if is_float else f"({type})({value})"
        if self.is_c:
            name = f"__builtin_amdgcn_wave_{kind}_wrt_divergent_mask_{op.name}_{'f' if is_float else 'i'}{bits}"
            call = f"{name}({value}, {partition.text}, {rng.choice([0, 0, 0, 1, 2])})"
        else:
            first = f", ({type}){op.identity(bits)}{'' if is_float else 'ul'}" if kind == "exclusive_scan" else ""
            call = f"{kind}({partition.text}, {value}, {op.functor}<{type}>(){first})"
        read = "(u64)(r < 0 ? -1 : r > 999 ? 1000 : (int)r)" if is_float else f"({unsigned})r"
        return self.mix(Piece(read, results), f"{type} r = {call}; ")

    # Control flow

    def condition(self):
        bit = self.rng.randrange(8, 24)
        return self.rng.choice(
            [
                each(f"a >> {bit} & 1", lambda lane: lane.a >> bit & 1),
                each(f"(a >> {bit} & 7) == 0", lambda lane: lane.a >> bit & 7 == 0),
                each(f"LANE < {bit}", lambda lane: lane.number < bit),
                each("LANE == 0", lambda lane: lane.number == 0),
                each("keys[t] & 1", lambda lane: lane.key & 1),
                each(f"u >> {bit + 32} & 1", lambda lane: UNIFORM >> bit + 32 & 1),
            ]
        )

    def choice(self, condition, yes, no):
        def run(lanes):
            holds = condition.run(lanes)
            yes.run([lane for lane, taken in zip(lanes, holds, strict=True) if taken])
            no.run([lane for lane, taken in zip(lanes, holds, strict=True) if not taken])

        return Piece(f"if ({condition.text}) {{\n{yes.text}}} else {{\n{no.text}}}\n", run)

    def branch(self, depth, in_loop):
        other = self.sequence(depth, in_loop) if self.rng.randrange(2) else NOTHING
        return self.choice(self.condition(), self.sequence(depth, in_loop), other)

    def leave(self, depth, in_loop):
        way = self.rng.choice(["break", "break", "continue", "return"]) if in_loop else "return"
        arm = self.sequence(depth, in_loop) if self.is_c and self.rng.randrange(4) else self.atomic()
        return self.choice(self.condition(), jumping(arm, way), NOTHING)

    def loop(self, depth, in_loop):
        body = self.sequence(depth, True)
        limit = self.rng.choice([each("keys[t] % 3 + 1", lambda lane: lane.key % 3 + 1), each("2", lambda lane: 2)])

        def run(lanes):
            limits = dict(zip(lanes, limit.run(lanes), strict=True))
            passes(lanes, body, lambda lane, done: done < limits[lane])

        return Piece(f"for (unsigned i = 0; i < {limit.text}; i++) {{\n{body.text}}}\n", run)

    def loop_over_keys(self, depth, in_loop):
        if not self.is_c:
            return self.loop(depth, in_loop)
        is_next = Piece("keys[t] % 4 == FIRST(keys[t] % 4)", lambda all: [x.key % 4 == all[0].key % 4 for x in all])
        body = self.choice(is_next, jumping(self.sequence(depth, False), "break"), NOTHING)
        return Piece(f"for (;;) {body.text}", lambda lanes: passes(lanes, body, lambda lane, done: True))


NOTHING = Piece("", lambda lanes: None)


def jumping(arm, way):
    def run(lanes):
        if lanes:
            arm.run(lanes)
        for lane in lanes:
            lane.jump = lane.jump or way

    return Piece(arm.text + ("END\n" if way == "return" else f"{way};\n"), run)


def passes(lanes, body, goes_on):
    done = 0
    while inside := [lane for lane in lanes if not lane.jump and goes_on(lane, done)]:
        body.run(inside)
        done += 1
        for lane in inside:
            lane.jump = "" if lane.jump == "continue" else lane.jump
    for lane in lanes:
        lane.jump = "" if lane.jump == "break" else lane.jump
