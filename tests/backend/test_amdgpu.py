"""The outputs for gfx targets, and MIR as an input."""

import re
import subprocess
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wavecc
from support.stock_clang import through_llc
from support.tools import need

REDUCE = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_"
SUM = f"int f(int v, unsigned long m) {{ return {REDUCE}add_i32(v, m, STRATEGY); }}"
VALUES, MASKS, SUMS = [1, 2, 3, 4], [5, 10, 5, 10], [4, 6, 4, 6]


def summing(strategy=1, target="gfx1100", **options):
    return wavecc.compile(SUM, target, defines={"STRATEGY": strategy}, **options)


@pytest.fixture(scope="module")
def mir():
    return summing().emit("mir")


@pytest.mark.parametrize("strategy", [0, 1, 2])
@pytest.mark.parametrize(
    ("kind", "language"), [("ll", "ll"), ("stock-ll", "ll"), ("pseudo-mir", "mir"), ("mir", "mir")]
)
def test_each_text_output_is_an_input(kind, language, strategy):
    need("llc-22")
    again = wavecc.compile(summing(strategy, "gfx942").emit(kind), language=language)
    assert (again.target, again.wave) == ("gfx942", 64)
    for stage in ("mir", "final"):
        assert list(again.call("f", VALUES, MASKS, stage=stage)[:4]) == SUMS


def test_printing_parsed_mir_changes_nothing(mir):
    assert wavecc.compile(mir, language="mir").emit("mir") == mir


@pytest.mark.parametrize("strategy", [0, 1, 2])
@pytest.mark.parametrize("target", ["gfx942", "gfx1100"])
def test_stock_tools_compile_stock_ll(strategy, target):
    text = summing(strategy, target).emit("stock-ll")
    assert "divergent" not in text
    clang = [need("clang-22"), "-x", "ir", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-S"]
    for command in (clang, [need("llc-22"), "-verify-machineinstrs"]):
        done = subprocess.run([*command, f"-mcpu={target}", "-", "-o", "-"], input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "s_swappc" not in done.stdout  # no call is left


@pytest.mark.parametrize("operation", ["fadd", "fsub", "fmul"])
def test_the_loop_gives_the_same_bits_as_ir_and_as_mir(operation):
    program = wavecc.compile(f"float f(float v, unsigned m) {{ return {REDUCE}{operation}_f32(v, m, 1); }}")
    values = np.random.default_rng(0).standard_normal(32).astype(np.float32)
    masks = [0x55555555 << lane % 2 for lane in range(32)]
    step, total = {"fadd": (np.add, -0.0), "fsub": (np.subtract, 0), "fmul": (np.multiply, 1)}[operation]
    expected = step.accumulate([np.full(2, total, np.float32), *values.reshape(16, 2)])[-1]
    for each in (program, wavecc.compile(program.emit("stock-ll"), language="ll")):
        assert each.call("f", values, masks).tobytes() == np.tile(expected, 16).tobytes()


@pytest.mark.parametrize(("target", "wave"), [("gfx942", 64), ("gfx1100", 32), ("gfx1100", 64)])
def test_a_code_object_describes_its_kernel(target, wave, tmp_path):
    need("ld.lld-22")
    source = f"""__attribute__((address_space(3))) int shared[100];
    __attribute__((amdgpu_kernel)) void k(int *p) {{
      shared[p[0]] = p[1];
      *p = {REDUCE}add_i32(shared[p[2]], -1, 1);
    }}"""
    (tmp_path / "k.hsaco").write_bytes(wavecc.compile(source, target, wave).emit("hsaco"))
    notes = subprocess.check_output([need("llvm-readelf-22"), "-h", "--notes", tmp_path / "k.hsaco"], text=True)
    for fact in ("DYN", target, r"\.symbol: +k\.kd", rf"\.wavefront_size: +{wave}", r"group_segment_fixed_size: +400"):
        assert re.search(fact, notes), fact


@pytest.mark.parametrize(
    ("declaration", "message"),
    [("static __attribute__((address_space(3))) int a[20000];", "80,000 bytes of LDS"), ("int a[200000];", "of stack")],
)
def test_too_much_memory_is_refused(declaration, message):
    source = f"\n__attribute__((amdgpu_kernel)) void k(int *p) {{ {declaration} a[p[0]] = p[1]; *p = a[p[2]]; }}"
    with pytest.raises(wavecc.CompileError, match=f"<source>:2.*{message}"):
        wavecc.compile(source).emit("mir")


def test_inlining_has_a_limit():
    calls = "define void @f{0}() {{\n call void @f{1}()\n call void @f{1}()\n ret void\n}}\n"
    text = "define void @f0() { ret void }\n" + "".join(calls.format(n, n - 1) for n in range(1, 40))
    with pytest.raises(wavecc.CompileError, match="over the limit"):
        wavecc.compile(text, language="ll", optimization=0).emit("mir")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("S_CBRANCH_SCC1 %bb.1", "S_CBRANCH_SCC1 %bb.9", "there is no block bb.9"),
        ("= S_LSHL_B32 %", "= S_LSHL_B32 %99", "has no register class"),
        ("= S_LSHL_B32 ", "= S_LSHL_B32 2 ", "is a comma missing"),
        ("= S_LSHL_B32", "= s_lshl_b32", "expected an opcode"),
        ("= S_LSHL_B32", "= S_SHIFT", "unknown machine instruction name 'S_SHIFT'"),
    ],
)
def test_a_mistake_in_mir_is_reported_at_its_line(mir, tmp_path, old, new, message):
    need("llc-22")
    line = mir[: mir.index(old)].count("\n") + 1
    (tmp_path / "edited.mir").write_text(mir.replace(old, new, 1))
    with pytest.raises(wavecc.CompileError, match=rf"edited\.mir:{line}:.*{message}"):
        wavecc.compile(tmp_path / "edited.mir").emit("asm")


