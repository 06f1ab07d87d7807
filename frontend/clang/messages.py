"""Reads what clang prints."""

import contextlib
import re

from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.common.sources import Sources
from wavecc.frontend.clang.invocation import INPUT, Request

_MESSAGE = re.compile(r"(?m)^(?:(.*?)(?::(\d+)(?::(\d+))?)?: )??(?:fatal )?(error|warning|note): (.*)")
_NO_HIP = (
    "HIP's headers come with ROCm: name its folder with --rocm-path or ROCM_PATH. Only a .hip file can include them."
)


def user_headers(log: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"(?m)^\.+ (.*)", log)))


def diagnostics(log: str, sources: Sources, request: Request) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    for file, line, column, severity, message in _MESSAGE.findall(log):
        if line and file != INPUT and (file == request.file or not file.startswith("<")):
            diagnostic = _located(Diagnostic(severity, message, Location(file, int(line), int(column or 0))), sources)
        else:
            diagnostic = Diagnostic(severity, message, Location(request.file))
        if re.fullmatch(r"'hip/.*' file not found", message):
            diagnostic = diagnostic._replace(notes=(Diagnostic("note", _NO_HIP),))
        if severity == "note" and found:
            found[-1] = found[-1]._replace(notes=(*found[-1].notes, diagnostic))
        else:  # what clang leaves a warning under -Werror stays one
            found.append(diagnostic._replace(is_advice=severity == "warning" and request.werror))
    return found


def _located(diagnostic: Diagnostic, sources: Sources) -> Diagnostic:
    """Adds the source line, of a system header too. Clang counts columns in bytes, and wavecc in characters."""
    assert diagnostic.location
    file, line, column = diagnostic.location
    if file not in sources.texts:
        sources = Sources()
        with contextlib.suppress(CompileError):
            sources.read(file)
    diagnostic = sources.quote(diagnostic)
    if diagnostic.source_line and column:
        column = 1 + len(diagnostic.source_line.encode()[: column - 1].decode(errors="ignore"))
    return diagnostic._replace(location=Location(file, line, column))
