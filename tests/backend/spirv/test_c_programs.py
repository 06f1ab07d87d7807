"""The front end's test programs give gcc's results on a Vulkan device."""

import re

import numpy as np
import pytest

from support import ROOT
from support.c_frontend import gcc_results
from support.spirv import compiled

PROGRAMS = ROOT / "tests/frontend/c/programs"
INPUTS = [*range(-5, 17), 100, 127, 128, 255, 256, -129, 65535, 123456789, 2**31 - 1, -(2**31)]


@pytest.mark.parametrize(
    ("file", "level"), [("aggregates.c", 0), ("aggregates.c", 2), ("arithmetic.c", 0), ("control.c", 2)]
)
def test_gives_gcc_results(file, level, device):
    text = (PROGRAMS / file).read_text("utf-8")
    source = "#define TEST(name) unsigned long test_##name(int x)\n#line 1\n" + text
    expected = gcc_results(source, [f"test_{name}" for name in re.findall(r"TEST\((\w+)\)", text)], INPUTS)
    if not device.is_lavapipe:
        expected.pop("test_exact_math", None)  # Vulkan allows an inexact square root
    program, inputs = compiled(source, level), np.array(INPUTS, np.int32).reshape(-1, 4)
    assert [name for name in expected if program.call(name, inputs).ravel().tolist() != expected[name]] == []
