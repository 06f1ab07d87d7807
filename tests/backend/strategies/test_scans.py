"""The scans, and the reductions of halves.

The tests take a sample. `python tests/backend/strategies/test_scans.py`, with `tests` on `PYTHONPATH`, takes every
builtin on every target, with every strategy and every partition of 8 lanes.
"""

import math
import operator
from dataclasses import replace
from functools import cache, reduce
from itertools import cycle, product

import numpy as np
import pytest

import wavecc
from support.devices import LAVAPIPE_LANES, need_device
from support.reductions import (
    FAMILIES,
    HALVES,
    PRELUDE,
    SCANS,
    STAGES,
    STRATEGIES,
    TARGETS,
    assert_results,
    assert_right,
    assert_verifies,
    c_function,
    c_name,
    c_type,
    call,
    cases_for,
    cluster_mask,
    partitions,
    subject_of,
)
from support.spirv import validate

NAMES = SCANS + HALVES
SAMPLES = list(product(FAMILIES, STRATEGIES))

# For 8 lanes. Every order gives one result, and a lane that is missed or counted twice gives another.
INTEGERS = [0x9E3779B97F4A7C15 * (2 * n + 3) ** 5 % 2**64 for n in range(8)]
SUMMANDS = [-0.0, 1.0, -2.0, 4.0, 8.0, -16.0, 32.0, 64.0]
FACTORS = [3.0, -0.5, 5.0, 4.0, -0.4375, 16.0, 0.6875, -1.0]
EXTREMES = [math.nan, 3.0, -1.0, math.nan, 7.0, -math.inf, 0.5, math.inf]


def model(name, bits):
    """The lanes' values, the function that reduces some of them, and its result for none. All in plain Python."""
    if name in ("fadd", "fsub", "fmul"):
        start = {"fadd": -0.0, "fsub": 0.0, "fmul": 1.0}[name]
        return FACTORS if name == "fmul" else SUMMANDS, lambda v: reduce(getattr(operator, name[1:]), v, start), start
    pick = min if "min" in name else max
    if name in ("fminimum", "fmaximum"):
        return EXTREMES, lambda v: math.nan if any(map(math.isnan, v)) else pick(v), -pick(math.inf, -math.inf)
    if name.startswith("f"):
        return EXTREMES, lambda v: pick((x for x in v if x == x), default=math.nan), -pick(math.inf, -math.inf)
    values, ones = [value % 2**bits for value in INTEGERS], 2**bits - 1
    if name[1:] in ("min", "max"):
        flip = (name[0] == "s") << bits - 1
        return values, lambda v: pick(v, key=flip.__xor__), (ones if pick is min else 0) ^ flip
    combine = getattr(operator, f"__{name}__")
    return values, lambda v: reduce(combine, v) & ones, {"mul": 1, "and": ones}.get(name, 0)


@cache
def values_and_results(builtin):
    """Arrays [8] and [4140, 8]."""
    *kind, name, type = builtin.split("_")
    values, total, of_none = model(name, int(type[1:]))
    subsets = [[value for lane, value in enumerate(values) if subset >> lane & 1] for subset in range(1, 256)]
    dtype = f"{type[0].replace('i', 'u')}{int(type[1:]) // 8}"
    ends = np.arange(8, dtype=np.uint64) + (kind == ["inclusive"]) if kind else np.uint64(8)
    return np.array(values, dtype), np.array([of_none, *map(total, subsets)], dtype)[partitions() & (1 << ends) - 1]


