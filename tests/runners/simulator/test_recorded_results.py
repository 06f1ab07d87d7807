"""Results that were recorded on hardware, where the manuals' pseudocode says otherwise or nothing."""

import numpy as np
import pytest

from support.instructions import Waves, assemble, step_of


def results(lines, target, names, **registers):
    floats = {name: [int(np.float32(x).view("u4"))] * 32 for name, x in registers.items()}
    steps = [step_of(instruction, target, 32) for instruction in assemble(lines, target, 32).values()]
    waves = Waves(target, 32, 1, floats).run(*steps)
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


def test_halves_saturate_in_their_overflow_mode():
    lines = ["v_cvt_f16_f32_e32 v8, v0", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1"]
    lines += ["v_cvt_f16_f32_e32 v10, v0", "v_cvt_f16_f32_e32 v12, v2"]
    got = results(lines, "gfx1100", ["v8", "v10", "v12"], v0=1e6, v2=np.inf)
    assert [word & 0xFFFF for word in got] == [0x7C00, 0x7BFF, 0x7C00]
