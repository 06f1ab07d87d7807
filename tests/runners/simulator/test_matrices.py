"""Matrix instructions and 8-bit floats through clang's builtins.

compilers/ has the layouts that Triton and IREE use. Those here are the formulas of AMD's Matrix Instruction Calculator.
"""

import ml_dtypes
import numpy as np
import pytest

import wavecc
from support.tools import need

STAGES = ("mir", "final")


def apply(target, call, a, b, c, stage="mir", wave=None, c_text="c[t]"):
    """Each array has a row for each lane."""
    need("clang-22"), need("ld.lld-22")
    names = {"f2": "_Float16", "f4": "float", "f8": "double", "i2": "short", "i4": "int", "i8": "long"}
    source = ""
    for name, x in zip("ABC", (a, b, c), strict=True):
        vector = f"__attribute__((ext_vector_type({x.shape[1]})))" if x.shape[1] > 1 else ""
        source += f"typedef {names[x.dtype.str[1:]]} {name} {vector};\n"
    source += f"""extern "C" __attribute__((amdgpu_kernel)) void k(A *a, B *b, C *c) {{
        int t = __builtin_amdgcn_workitem_id_x();
        c[t] = __builtin_amdgcn_{call.format("a[t]", "b[t]", c_text)}; }}"""
    arrays = [np.array(x, order="C") for x in (a, b, c)]
    wavecc.compile(source, target, wave, language="cpp").run("k", *arrays, stage=stage, sanitize="error")
    return arrays[2]


