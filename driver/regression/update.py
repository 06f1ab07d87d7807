"""Rewrites the expectations that a file does not meet. Every other byte stays as it is."""

import codecs
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from wavecc.common.diagnostics import Diagnostic
from wavecc.driver.regression import patterns
from wavecc.driver.regression.directives import Directive
from wavecc.driver.regression.discovery import COMMENT_LEADERS, suffix_of
from wavecc.driver.regression.model import Configuration, Emit, Execution, Expectation, TestFile
from wavecc.driver.regression.runner import Outcome, one_line
from wavecc.driver.values.expressions import Evaluator
from wavecc.driver.values.written import Approximate

WIDTH = 112  # of a directive's text; longer lists go on in further comments

Line: TypeAlias = tuple[str, str]  # a directive's name and text


def updated(file: TestFile, data: bytes, outcomes: Sequence[Outcome]) -> bytes:
    editor = _Editor(file.path, data)
    _update_diagnostics(file, outcomes, editor)
    for step in file.steps:
        relevant = [outcome for outcome in outcomes if outcome.configuration.meets(step.directive)]
        if isinstance(step, Emit):
            _update_checks(step, relevant, editor)
        elif step.directive.name != "SITE":  # the reference judges those
            _update_results(step, relevant, editor)
    return editor.result()


