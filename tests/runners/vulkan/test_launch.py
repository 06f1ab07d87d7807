"""Arguments, results and failures of a run."""

import os
import signal
import threading
from functools import cache

import numpy as np
import pytest

import wavecc
from support.spirv import validate
from wavecc.runners.vulkan import guards, jobs, process, requirements

SOURCE = """
#include <gpuintrin.h>
#define ID (__gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x())
struct pair { short tag; float weight; };
struct table { int entries[40]; };

__gpu_kernel void copy(int *to, const int *from, int shift) { to[ID] = from[(int)ID + shift] + 1; }
__gpu_kernel void bytes(unsigned char *data) { data[ID] += 1; }
__gpu_kernel void scalars(double *out, signed char a, long b, float c, struct pair d) {
  *out = a + b + c + d.tag + d.weight;
}
__gpu_kernel void lookup(int *out, struct table t) { out[ID] = t.entries[39 - ID]; }
__gpu_kernel void pairs(struct pair *p) { p[ID].weight *= p[ID].tag; }
__gpu_kernel void both(int *a, int *b) { a[4] = 5; b[0] += 1; }
__gpu_kernel void axes(int *out) {
  int x = ID, y = __gpu_block_id_y() * __gpu_num_threads_y() + __gpu_thread_id_y();
  out[y * __gpu_num_blocks_x() * __gpu_num_threads_x() + x] = 100 * y + x;
}
__gpu_kernel void reverse(int *data, int last) {
  static __gpu_local int tile[64];
  tile[ID] = data[ID];
  __gpu_sync_threads();
  data[ID] = tile[last - ID];
}
__gpu_kernel void trap(int *data) {
  if (data[ID]++ == 3)
    __builtin_trap();
}
__gpu_kernel void spin(unsigned *state, unsigned rounds) {
  unsigned x = *state;
  while (rounds--)
    x = x * x + 1 ^ x >> 3;
  *state = x;
}
int counter = 7;
__gpu_kernel void count(int *out) { *out = ++counter; }
long scale(int v, long by, const int *table) { return v * by + table[v]; }
struct pair swap(struct pair p) { return (struct pair){p.weight, p.tag}; }
void put(int *out, int v) { out[v] = v; }
"""


@cache
def program():
    return wavecc.compile(SOURCE, "vulkan")


def ints(count):
    return np.arange(count, dtype=np.int32)


def failure(name, *arguments, **options):
    with pytest.raises(wavecc.SimulationError) as caught:
        program().run(name, *arguments, **options)
    return str(caught.value)


