"""The entry points: arguments, lanes, buffers, reports and observers."""

import numpy as np
import pytest

import wavecc
from support.simulation import build, call_function, run_kernel, written
from wavecc import SimulationError
from wavecc.runners.simulator import launch

SOURCE = """
#define KERNEL __attribute__((amdgpu_kernel)) void
#define THREAD __builtin_amdgcn_workitem_id_x()
unsigned long add(int a, unsigned long b) { return a + b; }
_Bool is_positive(float x) { return x > 0; }
KERNEL twice(float *out, const float *in) { out[THREAD] = 2 * in[THREAD]; }
KERNEL relay(int *first, int *second) { first[1] = 5; first[2] = second[0]; }
struct point { char tag; double at[2]; };
KERNEL shift(struct point *points, char by) { points[THREAD].at[1] += points[THREAD].tag + by; }
"""
POINT = [("tag", "i1"), ("at", "f8", 2)]


@pytest.fixture(scope="module")
def program():
    return wavecc.compile(SOURCE)


def test_short_arrays_leave_the_other_lanes_inactive(program):
    result = program.call("add", [1, -2, 3], 2**64 - 1, exec=0b110)
    assert (result.dtype, result.tolist()) == (np.uint64, [0, 2**64 - 3, 2])
    assert program.call("add", 1, 2).tolist() == [3] * 32
    assert program.call("is_positive", [-1, 0.5]).tolist() == [False, True]


def test_masks_may_be_given_in_either_signedness(program):
    assert program.call("add", [0xFFFF_FFFF, 0], [2**63, -1], exec=-1).tolist() == [2**63 - 1, 2**64 - 1]


def test_many_waves_each_with_its_own_exec(program, monkeypatch):
    monkeypatch.setattr(launch, "BATCH_LANES", 64)
    values, execs = np.arange(15).reshape(5, 3), [1, 0, 7, 6, 2]
    result = program.call("add", values, [10, 20, 30], exec=execs)
    assert result.tolist() == [[10, 0, 0], [0, 0, 0], [16, 27, 38], [0, 30, 41], [0, 33, 0]]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([1], {}, "'add' takes 2 arguments (a, b), but 1 was given"),
        ([2**32, 0], {}, "argument 1 ('a') of 'add' does not fit in 32 bits: 4294967296"),
        ([0, -(2**63) - 1], {}, "argument 2 ('b') of 'add' does not fit in 64 bits"),
        ([1.5, 0], {}, "must be an integer, not 1.5"),
        ([np.zeros(3), 0], {}, "must be of type int32, not float64"),
        (["1", 0], {}, "must be an integer, not '1'"),
        ([[[1], [2, 3]], 0], {}, "must be an integer, not [1]"),
        ([[1, 2], [1, 2, 3]], {}, "differ in their number of lanes"),
        ([range(33), 0], {}, "have 33 lanes, and a wave has 32"),
        ([[], 0], {}, "have no lanes"),
        ([np.zeros((1, 1, 1), int), 0], {}, "not an array of shape (1, 1, 1)"),
        ([[1, 2], 0], {"exec": 0b101}, "exec names lane 2, but the arguments have only 2 lanes"),
        ([1, 0], {"exec": 1 << 40}, "exec names lane 40, but a wave has 32 lanes"),
        ([1, 0], {"exec": "all"}, "exec must be an integer"),
        ([1, 0], {"max_steps": 0}, "max_steps must be a positive integer"),
    ],
)
def test_bad_calls(program, arguments, options, message):
    with pytest.raises(SimulationError) as caught:
        program.call("add", *arguments, **options)
    assert message in str(caught.value)


def read_only(array):
    array.flags.writeable = False
    return array