def assert_partitions_right(run, builtin, wave, step):
    """The 8 lanes lie across each boundary of a row. The other lanes are off in one wave, and a group in the next."""
    values, expected = values_and_results(builtin)
    groups, expected = partitions()[::step], expected[::step]
    for number, first in enumerate(range(12, wave - 8, 16) or [wave // 2 - 4]):
        window, inside = slice(first, first + 8), 0xFF << first
        outside = (1 << wave) - 1 ^ inside
        given, masks = np.ones((len(groups), wave), values.dtype), np.full((len(groups), wave), outside, np.uint64)
        given[:, window], masks[:, window] = values, groups << first
        exec = np.resize(np.roll(np.array([inside, inside | outside], np.uint64), number), len(groups))
        results = run(given, masks, exec).view(values.dtype)[:, window]
        np.testing.assert_array_equal(results, expected, f"{builtin} from lane {first}")
        if expected.dtype.kind == "f":
            assert (np.signbit(results) == np.signbit(expected))[expected == 0].all(), f"{builtin}: a zero's sign"


def assert_builtins_right(target, wave, strategy, names, step):
    program = wavecc.compile(PRELUDE + "".join(c_function(name, name, strategy) for name in names), target, wave)
    for name, stage in product(names, STAGES):

        def run(values, masks, exec, name=name, stage=stage):
            return call(program, name, values, masks, exec=exec, stage=stage)

        assert_right(program, name, subject_of(program, name, strategy), stage, count=160, most_groups=4 + 60 // step)
        if step == 1 or "add" in name:
            assert_partitions_right(run, name, wave, step)
    assert_verifies(program)


@pytest.mark.parametrize(("target", "strategy"), SAMPLES, ids=str)
def test_builtins(target, strategy):
    assert_builtins_right(*target, strategy, NAMES[SAMPLES.index((target, strategy)) :: 25], step=61)


def assert_device_right(device, strategy, names, step):
    program = wavecc.compile(PRELUDE + "".join(c_function(name, name, strategy) for name in names), "vulkan")
    validate(program.emit("spv"))
    for name in names if device.subgroup_size >= 8 else ():

        def run(values, masks, exec, name=name):
            return program.call(name, values, masks, exec=exec)

        assert_partitions_right(run, name, device.subgroup_size, step)
    report = program.check(cases=200)
    assert report, str(report)


@pytest.mark.parametrize("strategy", [0, 1])
def test_builtins_on_vulkan(device, strategy):
    assert_device_right(device, strategy, ["exclusive_fadd_f16", *NAMES[strategy + 2 :: 31]], step=61)


def assert_clusters_right(target, wave, rows):
    """Each row is a builtin, and the bits of the lane number that vary within a group."""
    functions = (c_function(f"f{n}", name, 0, mask=cluster_mask(bits)) for n, (name, bits) in enumerate(rows))
    program = wavecc.compile(PRELUDE + "".join(functions), target, wave)
    if target != "vulkan":
        for n, (name, bits) in enumerate(rows):
            assert_right(program, f"f{n}", subject_of(program, name, 0, lane_bits=bits), "final", count=100)
    report = program.check(cases=100)
    assert report, str(report)


@pytest.mark.parametrize(("target", "wave"), FAMILIES)
def test_clusters(target, wave):
    shapes = [0, 2, 7, 0b11100, 31, wave - 2, wave - 1]
    names = cycle(SCANS[FAMILIES.index((target, wave)) :: 7])
    assert_clusters_right(target, wave, list(zip(names, shapes, strict=False)))


@pytest.mark.parametrize(("target", "wave"), [("gfx1100", 32), ("gfx1201", 64)])
def test_a_long_sum_keeps_its_carries(target, wave):
    assert_clusters_right(target, wave, [("inclusive_add_i64", bits) for bits in (7, 28, wave - 1)])


def test_clusters_on_vulkan(device):
    assert_clusters_right("vulkan", None, [("exclusive_fadd_f32", 63), ("inclusive_smin_i64", 3)])


def assert_uniform_right(target, wave, names):
    def first_lane(name):
        bits = {"16": "short", "32": "int", "64": "long"}[name[-2:]]
        return f"__builtin_bit_cast({c_type(name)}, ({bits})first(__builtin_bit_cast({bits}, v)))"

    source = """static unsigned word(unsigned v) { return __builtin_amdgcn_readfirstlane(v); }
        static u64 first(u64 v) { return (u64)word(v >> 32) << 32 | word(v); }"""
    source += "".join(c_function(name, name, 0, first_lane(name)) for name in names)
    program = wavecc.compile(PRELUDE + source, target, wave)
    for name in names if target != "vulkan" else ():
        assert_right(program, name, subject_of(program, name, 0, uniform_value=True), "final", count=100)
    report = program.check(cases=100)
    assert report, str(report)
    assert any("a uniform value" in site.assumptions for site in report.sites)


def test_uniform_values():
    names = ["inclusive_add_i64", "exclusive_add_i32", "inclusive_xor_i32", "exclusive_smin_i32", "exclusive_fmax_f16"]
    assert_uniform_right("gfx942", 64, names)


def assert_together_right(target, wave, strategy, names, mask="m", lane_bits=None):
    """Calls on one mask share an expansion."""
    lines = [
        f"void all(u64 *table, unsigned row, u64 m) {{ u64 *slots = table + row * {len(names)}, mask = {mask};",
        *(f"{c_type(name)} v{n} = *({c_type(name)} *)&slots[{n}];" for n, name in enumerate(names)),
        *(f"v{n} = {c_name(name)}(v{n}, mask, {strategy});" for n, name in enumerate(names)),
        *(f"*({c_type(name)} *)&slots[{n}] = v{n};" for n, name in enumerate(names)),
    ]
    program = wavecc.compile(PRELUDE + "\n".join(lines) + "}", target, wave)
    if target == "vulkan":
        report = program.check(cases=200)
        assert report, str(report)
        return
    subjects = [subject_of(program, name, strategy, lane_bits=lane_bits) for name in names]
    lanes = cases_for(subjects[0], count=200, most_groups=4)
    values = [cases_for(subject, count=200).values[-len(lanes) :] for subject in subjects]
    table, rows = np.stack(values, axis=-1), np.arange(lanes.masks.size).reshape(lanes.masks.shape)
    call(program, "all", table, rows, lanes.masks, exec=lanes.exec, stage="final")
    for n, subject in enumerate(subjects):
        assert_results(subject, replace(lanes, values=values[n]), table[..., n], names[n])


MIXED = ["exclusive_add_i32", "add_i32", "inclusive_umax_i32", "exclusive_fmin_f32", "smin_i64", "fsub_f16"]


@pytest.mark.parametrize(("target", "wave"), FAMILIES)
def test_scans_and_reductions_together(target, wave):
    assert_together_right(target, wave, 0, MIXED)


@pytest.mark.parametrize(("wave", "strategy", "first"), [(32, 2, 1), (64, 0, 2), (64, 0, 5)])
def test_whole_wave_tuples_above_the_saved_registers(wave, strategy, first):
    assert_together_right("gfx1100", wave, strategy, [*NAMES[first::13], "umin_i32", "fadd_f64"])


def sweep():
    shapes = [0, 1, 2, 4, 8, 16, 32, 3, 5, 6, 7, 12, 15, 18, 24, 28, 30, 31, 48, 60, 62, 63]
    mixes = [MIXED, *([*NAMES[n::13], "umin_i32", "fadd_f64"] for n in range(13))]
    for number, (target, wave) in enumerate([*(("vulkan", lanes) for lanes in LAVAPIPE_LANES), *TARGETS]):
        with pytest.MonkeyPatch.context() as patch:
            device = target == "vulkan" and need_device(patch, wave)
            fitting, asked = [bits for bits in shapes if bits < wave], None if device else wave
            for strategy in STRATEGIES:
                if device:
                    assert_device_right(device, strategy, NAMES, step=1)
                else:
                    assert_builtins_right(target, wave, strategy, NAMES, step=1)
            rows = [*product(["inclusive_add_i32", "exclusive_add_i32", "exclusive_fmul_f64"], fitting)]
            assert_clusters_right(target, asked, rows + list(zip(NAMES, cycle(np.roll(fitting, number).tolist()))))
            assert_uniform_right(target, asked, NAMES)
            for names, bits in zip(mixes[number % 3 :: 3], cycle([wave - 1, 3, 1, wave - 2]), strict=False):
                assert_together_right(target, asked, 0, names)
                assert_together_right(target, asked, 2, names)
                assert_together_right(target, asked, 0, names, cluster_mask(bits), bits)
        print(f"{target} with {wave} lanes: right", flush=True)


if __name__ == "__main__":
    sweep()