def test_report(device):
    out = np.zeros(200, np.int32)
    report = program().run("copy", out, ints(200), 0, grid=2, block=100)
    assert out.tolist() == list(range(1, 201))
    assert (report.instructions, report.device, report.wave) == (None, device.name, device.subgroup_size)
    assert report.waves == 2 * -(-100 // device.subgroup_size)
    assert report.seconds > 0


def test_a_block_is_one_subgroup_by_default(sized_device):
    out = np.zeros(64, np.int32)
    program().run("copy", out, ints(64), 0)
    assert np.count_nonzero(out) == sized_device.subgroup_size


def test_scalars(device):
    out = np.zeros(1)
    program().run("scalars", out, -3, 1000, 0.5, (-20, 0.25), block=1)
    assert out[0] == 977.75


def test_scalars_too_large_for_push_constants(device):
    out = np.zeros(40, np.int32)
    program().run("lookup", out, (ints(40),), block=40)
    assert out.tolist() == list(range(39, -1, -1))


def test_structs_bytes_and_strides(device):
    pairs = np.array([(2, 1.5), (-3, 2)], np.dtype([("tag", "i2"), ("weight", "f4")], align=True))
    program().run("pairs", pairs, block=2)
    assert pairs.tolist() == [(2, 3), (-3, -6)]
    data = np.zeros(6, np.uint8)
    program().run("bytes", data[::2], block=3)
    assert data.tolist() == [1, 0, 1, 0, 1, 0]


def test_two_axes(device):
    out = np.zeros((6, 8), np.int32)
    program().run("axes", out, grid=(2, 3), block=(4, 2))
    np.testing.assert_array_equal(out, 100 * np.arange(6)[:, None] + np.arange(8))


def test_a_global_variable_starts_afresh(device):
    out = np.zeros(1, np.int32)
    for _ in range(2):
        program().run("count", out, block=1)
        assert out[0] == 8


def test_overlapping_arrays(device):
    data = ints(8)
    program().run("both", data, data, block=1)
    assert data.tolist() == [1, 1, 2, 3, 5, 5, 6, 7]
    if device.limits["minStorageBufferOffsetAlignment"] == 16:
        data = ints(8)
        program().run("both", data, data[4:], block=1)
        assert data[4] == 6
        assert "only if they start a multiple of 16 bytes apart" in failure("both", data, data[1:], block=1)


def test_call(device):
    table = 100 * ints(4)
    assert program().call("scale", [1, 2, 3], -2, table).tolist() == [98, 196, 294]
    assert program().call("scale", [1, 9, 3], [1, 1, 2], table, exec=0b101).tolist() == [101, 0, 306]
    assert program().call("scale", [[1, 2], [3, 0]], 1, table, exec=[1, 3]).tolist() == [[101, 0], [303, 0]]
    assert program().call("scale", 1, 1, table).tolist() == [101] * device.subgroup_size
    out = np.zeros(4, np.int32)
    assert program().call("put", out, [3, 1]) is None
    assert out.tolist() == [0, 1, 0, 3]
    with pytest.raises(wavecc.SimulationError, match=f"have 65 lanes, and a wave has {device.subgroup_size}"):
        program().call("put", out, [0] * 65)


@pytest.mark.parametrize(
    ("to", "source", "shift", "message"),
    [
        (7, 8, 0, "element 7 of argument 1 ('to'), which has 7"),
        (8, 8, 1, "element 8 of argument 2 ('from'), which has 8"),
        (8, 8, -1, "element -1 of argument 2 ('from')"),
        (8, 8, 100_000_000, "element 100000007 of argument 2 ('from')"),
        (0, 8, 0, "element 7 of argument 1 ('to'), which has 0"),
    ],
)
def test_out_of_bounds(device, to, source, shift, message):
    out = np.zeros(to, np.int32)
    assert message in failure("copy", out, ints(source), shift, block=8)
    assert not out.any()


def test_shared_memory(device):
    data = ints(64)
    program().run("reverse", data, 63, block=64)
    assert data.tolist() == list(range(63, -1, -1))
    assert "bounds of an array in shared memory" in failure("reverse", data, 64, block=64)


def test_trap(device):
    data = ints(4)
    line = SOURCE[: SOURCE.index("__builtin_trap")].count("\n") + 1
    assert failure("trap", data, block=4).startswith(f"<source>:{line}:5: error: 'trap' trapped")
    assert data.tolist() == [0, 1, 2, 3]


def test_a_long_loop_is_right_or_refused(device):
    """lavapipe 22.3 has the limit, and 26.2 does not."""
    state, expected = np.array([3], np.uint32), 3
    try:
        program().run("spin", state, 100_000, block=1)
    except wavecc.SimulationError as error:
        assert "lavapipe cut the loops of 'spin' short" in str(error)
    else:
        for _ in range(100_000):
            expected = (expected * expected + 1) % 2**32 ^ expected >> 3
    assert state[0] == expected


def test_a_miscount_of_the_last_loop_is_reported(device, monkeypatch):
    monkeypatch.setattr(jobs.Device, "is_lavapipe", True)
    monkeypatch.setattr(requirements, "why_unusable", lambda _: None)
    monkeypatch.setattr(guards, "_ROUNDS", 0)  # the loop runs once even so, as it does past the limit
    assert "lavapipe cut the loops of 'spin' short" in failure("spin", np.ones(1, np.uint32), 5, block=1)


@pytest.mark.parametrize("name", ["copy", "reverse", "trap", "spin", "scale"])
def test_guarded_modules_are_valid(name):
    validate(guards.add_guards(program().emit("spv"), name, True).binary)


def test_refusals(device):
    frozen = ints(4)
    frozen.flags.writeable = False
    assert "argument 1 ('to'), which is a read-only array" in failure("copy", frozen, ints(4), 0, block=4)
    assert "argument 2 ('from') of 'copy' is null" in failure("copy", ints(4), None, 0)
    assert "must be an array of int32, not of float64" in failure("copy", np.zeros(4), ints(4), 0)
    assert "did you mean 'copy'?" in failure("cpy")
    assert "struct" in failure("swap").splitlines()[0]
    assert "a plain function, not a kernel" in failure("put")
    assert "(maxComputeWorkGroupCount[1])" in failure("axes", ints(4), grid=(1, 1 << 31), block=1)


def test_a_crash_of_the_driver_is_an_error(device, monkeypatch):
    ask = process._ask

    def crash_on_dispatch(worker, job):
        if job:
            os.kill(pid := worker.start(), signal.SIGSTOP)  # so that it dies during the job, and not before
            os.waitid(os.P_PID, pid, os.WSTOPPED)
            os.kill(pid, signal.SIGABRT)
            threading.Timer(0.2, os.kill, (pid, signal.SIGCONT)).start()
        return ask(worker, job)

    out = np.zeros(4, np.int32)
    with monkeypatch.context() as patch:
        patch.setattr(process, "_ask", crash_on_dispatch)
        assert f"failed on {device}: the Vulkan driver crashed (Aborted)" in failure("copy", out, ints(4), 0, block=4)
    assert not out.any()
    program().run("copy", out, ints(4), 0, block=4)
    assert out.tolist() == [1, 2, 3, 4]
