"""Reads what clang prints."""

import contextlib
import re

from wavecc.common.conversions import Conversion
from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.common.sources import Sources
from wavecc.frontend.clang.invocation import INPUT, Request

_MESSAGE = re.compile(
    r"(?m)^(?:(.*?)(?::(\d+)(?::(\d+))?(?::((?:\{[-:\d]+\})+))?)?: )??(?:fatal )?(error|warning|note): (.*)"
)
_TYPE = r"'(?:const )?([^']*)'(?: \(aka '(?:const )?([^']*)'\))?"
_CONVERSION = re.compile(rf"implicit conversion (?:loses|turns)[^']*{_TYPE} to {_TYPE}")
# The warnings that one of those about conversions brings with it.
_GROUPS = {
    "implicit-int-conversion-on-negation": "implicit-int-conversion",
    **dict.fromkeys(("float-overflow-conversion", "float-zero-conversion"), "float-conversion"),
}
_NO_HIP = (
    "HIP's headers come with ROCm: name its folder with --rocm-path or ROCM_PATH. Only a .hip file can include them."
)


def user_headers(log: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"(?m)^\.+ (.*)", log)))


def read(log: str, sources: Sources, request: Request) -> tuple[list[Diagnostic], list[Conversion]]:
    """The messages for the user, and the implicit conversions, which have clang's columns as the IR does."""
    found: list[Diagnostic] = []
    conversions: list[Conversion] = []
    is_dropped = False
    for file, line, column, ranges, severity, message in _MESSAGE.findall(log):
        if severity != "note":
            flag = named[1] if (named := re.search(r"\[-W([-\w]+)\]$", message)) else ""
            is_dropped = _GROUPS.get(flag, flag) in request.unasked_warnings
            if (types := _CONVERSION.match(message)) and (start := re.match(r"\{(\d+):(\d+)", ranges)):
                # The IR has a cast where its value starts. Ranges count the `#line` that wavecc puts first.
                at = Location(file, int(start[1]) - (file == request.file), int(start[2]))
                caret = Location(file, int(line), int(column or 0))
                conversions.append(Conversion(at, types[2] or types[1], types[4] or types[3], caret=caret))
        if is_dropped:
            continue
        if line and file != INPUT and (file == request.file or not file.startswith("<")):
            diagnostic = located(Diagnostic(severity, message, Location(file, int(line), int(column or 0))), sources)
        else:
            diagnostic = Diagnostic(severity, message, Location(request.file))
        if re.fullmatch(r"'hip/.*' file not found", message):
            diagnostic = diagnostic._replace(notes=(Diagnostic("note", _NO_HIP),))
        if severity == "note" and found:
            found[-1] = found[-1]._replace(notes=(*found[-1].notes, diagnostic))
        else:
            found.append(diagnostic)
    return found, conversions


def located(diagnostic: Diagnostic, sources: Sources) -> Diagnostic:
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
    notes = tuple(located(note, sources) if note.location else note for note in diagnostic.notes)
    return diagnostic._replace(location=Location(file, line, column), notes=notes)
