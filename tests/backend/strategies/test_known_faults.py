"""Wrong results that other compilers and libraries have shipped. The right ones are written out."""

import re

import numpy as np
import pytest

import wavecc
from support.reductions import (
    FAMILIES,
    PRELUDE,
    STAGES,
    STRATEGIES,
    assert_verifies,
    c_function,
    c_type,
    call,
    expect,
)
from support.tools import need

NAN = float("nan")
PARITY = "0x5555555555555555ul << (LANE & 1)"

# The name, the builtin, EXEC, the active lanes' values, and the result in each of those lanes. The mask is EXEC.
ONE_GROUP = [
    ("logical_for_bitwise", "or_i32", 0x5, [2, 4], 6),
    ("inactive_zero_takes_part", "smax_i32", 0x7, [-5, -3, -9], -3),
    ("infinity_as_identity", "fmax_f32", 0x3, [NAN, NAN], NAN),
    ("nan_beats_a_number", "fmax_f32", 0x3, [NAN, -2], -2),
    ("differences_subtracted_again", "fsub_f32", 0xF, [1, 2, 3, 4], -10),
    ("nan_lost", "fminimum_f32", 0x7, [1, NAN, -1], NAN),
    ("row_counted_twice", "add_i32", -1, [1] + [0] * 63, 1),
    ("no_shuffle_across_halves", "add_i32", 1 << 32 | 1, [1, 2], 3),
]
BUILTINS = sorted({row[1] for row in ONE_GROUP})
# A mask that the compiler can see through takes another path than one that it cannot.
MASKS = {"given": "m", "known": "__builtin_amdgcn_read_exec()"}
OTHERS = {
    "count_given": ("add_i32", "1", "m"),
    "count_known": ("add_i32", "1", PARITY),
    "xor_given": ("xor_i32", "30", "m"),
    "xor_known": ("xor_i32", "30", PARITY),
    "halves_known": ("add_i32", "v", "0xFFFFFFFFul << (LANE & 32)"),
    "fours_known": ("add_i32", "v", "0xFul << (LANE & ~3)"),
    "umax_i32_given": ("umax_i32", "v", "m"),
    "leader_known": ("umax_i32", "v", "7ul"),
    "uniform_value": ("umax_i32", "__builtin_amdgcn_readfirstlane(v)", "m"),
}


@pytest.fixture(scope="module", params=[*FAMILIES, ("gfx1100", 32)], ids="{0[0]}-{0[1]}".format)
def program(request):
    rows = OTHERS | {f"{name}_{form}": (name, "v", mask) for name in BUILTINS for form, mask in MASKS.items()}
    functions = (c_function(f"{name}{s}", row[0], s, *row[1:]) for name, row in rows.items() for s in STRATEGIES)
    return wavecc.compile(PRELUDE + "".join(functions), *request.param)


@pytest.fixture(params=STAGES)
def assert_gives(request, program):
    def assert_gives(function, values, masks, exec, expected):
        lanes = [lane for lane in range(program.wave) if exec >> lane & 1]
        for strategy in STRATEGIES:
            results = call(program, f"{function}{strategy}", values, masks, exec=exec, stage=request.param)
            np.testing.assert_array_equal(results[lanes], expected, f"{function}, strategy {strategy}")

    return assert_gives


def test_one_group(program, assert_gives):
    for _, builtin, exec, given, result in ONE_GROUP:
        if exec < 1 << program.wave:
            lanes = [lane for lane in range(program.wave) if exec >> lane & 1]
            values = np.zeros(program.wave, np.float32 if c_type(builtin) == "float" else np.int32)
            values[lanes] = given[: len(lanes)]
            for form in MASKS:
                assert_gives(f"{builtin}_{form}", values, exec, exec, result)


