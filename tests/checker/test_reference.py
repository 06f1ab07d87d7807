"""The reference, against recorded hardware results and against a model that takes one lane at a time."""

import math
import operator
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.reductions import FLOAT_OPERATIONS, H100_OPERATIONS, INTEGER_OPERATIONS, h100_warps, reduction_of
from wavecc.checker import reference
from wavecc.checker.cases import Subject, generate

NAN, INF = math.nan, math.inf
FORMATS = {16: "<e", 32: "<f", 64: "<d"}


def u64(*rows):
    return np.array(rows, np.uint64)


def float_of(bits, width):
    return struct.unpack(FORMATS[width], bits.to_bytes(width // 8, "little"))[0]


def bits_of(number, width):
    try:
        return int.from_bytes(struct.pack(FORMATS[width], number), "little")
    except OverflowError:
        return bits_of(math.copysign(INF, number), width)


def model_integers(name, width, values):
    if name[1:] in ("min", "max"):
        flip = (name[0] == "s") << width - 1
        return (min if name[1:] == "min" else max)(values, key=lambda value: value ^ flip)
    if name in ("add", "sub", "mul"):
        return {"add": sum(values), "sub": -sum(values), "mul": math.prod(values)}[name] % 2**width
    rule = {"and": all, "or": any, "xor": lambda bits: sum(bits) % 2}[name]
    return sum(rule([value >> bit & 1 for value in values]) << bit for bit in range(width))


def model_floats(name, width, values):
    numbers = [float_of(value, width) for value in values]
    if name in ("fadd", "fsub", "fmul"):
        total = {"fadd": -0.0, "fsub": 0.0, "fmul": 1.0}[name]
        for number in numbers:
            total = float_of(bits_of(getattr(operator, name[1:])(total, number), width), width)
        return total
    ordered = sorted((n for n in numbers if not math.isnan(n)), key=lambda n: (n, math.copysign(1, n)))
    if not ordered or (name in ("fminimum", "fmaximum") and len(ordered) < len(numbers)):
        return NAN
    return ordered[0 if "min" in name else -1]


@st.composite
def waves(draw, values):
    lanes = draw(st.sampled_from([4, 8, 64]))
    active = sorted(draw(st.sets(st.integers(0, lanes - 1), min_size=1, max_size=10)))
    exec = sum(1 << lane for lane in active)
    given = {
        lane: (draw(values), draw(st.integers(0, 2**64 - 1)) << draw(st.sampled_from([0, lane]))) for lane in active
    }
    rows = [given.get(lane, (1, 1)) for lane in range(lanes)]
    return exec, [value for value, _ in rows], [mask % 2**64 for _, mask in rows], draw(st.sampled_from([32, 64]))


def groups(exec, values, masks, mask_bits):
    """For each lane, the values of its group in lane order."""

    def leader(lane):
        named = (n for n in range(len(values)) if exec >> n & 1 and masks[lane] >> n % mask_bits & 1)
        return next(named, None) if exec >> lane & 1 else None

    leaders = [leader(lane) for lane in range(len(values))]
    return [[v for v, other in zip(values, leaders, strict=True) if other == own is not None] for own in leaders]


def reduced(builtin, exec, values, masks, mask_bits):
    leaders = reference.leaders_of(reference.effective_masks(u64(masks), u64(exec), mask_bits))
    return reference.reduce(reduction_of(builtin), u64(values), leaders)[0].tolist()


@pytest.mark.parametrize("width", [1, 8, 16, 32, 64])
@settings(max_examples=25)
@given(data=st.data())
def test_integers(width, data):
    wave = data.draw(waves(st.integers(-(2**width), 2**width).map(lambda value: value % 2**width)))
    for name in INTEGER_OPERATIONS:
        expected = [model_integers(name, width, group) if group else 0 for group in groups(*wave)]
        assert reduced(f"{name}_i{width}", *wave) == expected, name


@pytest.mark.parametrize("width", [16, 32, 64])
@settings(max_examples=40)
@given(data=st.data())
def test_floats(width, data):
    numbers = st.floats(width=width) | st.sampled_from([0.0, -0.0, NAN, INF, -INF])
    wave = data.draw(waves(numbers.map(lambda number: bits_of(number, width)) | st.integers(0, 2**width - 1)))
    for name in FLOAT_OPERATIONS:
        expected = [repr(model_floats(name, width, group) if group else 0.0) for group in groups(*wave)]
        assert [repr(float_of(bits, width)) for bits in reduced(f"{name}_f{width}", *wave)] == expected, name


FIRST_RESULTS = {"fadd": -0.0, "fmul": 1.0} | {n: INF if "min" in n else -INF for n in FLOAT_OPERATIONS[3:]}


@pytest.mark.parametrize("kind", ["inclusive", "exclusive"])
@settings(max_examples=25)
@given(data=st.data())
def test_scans(kind, data):
    special = st.sampled_from([0.0, -0.0, NAN, INF, -INF]).map(lambda number: bits_of(number, 16))
    wave = exec, values, masks, mask_bits = data.draw(waves(special | st.integers(0, 2**16 - 1)))
    members = groups(exec, range(len(values)), masks, mask_bits)
    seen = [[values[n] for n in group if n < lane + (kind == "inclusive")] for lane, group in enumerate(members)]
    firsts = {"smin": [0x7FFF], "smax": [0x8000], "umin": [0xFFFF], "umax": [0]}
    for name in set(INTEGER_OPERATIONS) - {"sub"}:
        results = [model_integers(name, 16, prefix or firsts.get(name, [])) for prefix in seen]
        assert reduced(f"{kind}_{name}_i16", *wave) == [r if g else 0 for r, g in zip(results, members, strict=True)]
    for name, first in FIRST_RESULTS.items():
        results = [model_floats(name, 16, prefix) if prefix else first for prefix in seen]
        got = [repr(float_of(bits, 16)) for bits in reduced(f"{kind}_{name}_f16", *wave)]
        assert got == [repr(r if g else 0.0) for r, g in zip(results, members, strict=True)], name


@pytest.mark.parametrize("name", H100_OPERATIONS)
def test_h100(name):
    warps = h100_warps()
    effective = reference.effective_masks(warps["mask"], warps["exec"], 32)
    assert reference.meets_contract(effective, warps["exec"], 0).all()
    results = reference.reduce(reduction_of(f"{name}_i32"), warps["value"], reference.leaders_of(effective))
    np.testing.assert_array_equal(results, warps[name])


@pytest.mark.parametrize(
    ("exec", "masks", "strong", "weak"),
    [
        (0b0111, [0b101, 0b010, 0b101, 0], True, True),
        (0b0110, [0, 0b0111, 0b1110, 0], True, True),  # bits of inactive lanes do not count
        (0b0011, [0b01, 0b01, 0, 0], False, True),  # lane 1 leaves itself out
        (0b0011, [0b11, 0b10, 0, 0], False, True),  # lane 0 names a lane that has another mask
        (0b0011, [0b01, 0b100, 0, 0], False, False),
    ],
)
def test_contract(exec, masks, strong, weak):
    effective = reference.effective_masks(u64(masks), u64(exec), 64)
    assert [bool(reference.meets_contract(effective, u64(exec), s)[0]) for s in (0, 1, 2)] == [strong, weak, strong]


def is_allowed(name, strategy, values, results):
    reduction = reduction_of(f"{name}_f32")
    values, results = (reference.to_bits([row], reduction.scalar) for row in (values, results))
    got = np.broadcast_to(results.reshape(1, -1), values.shape)
    return not reference.wrong_lanes(reduction, strategy, values, np.zeros(values.shape, int), got).any()


@pytest.mark.parametrize(
    ("name", "values", "result", "by_the_loop", "by_the_others"),
    [
        ("fadd", [2**24, 1, 1], 2**24, True, True),
        ("fadd", [2**24, 1, 1], 2**24 + 2, False, True),
        ("fadd", [2**24, 1, 1], 2**24 + 8, False, False),
        ("fadd", [2**22, 1, 1], 2**22 + 2.5, False, False),  # exact in any order
        ("fadd", [2**24, 1], 2**24 + 2, False, False),  # two values have one order
        ("fadd", [-0.0, -0.0, -0.0], 0.0, False, False),
        ("fadd", [1, 2, -3], -0.0, False, False),
        ("fsub", [0.0, 0.0], -0.0, False, False),
        ("fadd", [3e38, 3e38, -3e38], 3e38, False, True),
        ("fadd", [INF, 1, 0.1, 0.2], NAN, False, False),
        ("fadd", [INF, -INF, 3e38, 3e38, 3e38], INF, False, False),
        ("fadd", [NAN, 1, 2], -NAN, True, True),
        ("fmul", [3, 5, 7], 105.00001, False, False),
        ("fmul", [1e30, 1e30, 1e-30], 1e30, False, True),
        ("fmul", [1e30, 1e30, 1e-30], -1e30, False, False),
        ("fmul", [0, 2, 3], NAN, False, False),
        ("fmul", [1e-45, 1, -1], -0.0, False, False),  # a flushed subnormal
        ("fmin", [0.0, -0.0], 0.0, True, True),
        ("fmin", [-0.0, -0.0], 0.0, False, False),
        ("fmax", [NAN, 1], NAN, False, False),
        ("fminimum", [0.0, -0.0], 0.0, False, False),
        ("fmaximumnum", [0.0, -0.0], -0.0, False, False),
    ],
)
def test_judge(name, values, result, by_the_loop, by_the_others):
    assert [is_allowed(name, s, values, result) for s in (0, 1, 2)] == [by_the_others, by_the_loop, by_the_others]


@pytest.mark.parametrize(
    ("name", "values", "results"),
    [
        ("fadd", [2**24, 1, 1], [2**24, 2**24, 2**24 + 2]),
        ("fadd", [NAN, 1], [NAN, -NAN]),
        ("fmin", [0.0, -0.0], [0.0, -0.0]),
    ],
)
def test_a_group_must_agree_in_every_bit(name, values, results):
    assert all(is_allowed(name, 0, values, result) for result in results)
    assert not is_allowed(name, 0, values, results)


@pytest.mark.parametrize("width", [16, 32, 64])
@pytest.mark.parametrize("name", ["fadd", "fsub", "fmul"])
@pytest.mark.parametrize("lanes", [4, 64])
@np.errstate(all="ignore")
def test_the_judge_allows_every_order(name, width, lanes):
    reduction, random = reduction_of(f"{name}_f{width}"), np.random.default_rng(0)
    values = generate(Subject(reduction, 0, lanes), 1500, random).values
    for _ in range(3):
        terms = list(reference.to_numbers(values, reduction.scalar).T)
        while len(terms) > 1:
            first, second = (terms.pop(random.integers(len(terms))) for _ in range(2))
            terms.append(first * second if name == "fmul" else first + second)
        totals = reference.to_bits(0 - terms[0] if name == "fsub" else terms[0], reduction.scalar)
        got = np.broadcast_to(totals[:, None], values.shape)
        assert not reference.wrong_lanes(reduction, 0, values, np.zeros(values.shape, int), got).any()
