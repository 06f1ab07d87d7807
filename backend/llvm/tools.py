"""Runs `llc` and `ld.lld`, which take over from expanded MIR: llvmlite has no MIR parser."""

import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from wavecc.backend.llvm.jobs import explain
from wavecc.backend.llvm.process import JOB_SECONDS
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import TRIPLE, Target

VERSION = 22  # MIR changes between releases, so this must be the one that llvmlite bundles
_PACKAGES = {"llc": "llvm", "ld.lld": "lld"}


@cache
def _find(tool: str, search_path: str | None) -> str:
    if path := shutil.which(f"{tool}-{VERSION}", path=search_path):
        return path
    if path := shutil.which(tool, path=search_path):
        banner = subprocess.run([path, "--version"], capture_output=True, check=False).stdout
        if re.search(rb"(version|LLD) %d\." % VERSION, banner):
            return path
    raise CompileError(
        f"this needs {tool} {VERSION}, and PATH has neither '{tool}-{VERSION}' nor a '{tool}' of that version; "
        f"install LLVM {VERSION} (on Debian or Ubuntu: apt install {_PACKAGES[tool]}-{VERSION})"
    )


def has_llc() -> bool:
    try:
        return bool(_find("llc", os.environ.get("PATH")))
    except CompileError:
        return False


def _attempt(tool: str, arguments: list[str], data: bytes, file: str) -> tuple[bytes, str]:
    """The tool's output, and its complaint if it failed."""
    command = [_find(tool, os.environ.get("PATH")), *arguments]
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}  # or a crash takes seconds to report
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=JOB_SECONDS, env=environment)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CompileError(f"cannot run {tool}: {error}", Location(file)) from None
    return done.stdout, (done.stderr.decode(errors="replace") or "it crashed") if done.returncode else ""


def _run(tool: str, arguments: list[str], data: bytes, file: str) -> bytes:
    output, complaint = _attempt(tool, arguments, data, file)
    if complaint:
        raise explain(complaint, file)
    return output


def _llc_arguments(target: Target, level: int, *options: str) -> list[str]:
    machine = [f"-mtriple={TRIPLE}", f"-mcpu={target.name}", f"-mattr={target.features}", f"-O{level}"]
    return ["-x", "mir", *machine, *options, "-o", "-"]


def llc(mir: str, file: str, target: Target, level: int, *options: str) -> bytes:
    """Finishes MIR that stopped after `finalize-isel`."""
    return _run("llc", _llc_arguments(target, level, "-start-after=finalize-isel", *options), mir.encode(), file)


def llc_complaint(mir: str, file: str, target: Target, level: int, *options: str) -> str:
    """What `llc` prints as it fails, or nothing if it succeeds."""
    return _attempt("llc", _llc_arguments(target, level, *options), mir.encode(), file)[1]


def link(object_code: bytes, file: str) -> bytes:
    """The code object that the ROCm runtime loads."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "code.o"), Path(folder, "code.hsaco")
        source.write_bytes(object_code)
        _run("ld.lld", ["-shared", "--no-undefined", str(source), "-o", str(output)], b"", file)
        return output.read_bytes()
