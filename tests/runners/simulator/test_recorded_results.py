"""Where the pseudocode says otherwise or nothing: results that were recorded on hardware, and a mode of the manuals."""

import numpy as np
import pytest

from support.instructions import Waves, assemble, step_of


def results(lines, target, names, **registers):
    wave = 64 if target == "gfx950" else 32
    floats = {name: [int(np.float32(x).view("u4"))] * wave for name, x in registers.items()}
    steps = [step_of(instruction, target, wave) for instruction in assemble(lines, target, wave).values()]
    waves = Waves(target, wave, 1, floats).run(*steps)
    return [waves.read(name)[0] & 0xFFFF_FFFF for name in names]


def as_floats(words):
    return np.array(words, "u4").view("f4").tolist()


@pytest.mark.parametrize(("target", "wanted"), [("gfx1030", 2.5), ("gfx1100", 2.5), ("gfx1201", 5)])
def test_ieee_mode_turns_output_modifiers_off(target, wanted):
    assert as_floats(results(["v_add_f32_e64 v8, v0, 0.5 mul:2"], target, ["v8"], v0=2)) == [wanted]


@pytest.mark.parametrize(("denominator", "numerator"), [(0, 3), (3, 0), (1, 2**-126), (2**127, 1), (2**-149, 1)])
def test_a_division_sets_its_flag(denominator, numerator):
    line = "v_div_scale_f32 v8, s12, v2, v0, v2"
    assert results([line], "gfx1100", ["s12"], v0=denominator, v2=numerator) == [0xFFFF_FFFF]


@pytest.mark.parametrize("quarters", range(-5, 9))
def test_quarter_turns_are_exact(quarters):
    got = results(["v_sin_f32_e32 v8, v0", "v_cos_f32_e32 v10, v0"], "gfx1100", ["v8", "v10"], v0=quarters / 4)
    assert as_floats(got) == [[0, 1], [1, 0], [0, -1], [-1, 0]][quarters % 4]


@pytest.mark.parametrize(
    ("target", "line"),
    [
        ("gfx1100", "v_cvt_f16_f32_e32 v8, v0"),
        ("gfx1100", "v_fma_mixlo_f16 v8, v0, 1.0, 0"),
        ("gfx950", "v_cvt_pk_f16_f32 v8, v0, v0"),
    ],
)
def test_halves_saturate_in_their_overflow_mode(target, line):
    in_mode = ["s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1", line]
    cases = ([line], 1e6), (in_mode, 1e6), (in_mode, np.inf)
    assert [results(lines, target, ["v8"], v0=x)[0] & 0xFFFF for lines, x in cases] == [0x7C00, 0x7BFF, 0x7C00]


def test_an_inline_constant_has_the_precision_of_its_operand():
    assert as_floats(results(["v_fma_mix_f32 v8, v0, 2.0, -0.5 op_sel_hi:[0,0,1]"], "gfx1100", ["v8"], v0=3)) == [5.5]
