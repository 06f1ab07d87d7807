"""The manual's commands and samples work as they are shown."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wavecc
from support import ROOT, stock
from support.tools import need, need_rocm
from wavecc.cli import main

DOCS = ROOT / "docs"


@pytest.fixture
def shell(tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(command):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(command, shell=True, cwd=tmp_path, env=environment, **options)

    return run


def first_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def test_the_tutorial(tmp_path, shell):
    """In the output shown, `...` stands for any text."""
    commands = 0
    blocks = re.findall(r"(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL)
    for name, language, text in blocks:
        if language != "console":
            (tmp_path / name).write_text(text)
            continue
        for step in re.split(r"(?m)^\$ ", text)[1:]:
            command, _, shown = step.partition("\n")
            output = shell(command).stdout
            assert doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS), f"{command}\n{output}"
            commands += 1
    assert commands > 15


def test_the_first_screen(tmp_path, shell):
    readme = (ROOT / "README.md").read_text()
    assert first_block("../README.md", "c") == (ROOT / "examples/group_sum.c").read_text()
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    command, shown = re.search(r"\$ (wavecc run .*)\n +(.*)", readme).groups()
    for done in map(shell, [command, re.search(r"pip install -q \. && (.*)", readme)[1]]):
        assert done.returncode == 0 and shown in done.stdout and "warning:" not in done.stdout


def test_the_sample_regression_file(tmp_path):
    (tmp_path / "sample.c").write_text(first_block("regression-files.md", "c"))
    assert main(["test", str(tmp_path / "sample.c")]) == 0


def test_the_hip_sample(tmp_path, shell):
    need_rocm(), need("llvm-cxxfilt-22")
    (tmp_path / "scale.hip").write_text(first_block("stock-clang.md", "hip"))
    command, shown = re.search(r"\$ (wavecc run .*)\n((?: +.*\n)+)", (DOCS / "stock-clang.md").read_text()).groups()
    assert shell(command).stdout.startswith(shown.replace("    ", ""))


def test_the_build_rule(tmp_path, shell):
    need("make"), need("clang-22"), need("llc-22")
    (tmp_path / "histogram.cpp").write_text(first_block("stock-clang.md", "cpp"))
    (tmp_path / "Makefile").write_text(first_block("stock-clang.md", "make"))
    done = shell("make histogram.bc histogram.hsaco")
    assert done.returncode == 0, done.stdout
    assert (tmp_path / "histogram.hsaco").read_bytes().startswith(b"\x7fELF")

    keys, weights = np.random.default_rng(0).integers(0, 9, (2, 128), np.uint32)
    bins = np.zeros(9, np.uint32)
    wavecc.compile(tmp_path / "histogram.bc").run("histogram", bins, keys, weights, block=128)
    assert bins.tolist() == np.bincount(keys, weights).tolist()


def test_the_samples_of_the_header(tmp_path):
    kernel = """extern "C" __global__ void sums(float2 *mean, float3 *colour) {
        add_gradients(mean, float2(1, threadIdx.x), colour, float3(2, 3, 4)); }"""
    samples = [first_block(page, "cpp") for page in ("../README.md", "header.md", "porting.md")]
    (tmp_path / "samples.hip").write_text("#include <hip/hip_runtime.h>\n" + "".join(samples) + kernel)
    program = stock.build(tmp_path / "samples.hip", stock.hip(), 64, "-O2", "-Wno-sign-conversion")

    mean, colour, keys = np.zeros(2, np.float32), np.zeros(3, np.float32), np.int32([7, 9, 7, 9, 8])
    scores, best, bins = np.float32([1, 6, 3, 4, 5]), np.zeros(5, np.uint32), np.zeros(10, np.float32)
    program.run("sums", mean, colour, block=5)
    program.run("best_rows", best, keys, scores, block=5)
    program.run("histogram", bins, keys, scores, block=5)
    assert [*mean, *colour] == [5, 10, 10, 15, 20]
    assert (best.tolist(), bins[7:].tolist()) == ([2, 1, 2, 1, 4], [4, 5, 10])
