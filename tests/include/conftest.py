import os
import subprocess

import numpy as np
import pytest

from support.tools import need
from wavecc.driver.commands.include_dir import INCLUDE_DIR

_STANDALONE = ["--target=amdgcn-amd-amdhsa", "-mcpu={target}", "-nogpulib", "-nostdlibinc"]
_HIP = ["-x", "hip", "--offload-arch={target}", "-nogpulib", "-nogpuinc"]
_LANGUAGES = {
    "c": ["-x", "c", *_STANDALONE],
    "c++": ["-x", "c++", *_STANDALONE],
    "opencl": ["-x", "cl", *_STANDALONE],
    "hip": [*_HIP, "--offload-device-only"],
    "hip host": [*_HIP, "--offload-host-only"],
}


class Refused(Exception):
    pass


@pytest.fixture
def random():
    return np.random.default_rng(int(os.environ.get("WAVECC_SWEEP") or 0))


@pytest.fixture
def source(tmp_path):
    def write(text):
        (tmp_path / "source").write_text(text)
        return tmp_path / "source"

    return write


@pytest.fixture
def clang(tmp_path):
    """Compiles a source with stock clang, where any warning is an error. Returns the path of the IR."""

    def compile(language, source, *flags, target="gfx942", suffix=".ll"):
        (tmp_path / "source").write_text("#include <wave_reduce.h>\n" + source)
        output = tmp_path / f"kernel{suffix}"
        command = [need("clang-22"), *(flag.format(target=target) for flag in _LANGUAGES[language]), f"-I{INCLUDE_DIR}"]
        command += ["-Wall", "-Wextra", "-pedantic", "-Werror", "-emit-llvm", "-S" if suffix == ".ll" else "-c", *flags]
        done = subprocess.run([*command, "source", "-o", output], cwd=tmp_path, capture_output=True, text=True)
        if done.returncode:
            raise Refused(done.stderr)
        return output

    compile.Refused = Refused
    return compile
