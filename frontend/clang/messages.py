"""Reads what clang prints."""

import contextlib
import re

from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.common.sources import Sources
from wavecc.frontend.clang import narrowing
from wavecc.frontend.clang.invocation import INPUT, Request
from wavecc.frontend.masks import lost_lanes

_MESSAGE = re.compile(
    r"(?m)^(?:(.*?)(?::(\d+)(?::(\d+))?(?::((?:\{[-:\d]+\})+))?)?: )??(?:fatal )?(error|warning|note): (.*)"
)
_NO_HIP = (
    "HIP's headers come with ROCm: name its folder with --rocm-path or ROCM_PATH. Only a .hip file can include them."
)


def user_headers(log: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"(?m)^\.+ (.*)", log)))


def diagnostics(log: str, sources: Sources, request: Request) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    is_dropped = False
    for file, line, column, ranges, severity, message in _MESSAGE.findall(log):
        is_narrowing = request.seeks_narrowed_masks and message.endswith("[-Wshorten-64-to-32]")
        if severity != "note":
            as_read = "\n" * (file == request.file) + sources.texts.get(file, "")  # ranges ignore the first `#line`
            is_dropped = is_narrowing and not narrowing.is_mask(as_read, ranges)
        if is_dropped:
            continue
        if is_narrowing:
            message = lost_lanes(re.findall(r" to '([^']*)'", message)[-1])
        if line and file != INPUT and (file == request.file or not file.startswith("<")):
            diagnostic = _located(Diagnostic(severity, message, Location(file, int(line), int(column or 0))), sources)
        else:
            diagnostic = Diagnostic(severity, message, Location(request.file))
        if re.fullmatch(r"'hip/.*' file not found", message):
            diagnostic = diagnostic._replace(notes=(Diagnostic("note", _NO_HIP),))
        if severity == "note" and found:
            found[-1] = found[-1]._replace(notes=(*found[-1].notes, diagnostic))
        else:  # what clang leaves a warning under -Werror stays one
            found.append(diagnostic._replace(is_advice=severity == "warning" and (request.werror or is_narrowing)))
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
