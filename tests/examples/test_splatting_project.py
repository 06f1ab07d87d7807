"""The example builds with CMake for both vendors, and its own tests pass on the programs that result."""

import os
import subprocess
import sys

from support import ROOT
from support.nvidia import HAS_GPU
from support.tools import need, need_rocm

PROJECT = ROOT / "examples/splatting"


def build_and_test(folder, options, test, **environment):
    configure = [need("cmake"), "-S", PROJECT, "-B", folder, f"-Dwavecc_ROOT={ROOT}", *options]
    for command in (configure, ["cmake", "--build", folder], test):
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_with_hip(tmp_path):
    # The runtime from conda-forge needs the newer libstdc++ that lies beside it.
    environment = {"HIPFLAGS": f"-L{need_rocm() / 'lib'} -Qunused-arguments", "SPLATTING_BUILD": str(tmp_path)}
    test = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", PROJECT]
    assert "6 passed" in build_and_test(tmp_path, [f"-DCMAKE_HIP_COMPILER={need('clang++-22')}"], test, **environment)


def test_with_cuda(tmp_path):
    """Without a GPU the programs are only built, and listed as tests."""
    options = ["-DGPU_LANGUAGE=CUDA", f"-DCMAKE_CUDA_COMPILER={need('nvcc')}", "-DCMAKE_CUDA_ARCHITECTURES=80"]
    output = build_and_test(tmp_path, options, ["ctest", "--test-dir", tmp_path, *([] if HAS_GPU else ["--show-only"])])
    assert ("2/2 Test" if HAS_GPU else "Total Tests: 2") in output
