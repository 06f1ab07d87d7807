"""Tensors, variables, structs with pointers and dynamic shared memory, from Python, the command line and files."""

import json

import ml_dtypes
import numpy as np
import pytest

import wavecc
from support.devices import need_device
from wavecc.cli import main

SOURCE = """#include <gpuintrin.h>
struct Job { int *out; const short *in; struct Job *next; int count; };
__gpu_constant float scale = 1;
int table[4] = {1, 2, 3, 4}, calls;
static int hidden;
const int fixed = 5;
extern __gpu_local int staged[];
__gpu_kernel void reverse(struct Job job) {
  unsigned t = __gpu_thread_id_x();
  staged[t] = job.in[t] * scale;
  __gpu_sync_threads();
  job.out[t] = staged[job.count - 1 - t] + table[t]++;
}
"""
SCALED = """#include <gpuintrin.h>
__gpu_constant float scale = 1;
int table[4] = {1, 2, 3, 4};
__gpu_kernel void scaled(float *x) { x[__gpu_thread_id_x()] *= scale * table[__gpu_thread_id_x()]++; }
"""


class Tensor:
    """What another library offers: DLPack and nothing else, in its first form or in that of version 1."""

    def __init__(self, array, is_old=False, device=1):
        self._array, self._is_old, self._device = array, is_old, device

    def __dlpack__(self, **options):
        if self._is_old and options:
            raise TypeError("unexpected keyword")
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._device, 0


@pytest.mark.parametrize("target", ["gfx942", "vulkan"])
@pytest.mark.parametrize("is_old", [False, True])
def test_tensors_and_variables_are_updated_in_place(target, is_old, monkeypatch):
    if target == "vulkan":
        need_device(monkeypatch)
    x, table = np.ones(8, np.float32), np.int32([10, 20])
    variables = {"scale": 0.5, "table": Tensor(table, is_old)}
    wavecc.compile(SCALED, target).run("scaled", Tensor(x[::2], is_old), block=4, globals=variables)
    assert x.tolist() == [5, 1, 10, 1, 1.5, 1, 2, 1]
    assert table.tolist() == [11, 21]


def test_tensors_that_cannot_be_used():
    program, frozen = wavecc.compile(SCALED), np.ones(4, np.float32)
    frozen.flags.writeable = False
    for tensor, message in [
        (Tensor(frozen, device=10), r"\('x'\) of 'scaled' is not in the CPU's memory"),
        (Tensor(frozen), "read-only"),
        (Tensor(np.ones(4)), "must be an array of float32"),
        (Tensor(np.ones(4, ml_dtypes.bfloat16)), "cannot be taken as an array"),
    ]:
        with pytest.raises(wavecc.SimulationError, match=message):
            program.run("scaled", tensor, block=4)


def test_a_failed_run_leaves_the_variables_as_they_were():
    table = np.int32([9] * 4)
    with pytest.raises(wavecc.SimulationError, match="out-of-bounds"):
        wavecc.compile(SCALED).run("scaled", np.ones(8, np.float32), block=5, globals={"table": table})
    assert table.tolist() == [9] * 4


@pytest.mark.parametrize("name", ["hidden", "fixed", "staged"])
def test_what_the_compiler_may_take_for_granted_cannot_be_set(name):
    with pytest.raises(wavecc.SimulationError, match=f"no variable '{name}' that can be set .*: scale, table, calls"):
        wavecc.compile(SOURCE).run("reverse", (None, None, None, 0), globals={name: 1})


def test_the_command_line(tmp_path, capsys):
    (tmp_path / "k.c").write_text(SOURCE)
    np.save(tmp_path / "In.npy", np.int16([1, 2, 3]))
    command = ["run", str(tmp_path / "k.c"), "--block", "3", "--shared-bytes", "12", "--global", "scale=10", "--json"]
    job = f"{{zeros:3, {tmp_path}/In.npy, null, 3}}"
    assert main([*command, job, "--global", "table=5,6", "-o", f"job.out={tmp_path}/out.npy"]) == 0
    assert json.loads(capsys.readouterr().out)["outputs"] == {"table": [6, 7]}
    assert np.load(tmp_path / "out.npy").tolist() == [35, 26, 13]
    assert main([*command, "{zeros:3,1,2,3,null,3}"]) == 1
    assert "has 4 fields, and 6 were given; put each list in [brackets]" in capsys.readouterr().out


def test_regression_files(tmp_path, capsys):
    file = tmp_path / "k.c"
    launch = """// WAVECC-TEST: 1
// LAUNCH: reverse(([0, 0], [1, 2], None, 2), block=2, shared_bytes=8,
//   globals={"scale": 3, "table": [5, 6]})
"""
    file.write_text(launch + SOURCE)
    assert main(["test", "--update", str(file)]) == 0
    assert file.read_text() == f"{launch}// EXPECT: table = [6, 7]\n// EXPECT: job.out = [11, 9]\n{SOURCE}"


def test_vulkan_refuses_what_it_lacks(monkeypatch):
    need_device(monkeypatch)
    with pytest.raises(wavecc.SimulationError, match="on Vulkan, shared memory needs a fixed size"):
        wavecc.compile(SCALED, "vulkan").run("scaled", None, shared_bytes=4)
    program = wavecc.compile("struct S { int *p; }; __attribute__((amdgpu_kernel)) void k(struct S s) {}", "vulkan")
    with pytest.raises(wavecc.SimulationError, match=r"\('s.p'\) is a pointer in memory or in a struct"):
        program.run("k", (np.zeros(1, np.int32),))
