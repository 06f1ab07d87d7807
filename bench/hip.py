"""Builds HIP with stock clang 22 and HIP's real headers, which ROCM_PATH names: see .ci/install-hip."""

import subprocess
from functools import cache
from pathlib import Path

import wavecc
from wavecc.driver.commands.include_dir import INCLUDE_DIR

# A release build, which drops HIP's assertions. HIP has its float reductions only on request.
FLAGS = ["-O2", "-DNDEBUG", "-DHIP_ENABLE_EXTRA_WARP_SYNC_TYPES", "-munsafe-fp-atomics", f"-I{INCLUDE_DIR}"]


@cache
def build(name: str, target: str, wave: int, *flags: str) -> tuple[wavecc.Program, str]:
    """The program in a file of this folder, and its assembly."""
    device = [
        f"--offload-arch={target}",
        "--offload-device-only",
        f"-DWAVE={wave}",
        *(["-mwavefrontsize64"] if wave == 64 else []),
    ]
    command = ["clang++-22", *device, *FLAGS, *flags, "-S", Path(__file__).with_name(name), "-o", "-"]
    assembly = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return wavecc.compile(assembly, language="asm"), assembly
