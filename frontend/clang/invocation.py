"""Runs clang for the device side, with as much of ROCm as it finds."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from wavecc.common import llvm_tools
from wavecc.common.children import Death
from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.common.sources import INCLUDE_DIR
from wavecc.common.targets import TRIPLE, Target

LANGUAGES = {"hip": "hip", "cpp": "c++", "cl": "cl"}  # ours, and clang's
INPUT = "/dev/stdin"  # for `-`, clang would look for headers in the current folder first

_OUTPUT = [
    *("-S", "-emit-llvm", "-o", "-", "-fno-discard-value-names"),
    *("-Xclang", "-disable-llvm-passes"),  # the back end optimises, once it has seen LLVM's own reductions
    *("-Xclang", "-disable-O0-optnone"),
    *("-g", "-fstandalone-debug", "-gno-key-instructions", "-fdebug-compilation-dir=."),  # for the signatures
    *("-Xclang", "-H"),  # lists the headers that are not the system's
    *("-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-crash-diagnostics", "-fmessage-length=0"),
    "-fdiagnostics-print-source-range-info",
]
_HIP_KEYWORDS = [f"-D__{word}__=__attribute__(({word}))" for word in "global device host shared constant".split()]
# What clang says as it misses a part of ROCm, and the flag that does without that part.
_MISSING = {
    "cannot find ROCm device library": "-nogpulib",
    "cannot find HIP runtime": "-nogpuinc",
}
# The warnings by which clang tells of the implicit conversions, for the review of its IR.
_CONVERSIONS = ("shorten-64-to-32", "implicit-int-conversion", "float-conversion")
_STAND_IN = "gfx900"  # HIP needs a processor, even for SPIR-V


class Request(NamedTuple):
    file: str
    language: str
    target: Target
    optimization: int
    include_dirs: Sequence[str]
    defines: Sequence[str]
    werror: bool
    rocm_path: str | None
    clang_args: Sequence[str]

    @property
    def unasked_warnings(self) -> list[str]:
        """The warnings about conversions that are turned on for wavecc alone."""
        asked = {found[1] for word in self.clang_args if (found := re.fullmatch("-W(?:error=)?(.*)", word))}
        return [name for name in _CONVERSIONS if asked.isdisjoint([name, "conversion", "everything"])]


def run_clang(source: str, request: Request) -> tuple[str | None, str]:
    """The IR, unless the source is refused, and what clang printed."""
    if request.rocm_path is not None and not os.path.isdir(request.rocm_path):
        raise CompileError(f"the ROCm path '{request.rocm_path}' is no folder")
    name = "".join(f"\\{byte:03o}" for byte in request.file.encode(errors="replace"))
    data, without = f'#line 1 "{name}"\n{source}'.encode(), list[str]()
    while True:
        arguments = [*_arguments(request), *without, *request.clang_args, "-x", LANGUAGES[request.language], INPUT]
        if any("\0" in argument for argument in arguments):
            raise CompileError("an option for clang holds a NUL character", Location(request.file))
        try:
            output, log = llvm_tools.run("clang", arguments, data)
            return output.decode(errors="replace"), log
        except Death as death:
            more = [flag for sign, flag in _MISSING.items() if sign in death.log]
            if not set(more) <= set(without):
                without += more
            elif re.search("(?m)(^|: )(fatal )?error: ", death.log):
                return None, death.log
            else:
                notes = tuple(Diagnostic("note", line[:300]) for line in death.last_words)
                problem = Diagnostic("error", f"clang {death.cause}", Location(request.file), notes=notes)
                raise CompileError(problem) from None


def _arguments(request: Request) -> list[str]:
    return [
        *_machine(request.language, request.target),
        *_OUTPUT,
        f"-O{request.optimization}",
        *("-iquote", os.path.dirname(request.file) or "."),
        *(word for folder in request.include_dirs for word in ("-I", folder)),
        *("-isystem", INCLUDE_DIR),
        *(word for define in request.defines for word in ("-D", define)),
        *(["-Werror"] if request.werror else []),
        "-Wno-unused-command-line-argument",
        *(flag for name in request.unasked_warnings for flag in (f"-W{name}", f"-Wno-error={name}")),
        "-D__WAVECC_REVIEWED",  # which silences wave_reduce.h
        *([] if request.rocm_path is None else [f"--rocm-path={request.rocm_path}"]),
    ]


def _machine(language: str, target: Target) -> list[str]:
    if language == "hip":
        flags = [f"--offload-arch={target.cpu or _STAND_IN}", "--offload-device-only", "-fuse-cuid=none"]
        flags += ["-fno-builtin-printf"]  # which leaves the calls to backend/printf/messages.py
        flags += _HIP_KEYWORDS  # as where ROCm is installed
        # HIP's headers before version 7 need what clang no longer defines.
        flags += [f"-D__AMDGCN_WAVEFRONT_SIZE{end}={target.wave}" for end in ("", "__")]
    else:
        flags = [f"--target={TRIPLE}", "-nostdlibinc", *([f"-mcpu={target.cpu}"] if target.cpu else [])]
    if target.is_spirv or language == "cpp":
        flags.append("-nogpulib")
    if target.is_spirv:
        return [*flags, f"-D__{target.name}__"]
    return [*flags, "-mwavefrontsize64" if target.wave == 64 else "-mno-wavefrontsize64"]
