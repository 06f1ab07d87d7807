"""Finds and runs LLVM's programs."""

import os
import re
import shutil
from collections.abc import Sequence
from functools import cache

from wavecc.common import children
from wavecc.common.diagnostics import CompileError

VERSION = 22  # IR and MIR change between releases, so this must be the one that llvmlite bundles
SECONDS = 300

_PACKAGES = {"ld.lld": "lld", "clang": "clang"}  # Debian's, where it is not "llvm"


@cache
def _search(tool: str, search_path: str | None) -> str | None:
    if path := shutil.which(f"{tool}-{VERSION}", path=search_path):
        return path
    if path := shutil.which(tool, path=search_path):
        try:
            banner, _ = children.run([path, "--version"], b"", SECONDS)
        except children.Death:
            return None
        if re.search(rb"(version|LLD) %d\." % VERSION, banner):
            return path
    return None


def find(tool: str) -> str | None:
    return _search(tool, os.environ.get("PATH"))


def require(tool: str) -> str:
    if not (path := find(tool)):
        raise CompileError(
            f"this needs {tool} {VERSION}, and PATH has neither '{tool}-{VERSION}' nor a '{tool}' of that version; "
            f"install LLVM {VERSION} (on Debian or Ubuntu: apt install {_PACKAGES.get(tool, 'llvm')}-{VERSION})"
        )
    return path


def run(tool: str, arguments: Sequence[str], data: bytes = b"") -> tuple[bytes, str]:
    """The tool's output and its warnings. If it fails, that is a `children.Death`."""
    environment = {"LLVM_DISABLE_SYMBOLIZATION": "1"}  # or a crash takes seconds to report
    return children.run([require(tool), *arguments], data, SECONDS, environment)