def test_mir_keeps_its_target(mir):
    with pytest.raises(wavecc.CompileError, match="selected for gfx1100 wave32"):
        wavecc.compile(mir, "gfx942", language="mir")


def test_mir_as_windows_saves_it(mir):
    saved = b"\xef\xbb\xbf# caf\xe9\r\n" + mir.replace("\n", "\r\n").rstrip().encode()
    assert list(wavecc.compile(saved, language="mir").call("f", VALUES, MASKS)[:4]) == SUMS


@settings(max_examples=300)
@given(st.data(), st.sampled_from(["mir", "pseudo-mir", "ll"]))
def test_damaged_input_gives_only_our_errors(data, kind):
    pieces = list(pieces_of(kind))
    for _ in range(data.draw(st.integers(1, 3))):
        index = len(pieces) - 1 - data.draw(st.integers(0, len(pieces) - 1))
        pieces[index] = data.draw(st.sampled_from(["", "-1", "9" * 30, '"', "(", "é", "\n"]) | st.sampled_from(pieces))
    try:
        program = wavecc.compile("".join(pieces), language=kind.removeprefix("pseudo-"))
        program.emit("mir")
        program.call("f", VALUES, MASKS, max_steps=2000)
    except wavecc.Error as error:
        assert "error: " in str(error)


@cache
def pieces_of(kind):
    return re.findall(r"\w+|\s+|.", summing().emit(kind))


@pytest.mark.parametrize("level", [0, 2])
def test_a_long_remainder_of_a_number_near_2_to_the_32(level):
    source = "long f(unsigned char a, unsigned char b) { return ((unsigned)a - b) % ((long)b + 1); }"
    a, b = np.arange(32, dtype=np.uint8), np.arange(100, 228, 4, dtype=np.uint8)
    expected = [(int(x) - int(y)) % 2**32 % (int(y) + 1) for x, y in zip(a, b, strict=True)]
    assert wavecc.compile(source, optimization=level).call("f", a, b).tolist() == expected


@pytest.mark.parametrize("type", ["_Float16", "float", "double"])
def test_zero_less_zero_is_positive(type):
    """Also where the difference feeds a product, as that of an `fsub` reduction may."""
    need("llc-22")
    dtype = np.dtype({"_Float16": "f2", "float": "f4", "double": "f8"}[type])
    source = f"""{type} plain({type} x, {type} y) {{ return (0 - x) * y; }}
        {type} reduced({type} x, {type} y) {{ return {REDUCE}fsub_f{8 * dtype.itemsize}(x, ~0ul, 0) * y; }}"""
    program = wavecc.compile(source)
    for built in (program, wavecc.compile(program.emit("stock-ll"), language="ll")):
        for name in ("plain", "reduced"):
            assert not np.signbit(built.call(name, np.zeros(4, dtype), 3, stage="final")).any()


@pytest.mark.parametrize("source", ["1ul", "n"])
@pytest.mark.parametrize("target", ["gfx1100", "gfx1201"])
def test_dpp_moves_a_scalar_and_not_what_it_is_added_to(target, source):
    need("llc-22")
    text = f"""__attribute__((amdgpu_kernel)) void k(unsigned long *p, unsigned long *ranks, unsigned long n) {{
      unsigned t = __builtin_amdgcn_workitem_id_x();
      p[t] += __builtin_amdgcn_update_dpp(0ul, {source}, 0x1B, 15, 15, 0);
      ranks[t] = __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_add_i64({source}, 15ul << (t & 60), 2); }}"""
    program = wavecc.compile(text, target)
    for code in (program, through_llc(program)):
        values, ranks = np.uint64([10, 20, 30]), np.zeros(3, np.uint64)
        code.run("k", values, ranks, 1, block=3, stage="final")
        assert ranks.tolist() == [0, 1, 2]
        assert code is not program or values.tolist() == [10, 21, 31]


@pytest.mark.parametrize("target", ["gfx942", "gfx1100"])
def test_a_product_that_becomes_a_half_keeps_its_negative_zero(target):
    need("llc-22")
    program = wavecc.compile("_Float16 f(float a, float b) { return a * b; }", target)
    results = program.call("f", [-0.0, 0.0, 0.0, 1.5], [1, -2, 2, -3], stage="final")
    assert results.tobytes() == np.float16([-0.0, -0.0, 0.0, -4.5]).tobytes()
