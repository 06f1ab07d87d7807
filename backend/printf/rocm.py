"""Finds ROCm's device libraries, for the one function that must match the runtime: the transport of a hostcall."""

import glob
import os

from wavecc.backend.ir import model as ir
from wavecc.backend.ir.parser import parse_module
from wavecc.backend.ir.printer import print_module
from wavecc.backend.llvm import jobs
from wavecc.common.diagnostics import CompileError, Diagnostic, Location, diagnostics_of
from wavecc.common.sources import read_bytes
from wavecc.common.targets import Target

_FOLDERS = ("amdgcn/bitcode", "lib/amdgcn/bitcode", "lib/llvm/lib/clang/*/lib/amdgcn/bitcode", "lib/*/amdgcn/bitcode")


def find_libraries(rocm_path: str | None) -> str | None:
    """Finds the folder of the device libraries. As for clang, only a named ROCm counts if there is one."""
    named = rocm_path or os.environ.get("ROCM_PATH")
    roots = [named] if named else ["/opt/rocm", "/usr"]
    patterns = (os.path.join(glob.escape(root), folder, "ockl.bc") for root in roots for folder in _FOLDERS)
    return next((os.path.dirname(path) for pattern in patterns for path in sorted(glob.glob(pattern))), None)


def link(module: ir.Module, folder: str, file: str, target: Target) -> ir.Module:
    """The module with what it uses of `ockl`, and the constants by which that knows the target."""
    names = (
        "ockl",
        f"oclc_abi_version_{module.code_object_version}00",
        f"oclc_isa_version_{target.name.removeprefix('gfx')}",
        f"oclc_wavefrontsize64_{'on' if target.wave == 64 else 'off'}",
    )
    try:
        libraries = [read_bytes(os.path.join(folder, f"{name}.bc")) for name in names]
        return parse_module(jobs.link(print_module(module), libraries, file))
    except CompileError as error:
        problem = f"printf needs ROCm's device libraries in {folder}, which cannot be used for {target.name}"
        advice = "with --rocm-path, name another ROCm, or a folder without one for wavecc's own transport"
        notes = (*(d._replace(severity="note") for d in diagnostics_of(error)), Diagnostic("note", advice))
        raise CompileError(Diagnostic("error", problem, Location(file), notes=notes)) from None