def laid_out(matrices, place, dtype, lanes=64):
    """`place` gives the lane and the element, from the block, the row and the column."""
    lane, element = np.broadcast_arrays(*place(*np.indices(matrices.shape)))
    registers = np.zeros((lane.max() + 1, element.max() + 1), dtype)
    registers[lane, element] = matrices
    return np.tile(registers, (lanes // len(registers), 1))


def matrices(blocks, size, depth):
    """B is transposed."""
    random = np.random.default_rng(size + depth)
    return *random.integers(-7, 8, (2, blocks, size, depth)), random.integers(-7, 8, (blocks, size, size))


BLOCKS = {
    "f32_32x32x1f32": (
        2,
        32,
        1,
        lambda b, i, k: (32 * b + i, k),
        lambda b, i, j: (32 * (i // 4) % 64 + j, 16 * b + 4 * (i // 8) + i % 4),
    ),
    "f32_16x16x4f16": (4, 16, 4, lambda b, i, k: (16 * b + i, k), lambda b, i, j: (16 * (i // 4) + j, 4 * b + i % 4)),
    "f32_4x4x4f16": (16, 4, 4, lambda b, i, k: (4 * b + i, k), lambda b, i, j: (4 * b + j, i)),
    "f64_4x4x4f64": (4, 4, 4, lambda b, i, k: (4 * b + 16 * k + i, 0 * k), lambda b, i, j: (16 * i + 4 * b + j, 0 * i)),
}


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("name", BLOCKS)
def test_several_blocks(name, stage):
    blocks, size, depth, of_input, of_result = BLOCKS[name]
    (a, b, c), narrow, wide = matrices(blocks, size, depth), f"float{name[-2:]}", f"float{name[1:3]}"
    given = laid_out(a, of_input, narrow), laid_out(b, of_input, narrow), laid_out(c, of_result, wide)
    got = apply("gfx90a", f"mfma_{name}({{}}, {{}}, {{}}, 0, 0, 0)", *given, stage)
    np.testing.assert_array_equal(got, laid_out(a @ b.swapaxes(1, 2) + c, of_result, wide))


@pytest.mark.parametrize(
    ("fields", "a_blocks", "b_blocks"),
    [
        ("1, 1, 0", [1, 1, 3, 3], [0, 1, 2, 3]),
        ("0, 0, 2", [0, 1, 2, 3], [2, 3, 2, 3]),
        ("2, 0, 3", [0] * 4, [1, 2, 3, 0]),
    ],
)
def test_broadcasts_and_a_constant_addend(fields, a_blocks, b_blocks):
    (a, b, c), (of_input, of_result) = matrices(4, 16, 4), BLOCKS["f32_16x16x4f16"][3:]
    given = laid_out(a, of_input, "f2"), laid_out(b, of_input, "f2"), laid_out(c, of_result, "f4")
    got = apply("gfx942", f"mfma_f32_16x16x4f16({{}}, {{}}, {{}}, {fields})", *given, "final", c_text="C(2)")
    np.testing.assert_array_equal(got, laid_out(a[a_blocks] @ b[b_blocks].swapaxes(1, 2) + 2, of_result, "f4"))


WMMA = {
    ("gfx1100", 32): (lambda b, i, k: (i, k), lambda b, i, j: (16 * i % 32 + j, i // 2)),
    ("gfx1100", 64): (lambda b, i, k: (i, k), lambda b, i, j: (16 * i % 64 + j, i // 4)),
    ("gfx1201", 32): (lambda b, i, k: (16 * (k // 8) + i, k % 8), lambda b, i, j: (16 * (i // 8) + j, i % 8)),
    ("gfx1201", 64): (
        lambda b, i, k: (16 * (k // 4) + i, k % 4),
        lambda b, i, j: (32 * (i // 4) % 64 + 16 * (i // 8) + j, i % 4),
    ),
}


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize(("target", "wave"), WMMA)
def test_wmma(target, wave, stage):
    (a, b, c), (of_input, of_result) = matrices(1, 16, 16), WMMA[target, wave]
    suffix = f"w{wave}_gfx12" if target == "gfx1201" else f"w{wave}"
    given = [laid_out(x, of_input, "f2", wave) for x in (a, b)]
    got = apply(
        target,
        f"wmma_f32_16x16x16_f16_{suffix}({{}}, {{}}, {{}})",
        *given,
        laid_out(c, of_result, "f4", wave),
        stage,
        wave,
    )
    np.testing.assert_array_equal(got, laid_out(a @ b.swapaxes(1, 2) + c, of_result, "f4", wave))

    given = [laid_out(x, of_input, "i1", wave).view("i4") for x in (a, b)]
    c[0, 0] = 2**31 - 1
    call = f"wmma_i32_16x16x16_iu8_{suffix}(true, {{}}, false, {{}}, {{}}, true)"
    got = apply(target, call, *given, laid_out(c, of_result, "i4", wave), stage, wave)
    wanted = np.minimum(a @ (b % 256).swapaxes(1, 2) + c, 2**31 - 1)
    np.testing.assert_array_equal(got, laid_out(wanted, of_result, "i4", wave))


@pytest.mark.parametrize("stage", STAGES)
def test_a_result_in_the_high_halves(stage):
    (a, b, c), (of_input, of_result) = matrices(1, 16, 16), WMMA["gfx1100", 32]
    given, old = [laid_out(x, of_input, "f2", 32) for x in (a, b)], laid_out(c, of_result, "f2", 32)
    got = apply("gfx1100", "wmma_f16_16x16x16_f16_tied_w32({}, {}, {}, true)", *given, old.repeat(2, axis=1), stage)
    np.testing.assert_array_equal(got[:, ::2], old)
    np.testing.assert_array_equal(got[:, 1::2], laid_out(a @ b.swapaxes(1, 2) + c, of_result, "f2", 32))


def test_the_halves_of_a_wave_must_agree_on_gfx11():
    a, c = np.ones((32, 16), "f2"), np.zeros((32, 8), "f4")
    b = a * (np.arange(32, dtype="f2")[:, None] != 19)
    with pytest.raises(wavecc.SimulationError, match=r"undefined value is stored .* lanes 3, 19 of"):
        apply("gfx1100", "wmma_f32_16x16x16_f16_w32({}, {}, {})", a, b, c)


SPOILED = """typedef float four __attribute__((ext_vector_type(4)));
static __attribute__((address_space(3), loader_uninitialized)) volatile float cells[64];
extern "C" __attribute__((amdgpu_kernel)) void undefined(four *out) {
  int t = __builtin_amdgcn_workitem_id_x();
  if (t != 21) cells[t] = 1;
  out[t] = __builtin_amdgcn_mfma_f32_16x16x4f32(1, cells[t], four(0), 0, 0, 0);
}
extern "C" __attribute__((amdgpu_kernel)) void early(four *out) {
  float x;
  asm volatile("global_load_dword %0, %1, off" : "=v"(x) : "v"(out + 64));
  out[__builtin_amdgcn_workitem_id_x()] = __builtin_amdgcn_mfma_f32_16x16x4f32(x, x, four(0), 0, 0, 0);
}
extern "C" __attribute__((amdgpu_kernel)) void sparse(four *out) {
  asm volatile("v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[8:11], v12" ::: "v0", "v12");
}"""


def test_what_passes_through_and_what_is_refused():
    need("clang-22"), need("ld.lld-22")
    program, out = wavecc.compile(SPOILED, "gfx942", language="cpp"), np.zeros((65, 4), "f4")
    with pytest.raises(wavecc.SimulationError, match=r"undefined value is stored .* lanes 5, 21, 37, 53 of"):
        program.run("undefined", out)
    with pytest.raises(wavecc.SimulationError, match=r"(?s)missing wait.*v_mfma_f32_16x16x4_f32"):
        program.run("early", out, stage="final", sanitize="error")
    with pytest.raises(wavecc.SimulationError, match="does not model the opcode v_smfmac_f32_16x16x32_f16"):
        program.run("sparse", out, stage="final")


SMALL = """typedef float two __attribute__((ext_vector_type(2)));
extern "C" __attribute__((amdgpu_kernel)) void k(float *out, int *packed, const float *in) {
  int t = __builtin_amdgcn_workitem_id_x(), word = packed[t];
  two low = __builtin_amdgcn_cvt_pk_f32_fp8(word, false), high = __builtin_amdgcn_cvt_pk_f32_bf8(word, true);
  float all[] = {low.x, low.y, high.x, high.y,
                 __builtin_amdgcn_cvt_f32_bf8(word, 0), __builtin_amdgcn_cvt_f32_bf8(word, 1),
                 __builtin_amdgcn_cvt_f32_fp8(word, 2), __builtin_amdgcn_cvt_f32_fp8(word, 3)};
  for (int i = 0; i < 8; i++) out[8 * t + i] = all[i];
  word = __builtin_amdgcn_cvt_pk_fp8_f32(in[t], -in[t], word, false);
  packed[t] = __builtin_amdgcn_cvt_pk_bf8_f32(in[t], 1, word, true);
}"""


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("target", ["gfx942", "gfx950", "gfx1201"])
def test_8_bit_floats(target, stage):
    need("clang-22"), need("ld.lld-22")
    names = ("e4m3fnuz", "e5m2fnuz") if target == "gfx942" else ("e4m3fn", "e5m2")
    fp8, bf8 = (getattr(ml_dtypes, f"float8_{name}") for name in names)
    codes, out = np.arange(256, dtype="u1").reshape(64, 4), np.zeros((64, 8), "f4")
    packed, x = codes.copy(), np.geomspace(2**-12, 1e5, 64, dtype="f4")
    wavecc.compile(SMALL, target, language="cpp").run("k", out, packed.view("i4"), x, block=64, stage=stage)
    with np.errstate(invalid="ignore"):
        wide = [codes[:, byte].view(type).astype("f4") for byte, type in enumerate([fp8, fp8, bf8, bf8])]
        wide += [codes[:, byte].view(type).astype("f4") for byte, type in enumerate([bf8, bf8, fp8, fp8])]
    np.testing.assert_array_equal(out.T, wide)
    narrow = [x.astype(fp8), (-x).astype(fp8), x.astype(bf8), np.ones(64, bf8)]
    np.testing.assert_array_equal(packed.T, [each.view("u1") for each in narrow])


@pytest.mark.parametrize("stage", STAGES)
def test_a_dot_product_of_8_bit_floats(stage):
    a, b = np.random.default_rng(0).integers(-8, 9, (2, 32, 4))
    words = a.astype(ml_dtypes.float8_e4m3fn).view("i4"), b.astype(ml_dtypes.float8_e5m2).view("i4")
    got = apply("gfx1201", "dot4_f32_fp8_bf8({}, {}, -{})", *words, np.full((32, 1), 3, "f4"), stage)
    assert got.ravel().tolist() == ((a * b).sum(axis=1) - 3).tolist()
