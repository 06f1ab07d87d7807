"""What the simulator reports: each fault with its line, its wave and its lanes."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wavecc
from support.simulation import build, call_function, run_kernel, written
from wavecc import SimulationError
from wavecc.backend.mir.parser import parse_module

MUTANTS = 120
SOURCE = """
KERNEL store(int *out, const int *index) { out[index[GROUP * 40 + THREAD]] = 1; }
SHARED int shared[40];
KERNEL read_shared(int *out, int n) { if (THREAD < 30) shared[THREAD] = 1; out[THREAD] = shared[THREAD + n]; }
KERNEL branch(int *out) { shared[THREAD + 1] = 1; __builtin_amdgcn_s_barrier(); if (shared[THREAD]) out[THREAD] = 1; }
KERNEL address(int *out) { shared[THREAD + 1] = 1; __builtin_amdgcn_s_barrier(); out[shared[THREAD]] = 1; }
KERNEL leave(int *out) { if (THREAD >= 64 && GROUP == 2) return; __builtin_amdgcn_s_barrier(); *out = 1; }
KERNEL spin(volatile int *flag) { while (THREAD == 3 && !*flag) {} }
KERNEL local(int *out, int n) { volatile int a[4], b[4]; b[0] = 1; a[n] = 2; *out = b[0]; }
static inline void put(int *p, int i) {
    p[i] = 2; }