FLOATS = np.zeros(32, np.float32)


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("twize", [], {}, "did you mean 'twice'?"),
        ("add", [1, 2], {}, "'add' is a plain function"),
        (
            "twice",
            [np.zeros(32), FLOATS],
            {},
            "argument 1 ('out') of 'twice' must be an array of float32, not of float64",
        ),
        ("twice", [FLOATS.view(np.int32), FLOATS], {}, "must be an array of float32, not of int32"),
        ("twice", [FLOATS.astype(">f4"), FLOATS], {}, "native byte order"),
        ("twice", [[0.0] * 32, FLOATS], {}, "needs a NumPy array of float32"),
        ("twice", [read_only(FLOATS.copy()), FLOATS], {}, "store to argument 1 ('out'), which is a read-only array"),
        ("twice", [FLOATS[::2], FLOATS], {}, "overlap, and are not both contiguous"),
        ("twice", [FLOATS[:0], FLOATS], {}, "which has 0 bytes"),
        ("twice", [FLOATS, FLOATS], {"block": 1025}, "above the limit of 1024"),
        ("twice", [FLOATS, FLOATS], {"grid": 0}, "grid must be a positive integer"),
        ("twice", [FLOATS, FLOATS], {"grid": (1, 1, 1, 1)}, "a tuple of up to three"),
        ("twice", [FLOATS, FLOATS], {"grid": 1 << 30}, "the grid is above the limit"),
        (
            "shift",
            [np.zeros(32, POINT), 0],
            {},
            "with 24 bytes an element, not one with 17: try np.dtype(..., align=True)",
        ),
        ("shift", [np.zeros(32, np.dtype(POINT[::-1], align=True)), 0], {}, "has the field 'tag' at offset 16"),
        ("shift", [np.zeros(32, np.dtype(POINT, align=True)), [1, 2]], {}, "must be a single value"),
    ],
)
def test_bad_launches(program, name, arguments, options, message):
    with pytest.raises(SimulationError) as caught:
        program.run(name, *arguments, **options)
    assert message in str(caught.value)


def test_arrays_may_be_strided_read_only_or_structured(program):
    out = np.zeros((4, 2), np.float32)
    program.run("twice", out[:, 1], read_only(np.arange(4, dtype=np.float32))[::-1], block=4)
    assert out.tolist() == [[0, 6], [0, 4], [0, 2], [0, 0]]
    points = np.array([(1, [2, 3]), (4, [5, 6])], np.dtype(POINT, align=True))
    program.run("shift", points, -1, block=2)
    assert points["at"].tolist() == [[2, 3], [5, 9]]


def test_overlapping_arrays_share_their_memory(program):
    values = np.zeros(3, np.uint32)
    program.run("relay", values, values[1:], block=1)
    assert values.tolist() == [0, 5, 5]


def test_progress_and_a_dry_run(monkeypatch):
    monkeypatch.setattr(launch, "BATCH_LANES", 128)
    module, seen, out = build("KERNEL k(int *out) { out[GROUP] = GROUP; }"), [], np.zeros(5, np.int32)
    run_kernel(module, "k", [out], grid=5, block=64, dry_run=True)
    assert not out.any()
    run_kernel(module, "k", [out], grid=5, block=64, progress=lambda *done: seen.append(done))
    assert (out.tolist(), seen) == ([0, 1, 2, 3, 4], [(2, 5), (4, 5), (5, 5)])


COUNTED = """
    $vgpr5 = IMPLICIT_DEF
    S_WAITCNT 0
    BUNDLE {
      S_NOP 0
      S_DELAY_ALU 0
    }
    $vgpr0, $vgpr1 = V_DUAL_MOV_B32_e32_X_ADD_U32_e32_gfx11 $vgpr1, 1, $vgpr0, implicit $exec
    $sgpr0 = V_READFIRSTLANE_B32 $vgpr1
    S_CMP_EQ_U32 $sgpr0, 1, implicit-def $scc
    S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
    $vgpr0 = V_ADD_U32_e32 $vgpr0, $vgpr1
  bb.2:
    SI_RETURN
"""


def test_the_report_counts_what_each_wave_issued():
    result, report = call_function(written(COUNTED), "f", [[[0], [5], [0]], 10])
    assert (result.tolist(), report.instructions, report.waves) == ([[10], [16], [10]], 8 + 9 + 8, 3)


def test_an_observer_sees_each_step_with_its_waves_and_registers():
    seen = []

    def observe(step):
        vector = step.read("$vgpr0")
        lanes = vector.values[:, 0].tolist(), vector.defined[0, :2].tolist()
        seen.append(
            (step.instruction.opcode, step.instruction.op.is_issued, step.waves.tolist(), step.exec.tolist(), *lanes)
        )

    _, report = call_function(written(COUNTED), "f", [[[0], [5], [0]], 10], observer=observe)
    assert sum(len(waves) for _, is_issued, waves, *_ in seen if is_issued) == report.instructions
    assert seen[-2:] == [
        ("V_ADD_U32_e32", True, [1], [1], [16], [True, False]),
        ("SI_RETURN", True, [0, 1, 2], [1, 1, 1], [10, 16, 10], [True, False]),
    ]
