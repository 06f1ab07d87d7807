"""Kernels go through stock clang, wavecc and stock llc, and give NumPy's results in the simulator."""

import subprocess

import numpy as np
import pytest

import wavecc
from support.tools import need
from wavecc.driver.mangling import find_symbol, source_name

CPP = """
#include <gpuintrin.h>
template <int Strategy, typename T> static T group_sum(T value, uint64_t peers) {
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(value, peers, Strategy);
}
namespace stats {
__gpu_kernel void totals(unsigned *bins, const unsigned *keys, const unsigned *weights, unsigned count) {
  unsigned row = __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x();
  if (row >= count)
    return;
  uint64_t peers = 0;
  for (unsigned key = 0; key < 5; key++) {
    uint64_t same = __builtin_amdgcn_ballot_w64(keys[row] == key);
    peers = keys[row] == key ? same : peers;
  }
  auto total = [&] { return group_sum<0>(weights[row], peers) + group_sum<1>(0u, peers); }();
  if (__gpu_is_first_in_lane(peers))
    __atomic_fetch_add(&bins[keys[row]], total, __ATOMIC_RELAXED);
}
}
"""
OPENCL = """
kernel void totals(global uint *bins, global const uint *keys, global const uint *weights, uint count) {
  local uint partial[5];
  size_t row = get_global_id(0), thread = get_local_id(0);
  if (thread < 5)
    partial[thread] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (row < count) {
    ulong peers = 0;
    for (uint key = 0; key < 5; key++) {
      ulong same = __builtin_amdgcn_ballot_w64(keys[row] == key);
      peers = keys[row] == key ? same : peers;
    }
    uint total = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(weights[row], peers, 2);
    uint lane = __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0));
    if (lane == 63 - clz(peers))
      atomic_add(&partial[keys[row]], total);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (thread < 5)
    atomic_add(&bins[thread], partial[thread]);
}
"""
HIP = """
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
extern "C" __device__ float expf(float);
extern "C" __device__ unsigned long __ockl_get_local_id(unsigned), __ockl_get_group_id(unsigned);
extern "C" __device__ unsigned long __ockl_get_local_size(unsigned);
__global__ void softmax_sums(float *sums, const float *x, unsigned count) {
  unsigned thread = __ockl_get_local_id(0), row = __ockl_get_group_id(0) * __ockl_get_local_size(0) + thread;
  if (row >= count)
    return;
  unsigned long peers = 0x1111111111111111ul << thread % 4;
  float sum = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f32(expf(x[row]), peers, 0);
  if (thread % __builtin_amdgcn_wavefrontsize() < 4)
    __atomic_fetch_add(&sums[thread % 4], sum, __ATOMIC_RELAXED);
}
"""
BUILDS = [("gfx942", "-O2", ".ll"), ("gfx1100", "-O0", ".bc"), ("gfx1201", "-O2", ".bc")]


def through_stock_llc(program, folder):
    """The final code that an unpatched llc makes of the stock IR, as a program."""
    command = [need("llc-22"), "-verify-machineinstrs", "-stop-after=branch-relaxation", "-o", folder / "stock.mir"]
    subprocess.run(command, input=program.emit("stock-ll"), text=True, check=True)
    return wavecc.compile(folder / "stock.mir")


def each_route(path):
    need("llc-22"), need("ld.lld-22")
    program = wavecc.compile(path)
    assert program.check(cases=50)
    assert program.emit("hsaco").startswith(b"\x7fELF")
    return [(program, "mir"), (program, "final"), (through_stock_llc(program, path.parent), "final")]


@pytest.mark.parametrize(("target", "level", "suffix"), BUILDS)
@pytest.mark.parametrize(("language", "source"), [("c++", CPP), ("opencl", OPENCL)], ids=["c++", "opencl"])
def test_a_histogram(clang, language, source, target, level, suffix):
    keys, weights = np.random.default_rng(0).integers(0, [[5], [100]], (2, 300), np.uint32)
    for program, stage in each_route(clang(language, source, level, target=target, suffix=suffix)):
        bins = np.zeros(5, np.uint32)
        program.run("totals", bins, keys, weights, 300, grid=3, block=128, stage=stage)
        assert bins.tolist() == np.bincount(keys, weights).tolist()


@pytest.mark.parametrize(("target", "level", "suffix"), BUILDS)
def test_a_hip_kernel_with_expf_and_a_float_atomic(clang, target, level, suffix):
    x = np.linspace(-3, 3, 300, dtype=np.float32)
    for program, stage in each_route(clang("hip", HIP, level, target=target, suffix=suffix)):
        sums = np.zeros(4, np.float32)
        program.run("softmax_sums", sums, x, 300, grid=3, block=128, stage=stage)
        np.testing.assert_allclose(sums, np.exp(x.astype(float)).reshape(-1, 4).sum(axis=0), rtol=1e-5)


