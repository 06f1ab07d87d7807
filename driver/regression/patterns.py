"""Matches CHECK lines with the `filecheck` package, and writes them for an output."""

import contextlib
import difflib
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from filecheck.compiler import compile_uops
from filecheck.error import CheckError, ParseError
from filecheck.finput import FInput
from filecheck.matcher import Matcher
from filecheck.ops import Capture, CheckOp, NumSubst, Subst
from filecheck.options import Options
from filecheck.parser import Parser, pattern_for_opts

from wavecc.common.diagnostics import Diagnostic
from wavecc.driver.regression.directives import Directive

_OPTIONS = Options("", comment_prefixes=["\0"])  # the reader has told directives from prose already
_SHOWN_LINES = 6
_COLOUR = re.compile(r"\x1b\[\d+m")


def parse(directive: Directive) -> CheckOp:
    line = io.StringIO(f"{directive.name}: {directive.text}\n")
    try:
        check = next(Parser(_OPTIONS, line, *pattern_for_opts(_OPTIONS), line_no=directive.line - 1))
        if any(isinstance(part, NumSubst) for part in check.uops):
            raise ValueError("the filecheck package has no arithmetic on variables")
        if check.name == "EMPTY" and directive.text:
            raise ValueError("there must be nothing after the colon")
        if check.name == "LABEL" and any(isinstance(part, Capture | Subst) for part in check.uops):
            raise ValueError("a label can neither define nor use a variable")
        with warnings.catch_warnings(action="ignore"):
            compile_uops(check, {part.variable: "" for part in check.uops if isinstance(part, Subst)}, _OPTIONS)
    except (ParseError, CheckError) as error:
        raise ValueError(error.message) from None
    except (OverflowError, RecursionError):
        raise ValueError("the regular expression is too large") from None
    return check


def mismatch(checks: Sequence[Directive], output: str, kind: str) -> Diagnostic | None:
    if checks[0].name.startswith(("CHECK-NEXT", "CHECK-SAME", "CHECK-EMPTY")):
        return Diagnostic("error", f"{checks[0].name} needs a CHECK before it", checks[0].location)
    operations: Any = [parse(check) for check in checks]
    matcher = Matcher(_OPTIONS, FInput(kind, output.replace("\r\n", "\n").rstrip("\n") + "\n\n"), operations)
    matcher.stderr = report = io.StringIO()
    # The package prints its progress and its warnings.
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            with warnings.catch_warnings(action="ignore"):
                if matcher.run() == 0:
                    return None
        except (CheckError, RuntimeError, AssertionError):
            pass  # it can fail again while it looks for a near match, or run past the end of the output

    lines = _COLOUR.sub("", report.getvalue()).split("\n")
    blamed = re.match(r":(\d+): error: (.*)", lines[0])
    check = next((check for check in checks if blamed and check.line == int(blamed[1])), checks[-1])
    if blamed and "before assignment" in blamed[2]:
        return Diagnostic("error", blamed[2], check.location)
    if check.name.startswith("CHECK-NOT"):
        return _failure(check, f"{check.name} matches in the {kind}", lines[2:4])
    start = min(matcher.file.range.start, len(output))
    return _failure(check, f"{check.name} finds no match in the {kind}", list(_context(check, output, start)))


def _failure(check: Directive, message: str, details: list[str]) -> Diagnostic:
    return Diagnostic("error", message, check.location, notes=(Diagnostic("note", "\n".join(details)),))


def _context(check: Directive, output: str, position: int) -> Iterator[str]:
    lines = output.expandtabs(2).split("\n")
    start = output.count("\n", 0, position)
    yield "the search began at the first of these lines:"
    yield from (f"{number:5} | {line[:150]}" for number, line in enumerate(lines[start:][:_SHOWN_LINES], start + 1))
    wanted = re.sub(r"\{\{.*?\}\}|\[\[.*?\]\]", "", check.text)[:200]

    def likeness(number: int) -> int:
        blocks = difflib.SequenceMatcher(None, wanted, lines[number][:200], False).get_matching_blocks()
        return sum(block.size**2 for block in blocks)

    nearest = max(range(start, min(len(lines), start + 2_000)), key=likeness)
    if nearest >= start + _SHOWN_LINES and 16 * likeness(nearest) >= len(wanted) ** 2:
        yield "the nearest line after them is:"
        yield f"{nearest + 1:5} | {lines[nearest][:150]}"


# Where a function's code starts and ends in each kind of output, and what in it depends on the source's layout.
_BODIES = {
    "ll": (r"define .*?(@\S+?\()", "}"),
    "mir": (r"(name: \S+)$", "..."),
    "asm": (r"([^\s.;]\S*:) ; @", ".Lfunc_end"),
    "spvasm": (r"(%\S+ = OpFunction) ", "OpFunctionEnd"),
}
_UNSTABLE = re.compile(r",? (?:!dbg|debug-location) !.*|,? ![\w.]+ !\d.*| :: \(.*| ; (?!wavecc).*")


def write_checks(output: str, kind: str) -> list[tuple[str, str]]:
    """The name and the text of CHECK lines that pin every instruction of every function."""
    start, end = _BODIES.get(kind.rpartition("-")[2], (r"(?!)", ""))
    checks: list[tuple[str, str]] = []
    inside = in_body = adjacent = False
    for line in (" ".join(line.split()) for line in output.split("\n")):
        if not inside and (found := re.match(start, line)):
            checks.append(("CHECK-LABEL", found[1] + ("{{$}}" if kind.endswith("mir") else "")))
            inside, in_body, adjacent = True, not kind.endswith("mir"), False
        elif inside and line.startswith(end):
            inside = False
        elif not inside or not in_body or not line or line.startswith((";", ".loc", ".cfi", ".file", ".Ltmp")):
            in_body, adjacent = in_body or line.startswith("body:"), False
        elif kind == "asm" and line.startswith(".") and not line.startswith(".LBB"):
            adjacent = False
        else:
            text = _UNSTABLE.sub("", line).rstrip("\\")
            literal = "{LITERAL}" if "[[" in text or "{{" in text else ""
            checks.append((("CHECK-NEXT" if adjacent else "CHECK") + literal, text))
            adjacent = True
    return checks
