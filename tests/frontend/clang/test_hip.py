"""Ordinary HIP against NumPy: from source at both stages, with and without ROCm's libraries, and as clang's bytes."""

import functools
from pathlib import Path

import numpy as np
import pytest

import wavecc
from support.stock_clang import hip_code_object
from support.tools import need, need_rocm

SOURCE = Path(__file__).with_name("ordinary.hip")
RANDOM = np.random.default_rng(13)


@functools.cache
def compiled(build):
    if build == "stock":
        return wavecc.compile(hip_code_object(SOURCE.read_text(), "gfx1030"))
    if build == "bare":
        return wavecc.compile(SOURCE, "gfx1201", 64, rocm_path=need_rocm(), clang_args=["-nogpulib"])
    return wavecc.compile(SOURCE, "gfx942", rocm_path=need_rocm())


@pytest.fixture(params=["rocm mir", "rocm final", "bare mir", "stock final"])
def run(request):
    need("llvm-cxxfilt-22")
    build, stage = request.param.split()
    program = compiled(build)
    launch = functools.partial(program.run, stage=stage, sanitize="error")
    launch.wave, launch.is_stock = program.wave, build == "stock"
    return launch


def test_structs_with_pointers_and_templates(run):
    a, b = (RANDOM.integers(-9, 9, shape).astype(np.float32) for shape in ((5, 7), (7, 6)))
    c = np.zeros((5, 6), np.float32)
    run("multiply<4>", (a, 5, 7), (b, 7, 6), (c, 5, 6), grid=(2, 2), block=(4, 4))
    assert (c == a @ b).all()
    with pytest.raises(
        wavecc.SimulationError, match=r"store of 4 bytes at offset 120 of argument 3 \('(c.data|3.f0)'\)"
    ):
        run("multiply<8>", (a, 5, 7), (b, 7, 6), (c, 6, 6), block=(8, 8))


def test_dynamic_shared_memory(run):
    values, out = RANDOM.random((2, 128), np.float32), np.zeros((2, 128), np.float32)
    run("softmax", out, values, grid=2, block=128, shared_bytes=4 * 128 // run.wave)
    np.testing.assert_allclose(out, np.exp(values) / np.exp(values).sum(axis=1, keepdims=True), rtol=1e-5)
    with pytest.raises(wavecc.SimulationError, match=r"(?s)out-of-bounds store.*--shared-bytes"):
        run("softmax", out, values, block=128)


def test_variables_and_functors(run):
    points, order = RANDOM.integers(-9, 9, (10, 3)).astype(np.float32), RANDOM.permutation(10).astype(np.int32)
    out, launches = np.zeros(8, np.float32), np.array(7, np.uint32)
    variables = {"weights": np.float32([1, 2, 4]), "launches": launches, "lookup": (order,) if run.is_stock else order}
    run("smooth", out, points, 3, 0 if run.is_stock else (), block=8, globals=variables)
    assert (out == 2 * np.correlate(points[order, 1], [1, 2, 4])).all()
    assert launches == 8


def test_a_list_of_arrays_is_an_array_of_pointers(run):
    out = np.zeros(2, np.int32)
    run("gather", out, [np.int32([1, 2]), np.int32([3, 4, 5])], block=2)
    assert out.tolist() == [2, 4]


def test_votes_barriers_and_integers(run):
    values, out = RANDOM.integers(-(2**31), 2**31, 128, np.int32), np.zeros((128, 12), np.int64)
    run("votes", out, values, block=128)
    numbers = values.tolist()
    for thread, v in enumerate(numbers):
        start, u = thread // run.wave * run.wave, v % 2**32
        wave, before = numbers[start : start + run.wave], numbers[start:thread]
        taking = [other for other in wave if other > 0]
        low = (v + 2**23) % 2**24 - 2**23
        always = [(values > 0).sum(), 2, 2, v * (v >> 1) >> 32, u * u >> 32, low * 3, 32 - u.bit_length(), min(wave)]
        votes = [any(x % 16 == 1 for x in taking), min(taking) > 2**26, sum(x > 0 for x in before), len(before)]
        assert out[thread].tolist() == always + (votes if v > 0 else [0] * 4)


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        (
            "multiply<4>",
            [(np.zeros(4), 1, 1)] * 3,
            {},
            r"\('a'\) of 'multiply<4>' holds 'a.data', which must .* float32",
        ),
        ("multiply<4>", [(None, 1)] * 3, {}, r"needs a tuple \(data, rows, columns\) for 'a', not 2 values"),
        ("gather", [None, [np.zeros(1)]], {}, r"holds 'rows\[0\]', which must be an array of int32"),
        ("gather", [None] * 2, {"globals": {"weight": 1}}, "no variable 'weight' .* did you mean 'weights'"),
        ("gather", [None] * 2, {"globals": {"weights": np.zeros(16)}}, "'weights' must be an array of float32"),
        ("gather", [None] * 2, {"globals": {"weights": [0] * 17}}, "'weights' has 64 bytes, and its value has 68"),
        ("gather", [None] * 2, {"globals": {"launches": 0.5}}, "'launches' must be an integer"),
        ("gather", [None] * 2, {"globals": {"launches": 1, "stats::launches": 2}}, "two values"),
        ("gather", [None] * 2, {"globals": ["launches"]}, "globals must be a dict"),
        ("gather", [None] * 2, {"shared_bytes": -1}, "shared_bytes must be a number of bytes"),
        ("gather", [None] * 2, {"shared_bytes": 65537}, "needs 65537 bytes of LDS, and the target has 65536"),
    ],
)
def test_values_that_do_not_fit(name, arguments, options, message):
    need("llvm-cxxfilt-22")
    with pytest.raises(wavecc.SimulationError, match=message):
        compiled("rocm").run(name, *arguments, **options)


def test_halves_and_cooperative_groups_of_older_headers():
    if not (older := need_rocm() / "hip-5.2").exists():
        pytest.skip("HIP 5.2 is not installed")
    source = """#include <hip/hip_runtime.h>
        #include <hip/hip_cooperative_groups.h>
        #include <hip/hip_fp16.h>
        __global__ void mirror(__half *out, const __half2 *in, __half factor) {
          __shared__ float staged[128];
          auto block = cooperative_groups::this_thread_block();
          staged[block.thread_rank()] = __half2float(__hmul(__high2half(in[block.thread_rank()]), factor));
          block.sync();
          out[block.thread_rank()] = __float2half(staged[127 - block.thread_rank()]);
        }"""
    gone = ["__llvm_amdgcn_rcp_f16(x)=x", "__llvm_amdgcn_rcp_2f16(x)=x"]  # from clang, since those headers were written
    program = wavecc.compile(source, "gfx90a", language="hip", rocm_path=older, defines=gone)
    out, pairs = np.zeros(128, np.float16), RANDOM.random((128, 2)).astype(np.float16)
    program.run("mirror", out, pairs, 3, block=128, sanitize="error")
    assert (out == pairs[::-1, 1] * 3).all()