@pytest.mark.parametrize("form", ["given", "known"])
def test_a_constant_operand_is_not_folded_away(program, assert_gives, form):
    masks = [0x5555555555555555 << (lane & 1) for lane in range(program.wave)]
    assert_gives(f"count_{form}", 0, masks, -1, program.wave // 2)
    assert_gives(f"xor_{form}", 0, masks, -1, 0)


@pytest.mark.parametrize("function", ["add_i32_given", "halves_known"])
def test_all_of_a_cluster_gets_the_result(program, assert_gives, function):
    masks = [0xFFFFFFFF << (lane & 32) for lane in range(program.wave)]
    assert_gives(function, np.arange(program.wave), masks, -1, ([496] * 32 + [1520] * 32)[: program.wave])


@pytest.mark.parametrize("function", ["add_i32_given", "fours_known"])
def test_the_cluster_size_is_kept(assert_gives, function):
    masks = [0xF << (lane & ~3) for lane in range(16)]
    assert_gives(function, np.arange(1, 17), masks, 0xFFFF, np.repeat([10, 26, 42, 58], 4))


@pytest.mark.parametrize("function", ["umax_i32_given", "leader_known"])
def test_the_lowest_named_lane_is_inactive(assert_gives, function):
    assert_gives(function, [100, 5, 9], 0x7, 0x6, 9)


def test_a_uniform_value_with_a_divergent_mask(program, assert_gives):
    assert_gives("uniform_value", [7, 8, 9, 10], [5, 10, 5, 10], 0xF, 7)


def test_no_scalar_move_into_a_vector_register(program):
    builtin, value, mask = OTHERS["uniform_value"]
    source = PRELUDE + "".join(c_function(f"f{s}", builtin, s, value, mask) for s in STRATEGIES)
    assert_verifies(wavecc.compile(source, program.target, program.wave))


def vector_registers(operand):
    found = re.fullmatch(r"-?\|?v\[?(\d+)(?::(\d+)\])?\|?", operand)
    return set(range(int(found[1]), int(found[2] or found[1]) + 1)) if found else set()


def waits_before_dpp(assembly):
    """For each DPP instruction, the wait states since a VALU instruction wrote a register that it reads."""
    written_at, clock = {}, 0
    for opcode, rest in re.findall(r"^\t([a-z]\w+)(.*)", assembly, re.MULTILINE):
        operands = rest.partition(";")[0].replace(",", " ").split()
        if opcode.endswith("_dpp"):
            read = set().union(*map(vector_registers, operands[1:]))
            yield min(clock - written_at.get(register, -99) for register in read)
        clock += 1 + (int(operands[0], 0) if opcode == "s_nop" else 0)
        if opcode.startswith("v_"):
            written_at |= dict.fromkeys(vector_registers(operands[0]), clock)


def test_two_wait_states_before_dpp_on_gfx900():
    need("llc-22")
    masks = ["m", "~0ul", "3ul << (LANE & ~1)", "0xFFFFul << (LANE & ~15)"]
    rows = [(name, s, mask) for name in ("add_i32", "umax_i64", "fadd_f32") for s in (0, 2) for mask in masks]
    functions = (c_function(f"f{n}", name, s, "v * v", mask) for n, (name, s, mask) in enumerate(rows))
    assembly = wavecc.compile(PRELUDE + "".join(functions), "gfx900").emit("asm")
    assert min(waits_before_dpp(assembly)) >= 2
    assert min(waits_before_dpp(re.sub(r"\ts_nop.*", "", assembly))) < 2


@pytest.mark.parametrize("target", ["gfx900", "gfx942"])
def test_a_whole_wave_register_is_not_shared_across_a_branch(target):
    """LLVM computed the address of the other half once, and let one arm overwrite it in the other arm's lanes."""
    need("llc-22")
    source = f"""{PRELUDE}
    #define LEAST(x) REDUCE(umin_i32, x, 0x5555555555555555ul << (LANE & 1), 0)
    unsigned f(unsigned x) {{
      for (int i = 0; i < 3; i++) if (x >> i & 1) x = LEAST(x) * 5 + x;
      return LEAST(x);
    }}"""
    x, masks = np.arange(64, dtype=np.uint32)[None] * 2654435761, [0x5555555555555555 << n % 2 for n in range(64)]
    got = wavecc.compile(source, target).call("f", x, stage="final")
    for i in range(3):
        x = x + 5 * expect("umin_i32", x, masks, x >> i & 1 == 1)
    assert got.tolist() == expect("umin_i32", x, masks, np.full(x.shape, True)).tolist()
