"""HIP's calls, as programs for each version of HIP make them."""

import re
import subprocess
import sys

import pytest

from support.programs import SOURCES, build, execute, outcome
from support.stock_clang import hip_code_object
from support.tools import need, need_rocm
from wavecc.runners.hip.library import NAMES
from wavecc.runners.hip.status import Status

PRINTED = "before\nthread 0 of 2\nthread 1 of 2\nafter\n"


def test_version_6(tmp_path):
    program = build(tmp_path / "calls", "calls.hip", targets=("gfx803", "gfx90a:xnack+", "gfx90a:xnack-"))
    assert outcome(program, 6) == (0, "gfx90a 9.0, waves of 64\n" + PRINTED, "")

    done = execute(program, "refusals")
    warnings = re.findall(r"warning: (.*)", done.stderr)
    assert done.returncode == 0 and len(warnings) == 9
    assert warnings[0] == "wavecc does not implement hipGraphCreate, which fails with hipErrorNotSupported"
    assert warnings[4].endswith("'bounded' was compiled for at most 64 threads, not 128")
    assert warnings[8].endswith("allocation 2 (hipMalloc) has been freed already")

    done = execute("--target", "gfx1100", program, "refusals")
    assert "has code for gfx803, gfx90a:xnack+, gfx90a:xnack-, and the device is a gfx1100; pick one" in done.stderr


@pytest.mark.long
@pytest.mark.parametrize(
    ("version", "target", "flags", "device"),
    [
        (5, "gfx1030", [], "gfx1030 10.3, waves of 32"),
        (7, "gfx1201", ["--offload-compress"], "gfx1201 12.0, waves of 32"),
        (6, "gfx1100", ["-O0", "-g", "-fgpu-rdc", "--hip-link"], "gfx1100 11.0, waves of 32"),
        (
            6,
            "gfx942",
            ["-Xarch_host", "-fsanitize=address", "-fgpu-default-stream=per-thread"],
            "gfx942 9.4, waves of 64",
        ),
    ],
)
def test_other_builds(tmp_path, version, target, flags, device):
    program = build(tmp_path / "calls", "calls.hip", *flags, targets=[target], version=version)
    assert outcome("env", "ASAN_OPTIONS=detect_leaks=0", program, version) == (0, f"{device}\n{PRINTED}", "")


def test_the_names_and_the_errors_are_those_of_rocm():
    library = need_rocm() / "lib/libamdhip64.so"
    exported = re.findall(r" T (\w+)", subprocess.check_output([need("nm"), "-D", library], text=True))
    assert set(exported) - set(NAMES) == {"__hipPushCallConfiguration", "__hipPopCallConfiguration"}  # which are in C
    script = f"""import ctypes
hip = ctypes.CDLL("{library}")
hip.hipGetErrorName.restype = hip.hipGetErrorString.restype = ctypes.c_char_p
for code in {[*map(int, Status), 10]}:
    print(hip.hipGetErrorName(code).decode(), hip.hipGetErrorString(code).decode())"""
    assert outcome(sys.executable, "-c", script)[1] == subprocess.check_output(
        [sys.executable, "-c", script], text=True
    )


MODULE = """#include <hip/hip_runtime.h>
__device__ int base = 40;
__managed__ int calls = 1;
extern "C" __global__ void add(char step, int *out) { out[threadIdx.x] = base + step * threadIdx.x + calls; }"""


def test_modules_from_a_script(tmp_path):
    (tmp_path / "k.co").write_bytes(hip_code_object(MODULE, "gfx1100"))
    status, printed, errors = outcome(sys.executable, SOURCES / "modules.py", cwd=tmp_path)
    assert (status, printed) == (1, "done\n"), errors
    assert re.findall("error: (.*)", errors) == [
        "out-of-bounds write at 0x10, where the host may not write, in hipMemcpyDtoH",
        "out-of-bounds read of 12 bytes at 0x10, where the host may not read, in hipMemcpyHtoD",
        "cannot load <module>: this is neither an ELF code object nor an offload bundle",
    ]
