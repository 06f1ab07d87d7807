"""A user's MIR must be legal to be checked or run."""

import re

import numpy as np
import pytest

import wavecc
from support import ROOT
from support.simulation import allocated_mir
from support.tools import need
from wavecc.cli import main

SOURCE = """
int f(int v, unsigned m) { return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(v, m, 1); }
__attribute__((amdgpu_kernel)) void k(int *out) { out[__builtin_amdgcn_workitem_id_x()] = f(2, out[0] > 0 ? 1 : -1); }
"""
SDWA = "%900:vgpr_32 = V_MOV_B32_sdwa 0, %901, 0, 6, 0, 6, implicit $exec"
ZERO = "%901:vgpr_32 = V_MOV_B32_e32 0, implicit $exec"


def with_lines(*lines, kind="mir", target="gfx1100"):
    """The MIR with these lines before the return of `f`, and the number of the last of them."""
    text = wavecc.compile(SOURCE, target).emit(kind)
    at = text.index("    SI_RETURN")
    head = text[:at] + "".join(f"    {line}\n" for line in lines)
    return head + text[at:], head.count("\n")


@pytest.mark.parametrize("kind", ["mir", "pseudo-mir"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        (SDWA, "illegal MIR in 'f': SDWA is not supported"),
        ("%900:vgpr_32 = V_ADD3_U32_e64 1000, 2000, %901, implicit $exec", "illegal MIR in 'f': .*literal"),
        ("%900:vgpr_32 = V_NOT_B32_e32 %901", "missing implicit register operand"),
    ],
)
def test_illegal_mir_is_refused_at_its_line(kind, line, message):
    need("llc-22")
    text, number = with_lines("%902:vgpr_32 = IMPLICIT_DEF", ZERO, line, kind=kind)
    program, out = wavecc.compile(text, language="mir"), np.zeros(32, np.int32)
    for use in (
        lambda: program.check(cases=10),
        lambda: program.call("f", [1, 2], 3),
        lambda: program.run("k", out),
        lambda: program.emit("asm"),
    ):
        with pytest.raises(wavecc.CompileError, match=f"^<source>:{number}: error: {message}"):
            use()
    assert not out.any()


def test_the_same_instruction_is_legal_on_another_target():
    need("llc-22")
    assert wavecc.compile(with_lines(ZERO, SDWA, target="gfx1030")[0], language="mir").check(cases=10)


@pytest.mark.parametrize("kind", ["mir", "pseudo-mir"])
def test_successors_may_be_left_out(kind):
    need("llc-22")
    text, _ = with_lines("%900:vgpr_32 = COPY $vgpr0", "S_BRANCH %bb.90", "bb.90:", "$vgpr0 = COPY %900", kind=kind)
    program = wavecc.compile(text, language="mir")
    for stage in ("mir", "final"):
        assert program.call("f", [1, 2], 3, stage=stage).tolist() == [3, 3]


def test_an_illegal_block_is_refused_at_its_label():
    need("llc-22")
    text, number = with_lines("S_BRANCH %bb.90", "bb.90:", "liveins: $vgpr0")
    with pytest.raises(wavecc.CompileError, match=f":{number - 1}: error: illegal MIR in 'f': .*live-in"):
        wavecc.compile(text, language="mir").call("f", [1, 2], 3)


def test_final_mir_with_a_gap_in_its_stack_slots():
    need("llc-22")
    histogram = wavecc.compile(ROOT / "examples" / "histogram.c", "gfx942", optimization=0)
    text, bins = allocated_mir(histogram), np.zeros(2, np.uint32)
    assert "scavengeFI" in text
    wavecc.compile(text, language="mir").run("histogram", bins, np.uint32([1, 0, 1]), np.uint32([2, 3, 4]), 3)
    assert bins.tolist() == [3, 6]


def test_an_opcode_that_the_target_lacks():
    need("llc-22")
    text, _ = with_lines(ZERO, "$vgpr0 = V_XOR3_B32_e64 $vgpr0, %901, %901, implicit $exec", target="gfx900")
    with pytest.raises(wavecc.CompileError, match="an instruction that gfx900 lacks"):
        wavecc.compile(text, language="mir").call("f", [1, 2], 3)


def test_a_scalar_float_instruction_before_gfx1150():
    text, number = with_lines("%900:sreg_32 = S_ADD_F32 1, 2, implicit $mode")
    with pytest.raises(wavecc.CompileError, match=f":{number}: error: gfx1100 has no scalar float"):
        wavecc.compile(text, language="mir")


@pytest.mark.parametrize(("target", "wave"), [("gfx942", 64), ("gfx1100", 32), ("gfx1201", 64)])
def test_mir_after_register_allocation(target, wave):
    need("llc-22")
    text = allocated_mir(wavecc.compile(SOURCE, target, wave))
    assert wavecc.compile(text, language="mir").call("f", [1, 2], 3).tolist() == [3, 3]
    at = re.search(r" +S_SETPC_B64_return", text).start()
    edited = f"{text[:at]}    $vgpr9 = V_NOT_B32_e32 $vgpr29, implicit $exec\n{text[at:]}"
    with pytest.raises(wavecc.CompileError, match=rf":{text[:at].count(chr(10)) + 1}: .*undefined physical register"):
        wavecc.compile(edited, language="mir").call("f", [1, 2], 3)


@pytest.mark.parametrize("steps", ["# CALL: f([1, 2], 3)\n# EXPECT: [3, 3]\n", "# SITE: f([1, 2], 3)\n"])
def test_a_regression_file_of_illegal_mir_fails(steps, tmp_path, capsys):
    need("llc-22")
    text, number = with_lines(ZERO, SDWA)
    (tmp_path / "t.mir").write_text(f"# WAVECC-TEST: 1\n{text}{steps}")
    assert main(["test", str(tmp_path / "t.mir")]) == 1
    assert f"t.mir:{number + 1}: error: illegal MIR" in "".join(capsys.readouterr())


def test_without_llc_one_warning_says_so_and_nothing_fails(tmp_path, monkeypatch, caplog):
    text, _ = with_lines()
    monkeypatch.setenv("PATH", str(tmp_path))
    program = wavecc.compile(text, language="mir", werror=True)
    assert program.check(cases=10)
    assert program.call("f", [1, 2], 3).tolist() == [3, 3]
    assert wavecc.compile(SOURCE).check(cases=10)
    assert caplog.messages == ["<source>: warning: this MIR was not verified, since that needs llc 22"]
    (tmp_path / "t.mir").write_text(f"# WAVECC-TEST: 1\n{text}# CALL: f([1, 2], 3)\n# EXPECT: [3, 3]\n")
    assert main(["test", str(tmp_path / "t.mir")]) == 0
