"""Has MLIR parse and verify a part, in the process that worker.py runs."""

import os
import re
from typing import Any

from wavecc.common import children
from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.frontend.mlir import limits, tree
from wavecc.frontend.mlir.parts import Part

_NOISE = ("see current operation", "Available dialects", "Registered dialects")
_UNKNOWN_OPERATION = re.compile(r"custom op '([^']+)'(?: is unknown| *$)|unregistered operation '([^']+)'")
_RENAMED = {
    f"arith.{end}f": f"; it is now 'arith.{end}imumf', or 'arith.{end}numf' to skip NaN" for end in ("min", "max")
}


class MissingBindings(Exception):
    """The extra is not installed. The argument is what the import said."""


_worker = children.Worker("MLIR's parser", os.path.join(os.path.dirname(__file__), "worker.py"))


def parse(part: Part, warnings: list[Diagnostic]) -> tree.Op:
    """The part's module."""
    text, start = part.prepare(warnings), Location(part.file, part.first_line)
    try:
        outcome, content = _worker.ask((text, limits.PARSER_BYTES), limits.PARSER_SECONDS)
    except children.Death as death:
        raise CompileError(f"{_worker.name} {death.cause} on the text that starts here", start) from None
    if outcome == "missing":
        raise MissingBindings(content)
    if outcome == "errors":
        errors = [_diagnostic(part, "error", *reported) for reported in content[: limits.ERRORS]]
        raise CompileError(errors or Diagnostic("error", "MLIR's parser refuses the text that starts here", start))
    return tree.Reader(part).operation(content)


def _diagnostic(part: Part, severity: str, message: str, place: tuple[int, int], notes: list[Any]) -> Diagnostic:
    kept = tuple(_diagnostic(part, "note", *note) for note in notes if not note[0].startswith(_NOISE))
    if not place[0]:
        return Diagnostic(severity, message.strip(), Location(part.file, part.first_line), notes=kept)
    offset = part.offset(*place)
    if unknown := _UNKNOWN_OPERATION.search(message):
        name = unknown[1] or unknown[2]
        message = f"unknown operation '{name}'{_RENAMED.get(name, '')}"
    elif message == "unexpected character" and offset < len(part.text):
        message += f" U+{ord(part.text[offset]):04X}"
    elif message.startswith("operation being parsed with an unregistered dialect"):  # it points past the quoted name
        end = part.text.rfind('"', 0, offset)
        offset = part.text.rfind('"', 0, end)
        message = f"unknown operation '{part.text[offset + 1 : end][:200]}'"
    return Diagnostic(severity, message.strip(), part.place(offset), notes=kept)
