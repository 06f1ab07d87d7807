"""The example builds with CMake, stock clang and real HIP, and its own tests pass on the program that results."""

import os
import subprocess
import sys

from support import ROOT
from support.tools import need, need_rocm

PROJECT = ROOT / "examples/splatting"


def test_the_project(tmp_path):
    rocm = need_rocm()
    # The runtime from conda-forge needs the newer libstdc++ that lies beside it.
    environment = {**os.environ, "HIPFLAGS": f"-L{rocm / 'lib'} -Qunused-arguments", "SPLATTING_BUILD": str(tmp_path)}
    configure = ["-S", PROJECT, "-B", tmp_path, f"-DCMAKE_HIP_COMPILER={need('clang++-22')}", f"-Dwavecc_ROOT={ROOT}"]
    test = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", PROJECT]
    for command in ([need("cmake"), *configure], ["cmake", "--build", tmp_path], test):
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "6 passed" in done.stdout