def test_opencl_grid_functions(clang):
    names = "global_id local_id group_id global_size local_size num_groups global_offset".split()
    stores = "".join(f"*out++ = get_{name}(axis);" for name in names)
    index = "(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0)"
    source = f"kernel void k(global ulong *all, uint axis) {{ global ulong *out = all + 7 * ({index}); {stores} }}\n"
    program, grid, block = wavecc.compile(clang("opencl", source)), (2, 3, 4, 1), (5, 2, 3, 1)
    ids = [*np.indices((12, 6, 10))[::-1].reshape(3, -1), np.zeros(720, int)]
    for axis, (id, groups, size) in enumerate(zip(ids, grid, block, strict=True)):
        out = np.zeros((720, 7), np.uint64)
        program.run("k", out, axis, grid=grid[:3], block=block[:3])
        assert out.tolist() == [[i, i % size, i // size, groups * size, size, groups, 0] for i in id]


def test_opencl_integer_and_atomic_functions(clang):
    source = """
        kernel void k(global int *s, global uint *u, int a, int b) {
          s[0] = min(a, b), s[1] = max(a, b), s[2] = popcount(a), s[3] = clz(b), s[4] = clz(b - 5);
          u[0] = min((uint)a, (uint)b), u[1] = max((uint)a, (uint)b);
          atomic_min(s + 5, a), atomic_max(s + 6, a), atomic_min(u + 2, (uint)a), atomic_max(u + 3, (uint)a);
          atomic_inc(s + 7), atomic_dec(s + 8), atomic_sub(s + 9, b), atomic_xor(s + 10, b), atomic_or(s + 11, b);
          s[12] = atomic_cmpxchg(s + 13, 3, b) + 10 * atomic_xchg(s + 14, a), atomic_and(s + 15, b);
        }
    """
    signed, unsigned = np.full(16, 3, np.int32), np.full(4, 3, np.uint32)
    wavecc.compile(clang("opencl", source)).run("k", signed, unsigned, -2, 5, block=1)
    assert signed.tolist() == [-2, 5, 31, 29, 32, -2, 3, 4, 2, -2, 6, 7, 33, 5, -2, 1]
    assert unsigned.tolist() == [5, 2**32 - 2, 3, 2**32 - 2]


MATH = {
    **{name: getattr(np, name) for name in "exp exp2 log log2 log10 sqrt fabs floor ceil trunc rint".split()},
    "exp10": lambda x: 10**x,
    "rsqrt": lambda x: x**-0.5,
}


@pytest.mark.parametrize("spelling", ["{name}f", "__ocml_{name}_f32", "_Z{length}{name}f"])
def test_math_functions(spelling):
    symbols = {name: spelling.format(name=name, length=len(name)) for name in MATH}
    text = "".join(
        f"declare float @{symbol}(float)\n"
        f"define float @use_{name}(float %x) {{\n  %y = call float @{symbol}(float %x)\n  ret float %y\n}}\n"
        for name, symbol in symbols.items()
    )
    program, x = wavecc.compile(text, language="ll"), np.array([0.25, 1.5, 2.5, 7.75], np.float32)
    for name, function in MATH.items():
        np.testing.assert_allclose(program.call(f"use_{name}", x), function(x.astype(float)), rtol=1e-6, err_msg=name)


def test_a_function_that_stays_undefined_is_named_with_its_line(clang):
    source = "float __ocml_erf_f32(float);\nfloat f(float x) { return 2 * __ocml_erf_f32(x); }\n"
    program = wavecc.compile(clang("c", source, "-O2", "-gline-tables-only"))
    assert "@__ocml_erf_f32" in program.emit("stock-ll")
    with pytest.raises(wavecc.CompileError, match=r"source:3:.*'f' calls '__ocml_erf_f32', which has no definition"):
        program.emit("asm")


def test_a_definition_of_the_user_is_kept(clang):
    source = "__attribute__((noinline)) float expf(float x) { return x + 1; }\nfloat f(float x) { return expf(x); }\n"
    assert wavecc.compile(clang("c", source, "-O0", "-fno-builtin")).call("f", [2.0]).tolist() == [3.0]


def test_mangled_names():
    symbols = ["_Z3sumPf", "_Z3sumPi", "_ZN5stats4meanIfEEvPT_", "_ZN1a3topEv", "_Z3topv", "plain"]
    assert list(map(source_name, symbols)) == ["sum", "sum", "stats::mean", "a::top", "top", "plain"]
    assert [find_symbol(name, symbols) for name in ("mean", "a::top", "top", "ean")] == [*symbols[2:5], "ean"]
    with pytest.raises(wavecc.SimulationError, match="_Z3sumPf, _Z3sumPi"):
        find_symbol("sum", symbols)


@pytest.mark.parametrize(("type", "name"), [("double", "exp"), ("double", "log10"), ("float", "tanhf")])
def test_math_that_llvm_cannot_select_is_named(clang, type, name):
    path = clang("c", f"{type} f({type} x) {{ return __builtin_{name}(x); }}\n", "-O2", "-fno-math-errno")
    with pytest.raises(wavecc.CompileError, match=r"calls 'llvm\..*', which has no definition"):
        wavecc.compile(path).emit("mir")
