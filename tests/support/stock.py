"""Code objects that stock clang builds alone."""

import subprocess
import tempfile
from pathlib import Path

import wavecc
from support.tools import need, need_rocm
from wavecc.driver.commands.include_dir import INCLUDE_DIR

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror", f"-I{INCLUDE_DIR}"]
TARGETS = [("gfx942", 64), *((name, wave) for name in ("gfx1030", "gfx1100", "gfx1201") for wave in (32, 64))]


class Refused(Exception):
    pass


def clang(*arguments):
    done = subprocess.run([need("clang++-22"), *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise Refused(done.stderr)
    return done.stdout


def freestanding(target="gfx942"):
    return ["-x", "c++", "-std=c++17", "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-nostdinc"]


def hip(target="gfx942"):
    return ["-x", "hip", f"--offload-arch={target}", f"--rocm-path={need_rocm()}"]


def old_hip(target):
    """HIP 5.2 has cooperative groups and __half. It counts on a macro and two functions that clang no longer has."""
    wave = 64 if target.startswith("gfx9") else 32  # it refuses wave64 on gfx10, but its __half works in any wave
    gone = [f"-D__AMDGCN_WAVEFRONT_SIZE={wave}", "-D__llvm_amdgcn_rcp_f16(x)=x", "-D__llvm_amdgcn_rcp_2f16(x)=x"]
    return [*hip(target), f"--rocm-path={need_rocm() / 'hip-5.2'}", *gone]


def build(source, language, wave, *flags):
    """The program in the code object of a source file. `language` is what one of the functions above gives."""
    device = ["--offload-device-only"] if "hip" in language else []
    size = ["-mwavefrontsize64"] if wave == 64 else []
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "kernels.hsaco")
        clang(*language, *device, *size, *STRICT, *flags, source, "-o", output)
        return wavecc.compile(output)