KERNEL nested(int *out) { put(out, THREAD); }
const int table[4] = {1, 2, 3, 4};
KERNEL constant(int *out) { *(volatile int *)&table[THREAD] = 0; }
extern int elsewhere, outside(int);
KERNEL external(int *out) { *out = elsewhere; }
KERNEL calls(int *out) { *out = outside(1); }
KERNEL traps(int *out) { if (THREAD == 5) __builtin_trap(); }
KERNEL assembly(int *out) { __asm__ volatile("s_nop 0"); }
"""


def failure(name, *arguments, stage="selected", grid=1, block=32, **options):
    source = SOURCE + "int elsewhere; int outside(int x) { return x; }" * (stage == "final")  # or it would not link
    with pytest.raises(SimulationError) as caught:
        run_kernel(build(source, stage=stage), name, arguments, grid=grid, block=block, **options)
    return str(caught.value)


@pytest.mark.parametrize("stage", ["selected", "final"])
@pytest.mark.parametrize("wrong", [10, -1, 1 << 30])
def test_out_of_bounds_names_the_buffer_and_leaves_it_untouched(stage, wrong):
    out, index = np.zeros(10, np.int32), np.zeros(120, np.int32)
    index[[113, 114, 118]] = wrong
    assert re.fullmatch(
        rf"test.c:1:\d+: error: out-of-bounds store of 4 bytes at offset {4 * wrong} of argument 1, which has 40 "
        "bytes, in lanes 1-2, 6 of wave 1 in workgroup 2"
        + "\nnote: in 'store', at 0x.*: global_store_b32 .*"
        * (stage == "final"),
        failure("store", out, index, stage=stage, grid=3, block=40),
    )
    assert not out.any()


@pytest.mark.parametrize("stage", ["selected", "final"])
@pytest.mark.parametrize(
    ("name", "more", "options", "pattern"),
    [
        ("read_shared", [0], {}, "test.c:3:.*an undefined value is stored to argument 1 in lanes 30-31 of wave 0"),
        ("read_shared", [9], {}, "test.c:3:.*out-of-bounds load .* offset 160 of shared memory.* lane 31 of"),
        ("branch", [], {}, "test.c:4:.*a branch depends on an undefined value in lane 0 of wave 0"),
        ("address", [], {}, "test.c:5:.*an address is undefined in lane 0 of wave 0"),
        ("leave", [], {"grid": 3, "block": 96}, "test.c:6:.*wave 2 in workgroup 2 never reaches this barrier"),
        ("spin", [], {"max_steps": 500}, "test.c:7:.*step limit of 500 instructions .* lane 3 of wave 0"),
        ("nested", [], {"block": 65}, "test.c:10:.*out-of-bounds .*\ntest.c:11:.*note: inlined from this call"),
        ("constant", [], {"block": 4}, "test.c:13:.*store to ('table'|the code object), which is constant"),
        ("traps", [], {}, "test.c:17:.*traps in lane 5 of"),
    ],
)
def test_faults(stage, name, more, options, pattern):
    assert re.match(pattern, failure(name, np.zeros(64, np.int32), *more, stage=stage, **options))


@pytest.mark.parametrize("stage", ["selected", "allocated"])
@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("external", "test.c:15:.*'elsewhere' is declared but not defined"),
        ("calls", "test.c:16:.*cannot call 'outside'"),
        ("assembly", "test.c:18:.*does not model inline assembly.*\n.*--stage final"),
    ],
)
def test_what_only_a_code_object_can_run(stage, name, pattern):
    assert re.match(pattern, failure(name, np.zeros(64, np.int32), stage=stage))


def test_each_local_array_has_its_own_bounds():
    assert "out-of-bounds store" in failure("local", np.zeros(1, np.int32), 4)
    assert "out-of-bounds store" in failure("local", np.zeros(1, np.int32), -1)


def test_null_pointer():
    assert "out-of-bounds store through a null pointer" in failure("nested", None)


def edited_failure(body, **options):
    with pytest.raises(SimulationError) as caught:
        call_function(written(body + "\nSI_RETURN"), "f", [1, 2], **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("$vgpr0 = V_FROBNICATE_B32 $vgpr1", "does not model the opcode V_FROBNICATE_B32"),
        ("$vgpr0 = V_ADD_U32_e32 $vgpr1", "wrong number of operands"),
        ("V_ADD_U32_e32 $vgpr0, $vgpr1", "wrong number of results"),
        ("$sgpr0 = S_ADD_U32 $vgpr0, 1", "$vgpr0 is a vector register"),
        ("$sgpr0 = S_ADD_I32 $scc, 1", "$scc is one bit"),
        ("$sgpr0 = V_S_RCP_F32_e64 0, $vgpr0, 0, 0", "$vgpr0 is a vector register"),
        ("$sgpr0 = COPY $vgpr0", "cannot be copied to a scalar"),
        ("$sgpr0 = V_MOV_B32_e32 1", "$sgpr0 is a scalar register"),
        ("$vgpr0 = V_NOT_B32_e32 $vgpr0_vgpr1", "has 64 bits, where 32 are expected"),
        ("$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, 322, 15, 15, 0", "gfx1100 has no DPP control 0x142"),
        ("$vgpr0 = GLOBAL_LOAD_DWORD", "malformed instruction"),
        ("$vgpr0 = COPY $vgpr1_lo16", "does not model the register"),
        ("S_CBRANCH_SCC1 %bb.0, implicit $scc", "a branch depends on an undefined value"),
    ],
)
def test_edited_mir_is_refused_at_its_line(line, message):
    text = edited_failure(line)
    assert text.startswith("edited.mir:10: error: ")
    assert message in text


def test_an_inactive_lane_is_undefined_until_it_is_written():
    read = "$sgpr4 = V_READLANE_B32 $vgpr0, 5\n$vgpr0 = V_MOV_B32_e32 $sgpr4, implicit $exec"
    assert "the result is undefined in lanes 0-1 of wave 0" in edited_failure(read, exec=3)
    module = written(f"$vgpr0 = V_WRITELANE_B32 9, 37, $vgpr0\n{read}\nSI_RETURN")
    assert call_function(module, "f", [[1, 1], 2])[0].tolist() == [9, 9]


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("$vgpr0 = V_AND_B32_e32 0, $vgpr9", 0),
        ("$vgpr0 = V_OR_B32_e32 -1, $vgpr9", -1),
        ("$vgpr0 = V_AND_B32_e32 1, $vgpr9", None),
        ("$vgpr0 = V_CNDMASK_B32_e64 0, $vgpr9, 0, $vgpr1, -1", 2),
        ("$vgpr0 = V_CNDMASK_B32_e64 0, $vgpr9, 0, $vgpr1, 0", None),
        ("$vgpr0 = V_CNDMASK_B32_e64 0, $vgpr0, 0, $vgpr1, $sgpr9", None),
        ("$vgpr0_vgpr1, $sgpr_null = V_MAD_U64_U32_gfx11_e64 5, 6, $vgpr1_vgpr2, 0", 32),
        ("$vgpr0_vgpr1, $sgpr_null = V_MAD_U64_U32_gfx11_e64 5, 6, $vgpr2_vgpr3, 0", None),
        ("$vgpr0 = V_ADD_NC_U16_fake16_e64 0, $vgpr0, 0, $vgpr1, 0, 0", 3),
        ("$vgpr9 = V_ADD_NC_U16_fake16_e64 0, $vgpr0, 0, $vgpr1, 0, 0\n$vgpr0 = COPY $vgpr9", None),
        ("$vgpr2 = V_LSHL_OR_B32_e64 $vgpr9, 8, $vgpr1\n$vgpr0 = V_BFE_U32_e64 $vgpr2, 0, 8", 2),
        ("$vgpr2 = V_LSHL_OR_B32_e64 $vgpr9, 8, $vgpr1\n$vgpr0 = V_BFE_U32_e64 $vgpr2, 0, 9", None),
        ("$vgpr2 = V_LSHL_OR_B32_e64 $vgpr9, 16, $vgpr1\n$vgpr0 = V_FFBL_B32_e32 $vgpr2", 1),
        ("$vgpr2 = V_LSHL_OR_B32_e64 $vgpr9, 1, $vgpr1\n$vgpr0 = V_FFBH_U32_e32 $vgpr2", None),
        ("$vgpr2 = V_AND_B32_e32 1, $vgpr9\n$vgpr2 = V_ADD_U32_e32 6, $vgpr2\n$vgpr0 = V_AND_B32_e32 -2, $vgpr2", 6),
        ("$vgpr2 = V_AND_B32_e32 1, $vgpr9\n$vgpr2 = V_ADD_U32_e32 7, $vgpr2\n$vgpr0 = V_AND_B32_e32 8, $vgpr2", None),
        ("$vgpr0 = V_MAX_U32_e32 -2, $vgpr9", None),
        ("$vcc = V_CMP_EQ_U32_e64 12345, $vgpr9\n$vgpr0 = V_CNDMASK_B32_e64 0, 0, 0, 1, $vcc", None),
    ],
)
def test_only_undefined_bits_that_matter_spoil_a_result(code, result):
    if result is None:
        assert "the result is undefined" in edited_failure(code)
    else:
        assert set(call_function(written(code + "\nSI_RETURN"), "f", [1, 2])[0].tolist()) == {result}


MASKED = """\
int f(int v, unsigned long m) {
    int a = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, STRATEGY);
    return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_xor_i32(a, m, STRATEGY);
}
"""


@pytest.fixture(scope="module", params=[0, 1, 2])
def masked(request):
    return request.param, wavecc.compile(MASKED, target="gfx942", defines={"STRATEGY": request.param})


@given(st.integers(1, 15), st.lists(st.sampled_from([0, 1, 3, 6, 7, 8, 12, 15]), min_size=4, max_size=4))
def test_the_contract_is_checked_exactly(masked, exec, masks):
    strategy, program = masked
    groups = {lane: masks[lane] & exec for lane in range(4) if exec >> lane & 1}
    holds = all(groups.values()) and (
        strategy == 1
        or all(
            groups[a] >> a & 1 and groups[a] == groups[b]
            for a in groups
            for b in groups
            if groups[a] >> b & 1 or a == b
        )
    )
    try:
        program.call("f", 1, masks, exec=exec)
    except SimulationError as error:
        assert not holds
        assert "broken mask contract" in str(error)
    else:
        assert holds


def test_a_broken_contract_is_reported_once_for_each_call_site():
    masks = np.full((50, 3), 7, np.uint64)
    masks[20:, 2] = 4
    with pytest.raises(SimulationError) as caught:
        wavecc.compile(MASKED, defines={"STRATEGY": 0}).call("f", 1, masks)
    text = str(caught.value)
    assert re.findall(r":(\d):\d+: error: broken mask contract in (\w+)", text) == [("2", "add_i32"), ("3", "xor_i32")]
    assert "lane 0 names lane 2, which has another mask; this affects lanes 0-2 of wave 20" in text
    assert "lanes 0-1: effective mask 0x00000007\nnote: lane 2: effective mask 0x00000004" in text


def test_mutated_mir_never_gives_a_traceback():
    source = """int f(int v, int m, int *p) {
        int a[40];
        for (int i = 0; i < 40; i++) a[i] = v * i;
        if (v & 1) p[v & 3] = __atomic_fetch_add(p, a[v & 31] / 1.5f, 0);
        return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, 1) +
               __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, 2); }"""
    head, body = wavecc.compile(source).emit("mir").split("body:")
    words, rng, refused = re.split(r"([ ,\n]+)", body), random.Random(0), 0
    for _ in range(MUTANTS):
        mutant = list(words)
        mutant[rng.randrange(2, len(words), 2)] = rng.choice([*rng.sample(words[::2], 6), "", "-1", "$exec", "$scc"])
        try:
            module = parse_module(f"{head}body:{''.join(mutant)}", "edited.mir")
            call_function(module, "f", [range(9), -1, np.zeros(4, np.int32)], max_steps=2000)
        except wavecc.Error as error:
            assert "edited.mir:" in str(error)
            refused += 1
    assert 0 < refused < MUTANTS


@pytest.mark.parametrize(
    ("body", "is_noticed"),
    [
        ("while (p[0] == 0) {}", True),
        ("unsigned v = p[0]; while (v != 1) v = v * 2 + 2; p[0] = v;", True),
        ("while (p[0] != -1) p[0]++;", False),  # only memory shows its progress
    ],
)
def test_a_loop_that_changes_nothing_is_not_waited_for(body, is_noticed):
    start = "__attribute__((amdgpu_kernel)) void k(volatile int *p) { p += __builtin_amdgcn_workitem_id_x();"
    program = wavecc.compile(f"{start} {body} }}")
    with pytest.raises(wavecc.SimulationError, match="step limit") as raised:
        program.run("k", np.zeros(256, np.int32), grid=4096, block=256, max_steps=40_000)
    assert ("nothing changed" in str(raised.value)) == is_noticed


# Each takes the register for its low half and then that for its high half. $vgpr1 is 2, and $vgpr9 is undefined.
@pytest.mark.parametrize(
    ("code", "half"),
    [
        ("V_CVT_PK_BF16_F32_e64 0, {}, 0, {}, 0, 0", 0),
        ("V_CVT_PK_F16_F32_e64 0, {}, 0, {}, 0, 0", 0),
        ("V_CVT_PKRTZ_F16_F32_e64 0, {}, 0, {}, 0, 0", 0),
        ("V_CVT_PK_U16_U32_e64 {}, {}", 2),
        ("V_CVT_PK_I16_I32_e64 {}, {}", 2),
        ("V_PACK_B32_F16_e64 0, {}, 0, {}, 0, 0", 2),
        ("V_PACK_B32_F16_e64 0, {}, 0, {}, 0, 0\n$vgpr2 = V_PK_FMAC_F16_e32 $vgpr2, $vgpr2, $vgpr2", 2),
        (
            "V_PACK_B32_F16_e64 0, {}, 0, {}, 0, 0\n$vgpr2 = V_SAT_PK_U8_I16_e32 $vgpr2\n"
            "$vgpr2 = V_PERM_B32_e64 0, $vgpr2, 201395200",  # a byte in each half
            2,
        ),
    ],
)
@pytest.mark.parametrize("defined", [0, 1])
def test_the_halves_of_a_packed_result_are_independent(code, half, defined):
    packing = "$vgpr2 = " + code.format(*["$vgpr1", "$vgpr9"][:: -1 if defined else 1])
    kept, spoiled = (f"{packing}\n$vgpr0 = V_BFE_U32_e64 $vgpr2, {16 * n}, 16" for n in (defined, 1 - defined))
    assert call_function(written(kept + "\nSI_RETURN", "gfx950", 64), "f", [[1], 2])[0].tolist() == [half]
    assert "the result is undefined" in edited_failure(spoiled)


@pytest.mark.parametrize("stage", ["selected", "final"])
def test_a_lone_bfloat_is_defined(stage):
    module = build("KERNEL narrow(__bf16 *out, float x) { *out = (__bf16)x; }", "gfx950", stage=stage)
    out = np.zeros(1, np.uint16)
    run_kernel(module, "narrow", [out, 1.5], grid=1, block=1)
    assert out[0] == np.float32(1.5).view(np.uint32) >> 16
