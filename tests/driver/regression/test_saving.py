"""`wavecc check --save` writes a file that fails for as long as the fault is there."""

from pathlib import Path

import pytest

from wavecc.backend.expansion import pseudo

SOURCE = """\
__attribute__((amdgpu_kernel)) void k(TYPE *values, const int *masks) {
  unsigned lane = __builtin_amdgcn_workitem_id_x();
  values[lane + 64] = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_or_i32((int)values[lane], masks[lane], 1);
  values[lane] = __builtin_amdgcn_wave_reduce_wrt_divergent_mask_NAME(values[lane + 128], masks[lane], 1);
}
"""


@pytest.mark.parametrize(
    ("type", "name", "right", "wrong"),
    [("int", "smax_i32", "S_MAX_I32", "S_MAX_U32"), ("float", "fadd_f32", "V_ADD_F32", "V_MUL_F32")],
)
def test_an_edited_mir_travels_with_its_counterexample(wavecc, type, name, right, wrong):
    Path("k.c").write_text(SOURCE.replace("TYPE", type).replace("NAME", name))
    Path("edited.mir").write_text(wavecc("compile", "k.c", "--emit", "mir")[1].replace(right, wrong))
    assert wavecc("check", "edited.mir", "--cases", "200", "--save", "saved.mir")[0] == 1
    Path("edited.mir").unlink()

    saved = Path("saved.mir").read_text()
    status, output = wavecc("test", "saved.mir", "--update")
    assert (status, "<- wrong" in output, Path("saved.mir").read_text()) == (1, True, saved)
    Path("saved.mir").write_text(saved.replace(wrong, right))
    assert wavecc("test", "saved.mir")[0] == 0


def test_a_fault_of_the_compiler_is_saved_with_the_c_and_its_options(wavecc, monkeypatch):
    def expand_wrongly(module, marked, expand=pseudo.expand_pseudos):
        expand(module, marked)
        for instruction in module.functions["k"].instructions():
            instruction.opcode = instruction.opcode.replace("S_MAX_I32", "S_MAX_U32")

    Path("source").mkdir()
    Path("source/k.h").write_text("int twice(int x) { return 2 * x; }\n")
    Path("source/k.c").write_text(
        '#include "k.h" // WARNING: prose\n/* CHECK: prose */ // GFX9: too\n' + SOURCE.replace("NAME", "smax_i32")
    )
    with monkeypatch.context() as patch:
        patch.setattr(pseudo, "expand_pseudos", expand_wrongly)
        flags = ("--target", "gfx942", "-DTYPE=signed int", "--cases", "200")
        assert wavecc("check", "source/k.c", *flags, "--save", "saved.c")[0] == 1
        assert "<- wrong" in wavecc("test", "saved.c")[1]
    assert wavecc("test", "saved.c")[0] == 0


def test_nothing_is_saved_without_a_fault_or_under_a_wrong_name(wavecc):
    Path("k.c").write_text(SOURCE.replace("TYPE", "int").replace("NAME", "add_i32"))
    assert wavecc("check", "k.c", "--cases", "10", "--save", "saved.c")[0] == 0
    assert "must end in .c" in wavecc("check", "k.c", "--save", "saved.mir")[1]
    assert "would replace the input" in wavecc("check", "k.c", "--save", "k.c")[1]
    assert [path.name for path in Path().iterdir()] == ["k.c"]


def test_a_wrong_match_is_saved_with_its_keys(wavecc):
    Path("k.c").write_text("long f(int k) { return __builtin_amdgcn_wave_match_any_i32(k & 3); }\n")
    Path("edited.mir").write_text(wavecc("compile", "k.c", "--emit", "mir")[1].replace("V_CMP_NE_U32", "V_CMP_EQ_U32"))
    assert wavecc("check", "edited.mir", "--cases", "200", "--save", "saved.mir")[0] == 1
    status, output = wavecc("test", "saved.mir")
    assert (status, "<- wrong" in output) == (1, True)
    Path("saved.mir").write_text(Path("saved.mir").read_text().replace("V_CMP_EQ_U32", "V_CMP_NE_U32"))
    assert wavecc("test", "saved.mir")[0] == 0