def wrap(text: str) -> list[str]:
    """Breaks a value only where a bracket is open, which is how the reader knows that it goes on."""
    if len(text) <= WIDTH:
        return [text]
    glued = re.sub(r"\]( \* \d+)?( \+ )?", lambda found: found[0].replace(" ", "\0"), text).replace(" = ", "\0=\0")
    glued = re.sub(r"^[^[(]*(\([^()]*\):)?[^[(]*", lambda found: found[0].replace(" ", "\0"), glued)
    lines = textwrap.wrap(glued, WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


class _Editor:
    """Lines are added and removed by their numbers in the original."""

    def __init__(self, path: str, data: bytes) -> None:
        self._bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        self._lines = data[len(self._bom) :].splitlines(keepends=True)
        found = re.search(rb"\r\n?|\n", data)
        self._newline = found[0] if found else b"\n"
        self._is_unfinished = not data.endswith((b"\n", b"\r"))
        self._lines[-1] += self._newline * self._is_unfinished
        self._original = list(self._lines)
        self._leader = COMMENT_LEADERS[suffix_of(path)][0].encode()
        self._before: dict[int, list[bytes]] = defaultdict(list)

    def remove(self, directive: Directive) -> None:
        line = self._original[directive.line - 1]
        self._lines[directive.line - 1 : directive.last_line] = [b""] * (directive.last_line - directive.line + 1)
        comment = re.search(rb"[ \t]*(?://|[;#])[/;#]*[^\w/;#]*" + re.escape(directive.name.encode()), line)
        if directive.follows_code and comment:
            self._lines[directive.line - 1] = line[: comment.start()] + line[len(line.rstrip(b"\r\n")) :]

    def insert(self, before: int, like: int, texts: Iterable[str]) -> None:
        """The comments are indented as line `like` is, and have its leader if it is a comment."""
        start = re.match(rb"([ \t]*)(//+|;+|#(?= ))?", self._original[like - 1])
        assert start
        if before > 1 and self._original[before - 2].rstrip().endswith(b"\\"):
            return  # a comment here would cut a continued line short
        for text in texts:
            for part in wrap(text) if text.startswith("EXPECT") else [text]:
                self._before[before].append(b"%s%s %s" % (start[1], start[2] or self._leader, part.encode()))

    def result(self) -> bytes:
        pieces = []
        for number, line in enumerate([*self._lines, b""], 1):
            pieces += [*(added + self._newline for added in self._before[number]), line]
        data = b"".join(pieces)
        return self._bom + (data.removesuffix(self._newline) if self._is_unfinished else data)


def _condition(chosen: list[Configuration], among: list[Configuration]) -> str:
    """The brackets that pick these configurations, as short as possible."""
    if chosen == among:
        return ""
    words = dict.fromkeys(word for configuration in chosen for word in configuration.words)
    for word in sorted(words, key=lambda word: not word.startswith("wave")):
        if [configuration for configuration in among if configuration.has_all(word)] == chosen:
            return f"({word})"
    return f"({', '.join(map(str, chosen))})"


def _with_conditions(wanted: dict[Configuration, list[Line]], among: Sequence[Outcome]) -> list[str]:
    groups: dict[tuple[Line, ...], list[Configuration]] = defaultdict(list)
    for configuration, lines in wanted.items():
        groups[tuple(lines)].append(configuration)
    everyone = [outcome.configuration for outcome in among]
    return [
        f"{name}{_condition(chosen, everyone)}: {text}".rstrip()
        for lines, chosen in groups.items()
        for name, text in lines
    ]


def _has_failed(outcome: Outcome, directive: Directive) -> bool:
    return any(failure.directive == directive for failure in outcome.failures)


def _message(diagnostic: Diagnostic) -> str:
    return one_line(diagnostic.message).rstrip("\\")


def _update_diagnostics(file: TestFile, outcomes: Sequence[Outcome], editor: _Editor) -> None:
    """A file with steps that has stopped compiling is broken, and no ERROR line may hide that."""
    for outcome in outcomes:
        has_steps = any(outcome.configuration.meets(step.directive) for step in file.steps)
        if has_steps and any(diagnostic.severity == "error" for diagnostic in outcome.unexpected):
            return
    wanted: dict[tuple[int, Line], dict[Configuration, list[Line]]] = defaultdict(dict)
    for directive, code_line in file.diagnostics:
        if any(_has_failed(outcome, directive) for outcome in outcomes):
            editor.remove(directive)
            line = (directive.name, directive.text)
            for outcome in outcomes:
                if outcome.configuration.meets(directive) and not _has_failed(outcome, directive):
                    wanted[code_line or 0, line][outcome.configuration] = [line]
    for outcome in outcomes:
        for diagnostic in outcome.unexpected:
            place, line = diagnostic.location, (diagnostic.severity.upper(), _message(diagnostic))
            wanted[place.line if place and place.file == file.path else 0, line][outcome.configuration] = [line]
    for (number, _), lines in wanted.items():
        editor.insert(number or file.version.line + 1, number or file.version.line, _with_conditions(lines, outcomes))


def _update_checks(step: Emit, outcomes: list[Outcome], editor: _Editor) -> None:
    """A configuration whose CHECK lines still match keeps them."""
    stale = [o for o in outcomes if _has_failed(o, step.directive) and step.directive.line in o.outputs]
    wanted = {
        o.configuration: patterns.write_checks(o.outputs[step.directive.line], step.directive.text) for o in stale
    }
    if not stale or not all(wanted.values()):
        return
    for check in step.checks:
        users = [outcome.configuration for outcome in outcomes if outcome.configuration.meets(check)]
        if any(user in wanted for user in users):
            _replace(
                check, {user: [(check.name, check.text)] for user in users if user not in wanted}, outcomes, editor
            )
    editor.insert(step.directive.line + 1, step.directive.line, _with_conditions(wanted, outcomes))


def _replace(old: Directive, wanted: dict[Configuration, list[Line]], among: list[Outcome], editor: _Editor) -> None:
    editor.remove(old)
    editor.insert(old.last_line + 1, old.line, _with_conditions(wanted, among))


def _update_results(step: Execution, outcomes: list[Outcome], editor: _Editor) -> None:
    """A run that had results and now ends in a fault is broken, and stays so."""
    line = step.directive.line
    for expectation in step.expectations:
        if any(_has_failed(outcome, expectation.directive) for outcome in outcomes):
            users = [outcome for outcome in outcomes if outcome.configuration.meets(expectation.directive)]
            wanted = {user.configuration: [("EXPECT", _new_text(expectation, user, line))] for user in users}
            _replace(expectation.directive, wanted, outcomes, editor)

    missing = {
        outcome.configuration: _observed(step, outcome)
        for outcome in outcomes
        if not any(outcome.configuration.meets(each.directive) for each in step.expectations)
        and any(_has_failed(outcome, directive) for directive in (step.directive, *step.faults))
    }
    missing = {configuration: lines for configuration, lines in missing.items() if lines}
    for fault in step.faults:
        users = [outcome for outcome in outcomes if outcome.configuration.meets(fault)]
        if any(user.configuration in missing for user in users):
            kept = {user.configuration: [("FAULT", fault.text)] for user in users if user.configuration not in missing}
            _replace(fault, kept, outcomes, editor)
    editor.insert(step.directive.last_line + 1, line, _with_conditions(missing, outcomes))


def _new_text(expectation: Expectation, outcome: Outcome, line: int) -> str:
    from wavecc.driver.regression.results import to_text

    directive, buffer, node = expectation
    if not _has_failed(outcome, directive) or buffer not in outcome.results.get(line, {}):
        return directive.text
    text = to_text(outcome.results[line][buffer], exact_nans="bits(" in directive.text)
    if node and isinstance(old := Evaluator(outcome.wave).evaluate(node), Approximate):
        text = f"approx({text}, rel={old.rel}, abs={old.abs})"
    return f"{buffer} = {text}" if buffer else text


def _observed(step: Execution, outcome: Outcome) -> list[Line]:
    """The fault, or else the result and each buffer that the run changed."""
    from wavecc.driver.regression.results import to_text

    if causes := outcome.faults.get(step.directive.line):
        # One without a line is about the arguments, which is a mistake in the test.
        return [("FAULT", _message(cause)) for cause in causes if cause.location and cause.location.line]
    results = outcome.results.get(step.directive.line, {})
    return [
        ("EXPECT", (f"{name} = " if name else "") + to_text(result))
        for name, result in results.items()
        if result.is_new
    ]
