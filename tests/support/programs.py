"""Whole HIP programs, built by stock clang and run under `wavecc exec`."""

import subprocess
import sys

from support import ROOT
from support.stock import old_hip
from support.tools import need, need_rocm

SOURCES = ROOT / "tests/runners/hip"
WAVECC = [sys.executable, "-m", "wavecc"]


def build(output, source, *flags, targets=("gfx942",), version=6):
    """For HIP 5 or 6 it links ROCm's own runtime, with a path to it that overrides LD_LIBRARY_PATH."""
    rocm = need_rocm() / "hip-5.2" if version == 5 else need_rocm()
    library = rocm / "lib/libamdhip64.so" if version < 7 else _library_of_version_7(output.parent)
    old = [flag for flag in old_hip(targets[0]) if flag.startswith("-D")] if version == 5 else []
    language = ["-x", "hip", f"--rocm-path={rocm}", *(f"--offload-arch={target}" for target in targets), *old]
    linking = ["-no-hip-rt", library, f"-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,{library.parent}"]
    command = [need("clang++-22"), *language, "-O2", "-w", SOURCES / source, "-x", "none", *flags, *linking]
    subprocess.run([*command, "-o", output], check=True)
    return output


def _library_of_version_7(folder):
    """No package here has one. This has its name, and version 6's functions under a newer version of symbols."""
    listing = subprocess.check_output(
        [need("nm"), "-D", "--defined-only", need_rocm() / "lib/libamdhip64.so"], text=True
    )
    names = [line.split()[2].partition("@")[0] for line in listing.splitlines() if " T " in line]
    (folder / "versions").write_text("hip_7.1 { *; };")
    options = [
        f"-Wl,-soname,libamdhip64.so.7,--version-script={folder / 'versions'}",
        "-o",
        folder / "libamdhip64.so.7",
    ]
    source = "".join(f"void {name}(void) {{ __builtin_trap(); }}" for name in names)
    subprocess.run([need("gcc"), "-shared", "-x", "c", "-", *options], input=source, text=True, check=True)
    return folder / "libamdhip64.so.7"


def execute(*arguments, **options):
    need("llvm-mc-22")
    return subprocess.run([*WAVECC, "exec", *map(str, arguments)], capture_output=True, text=True, **options)


def outcome(*arguments, **options):
    done = execute(*arguments, **options)
    return done.returncode, done.stdout, done.stderr
