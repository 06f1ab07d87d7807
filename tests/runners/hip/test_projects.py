"""Projects as their users build them, under the `wavecc exec` of an installed wheel."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT
from support.programs import build
from support.tools import need, need_rocm

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def execute(tmp_path_factory):
    """Its cache is empty at first. It returns what the program printed, and the kernels that ran."""
    folder = tmp_path_factory.mktemp("wheel")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "tests", "docs")
    shutil.copytree(ROOT, folder / "checkout", symlinks=True, ignore=ignored)
    pip = [sys.executable, "-m", "pip", "-q", "install", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", folder / "site", folder / "checkout"], check=True)
    environment = os.environ | {"PYTHONPATH": str(folder / "site"), "XDG_CACHE_HOME": str(folder / "cache")}

    def execute(target, *command):
        wavecc = [
            sys.executable,
            folder / "site/bin/wavecc",
            "exec",
            "--target",
            target,
            "--report",
            "report.json",
            "--",
        ]
        done = subprocess.run([*wavecc, *command], env=environment, cwd=folder, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
        report = json.loads((folder / "report.json").read_text())
        assert report["ok"] and not report["findings"]
        return done.stdout, sorted(kernel["name"] for kernel in report["kernels"])

    return execute


def test_the_example_project(execute, tmp_path):
    configure = [need("cmake"), "-S", ROOT / "examples/splatting", "-B", tmp_path, f"-Dwavecc_ROOT={ROOT}"]
    # The runtime from conda-forge needs the newer libstdc++ that lies beside it.
    environment = os.environ | {"HIPFLAGS": f"-L{need_rocm() / 'lib'} -Qunused-arguments"}
    for command in ([*configure, f"-DCMAKE_HIP_COMPILER={need('clang++-22')}"], ["cmake", "--build", tmp_path]):
        subprocess.run(command, env=environment, check=True, capture_output=True)
    for target in ("gfx942", "gfx1100"):
        printed, kernels = execute(target, "ctest", "--test-dir", tmp_path, "-j2")
        assert "100% tests passed, 0 tests failed out of 2" in printed and kernels == ["add_rows", "splat_backward"]


def test_gtest(execute, tmp_path):
    if not Path("/usr/include/gtest").exists():
        pytest.skip("GoogleTest is not installed")
    program = build(tmp_path / "suite", "gtest.hip", "-lgtest_main", "-lgtest", targets=["gfx11-generic"])
    printed, kernels = execute("gfx1102", program)
    assert "[  PASSED  ] 4 tests." in printed and kernels == ["sum_pairs<double>", "sum_pairs<float>", "sum_pairs<int>"]


@pytest.mark.parametrize("links_hiprtc", [False, True])
def test_hiprtc(execute, tmp_path, links_hiprtc):
    program = build(tmp_path / "rtc", "hiprtc.hip", *([need_rocm() / "lib/libhiprtc.so"] if links_hiprtc else []))
    target, expected = ("gfx942", "65 132 201 ") if links_hiprtc else ("gfx1100", "33 68 105 ")
    assert execute(target, program) == (expected, ["square"])


@pytest.mark.parametrize("target", ["gfx90a", "gfx1030"])
def test_rocprim(execute, tmp_path, target):
    program = build(tmp_path / "rocprim", "rocprim.hip", targets=[target], version=5)
    for count in ("1000", "30001"):
        assert len(execute(target, program, count)[1]) >= 3
