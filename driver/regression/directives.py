"""Finds the directives in a file's comments, and refuses whatever only looks like one."""

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

from wavecc.common.diagnostics import CompileError, Location, did_you_mean
from wavecc.driver.regression.discovery import COMMENT_LEADERS, suffix_of

VERSION = "WAVECC-TEST"
_CHECKS = ("CHECK", *(f"CHECK-{kind}" for kind in "NEXT SAME NOT DAG LABEL EMPTY".split()))
_WITH_VALUES = ("CALL", "LAUNCH", "SITE", "EXPECT")  # these go on in the next comment while a bracket is open
_NAMES = (VERSION, *"TARGETS OPTIONS STAGES ERROR WARNING EMIT FAULT".split(), *_WITH_VALUES, *_CHECKS)
_PROSE = ("COM", "NOTE", "TODO", "FIXME", "SPDX-LICENSE-IDENTIFIER", "SPDX-FILECOPYRIGHTTEXT")
# What people write from habit of other tools.
_INSTEAD = {
    "RUN": "; there is no shell command here: use EMIT, CALL or LAUNCH",
    "EXPECTED-ERROR": "; use 'ERROR: text'",
    "EXPECTED-WARNING": "; use 'WARNING: text'",
    "RESULT": "; did you mean 'EXPECT'?",
}

_NAME = "(?:" + "|".join(_NAMES) + r"|CHECK-COUNT-[1-9]\d{0,5})"
_DIRECTIVE = re.compile(rf"({_NAME}(?:(?<=[A-Z\d])\{{LITERAL\}})?)(?:\(([^()]*)\))?:(.*)")
_ANYWHERE = re.compile(rf"(?<![\w-])({_NAME})(?:\{{LITERAL\}})?(?:\([^()]{{0,200}}\))?:")
_FIRST_WORD = re.compile(r"([A-Za-z][\w-]*)(?:@[+-]?\d+)?(?:\{\w*\})?\s*(?:\([^()]*\))?\s*(:?)")
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_IN_C = _STRING + r"|'(?:[^'\\\n]|\\.)*+'|(?P<block>/\*(?s:.*?)(?:\*/|\Z))"
_IN_CPP = r"""R"(?P<fence>[^\s()\\]{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z)|\b\d\w*+(?:'\w++)+|""" + _IN_C  # and 1'000
_NOT_LINE_COMMENTS = {".c": _IN_C, ".cl": _IN_C, ".cpp": _IN_CPP, ".hip": _IN_CPP}


class Comment(NamedTuple):
    text: str  # without the leader, and with single spaces
    location: Location  # of the leader
    follows_code: bool


class Directive(NamedTuple):
    name: str
    condition: str | None  # what stands in brackets after the name
    text: str
    location: Location
    last_line: int
    follows_code: bool

    @property
    def line(self) -> int:
        return self.location.line

    def error(self, message: str) -> CompileError:
        return CompileError(message, self.location)


class Scanned(NamedTuple):
    directives: list[Directive]
    source: str  # the file without its directives, line for line, so that no output can echo a CHECK back at itself
    code_lines: list[int]  # those that hold more than comments


def scan(path: str, text: str) -> Scanned:
    comments, code = _split(path, text)
    directives = list(_directives(comments))
    lines = text.split("\n")
    columns = {comment.location.line: comment.location.column for comment in comments}
    for directive in directives:
        for number in range(directive.line, directive.last_line + 1):
            lines[number - 1] = lines[number - 1][: columns[number] - 1].rstrip()
    return Scanned(directives, "\n".join(lines), [n for n, line in enumerate(code.split("\n"), 1) if line.strip()])


def without_directives(path: str, text: str) -> str:
    """The source with every comment that is, or looks like, a directive made into prose."""

    def as_prose(found: re.Match[str]) -> str:
        if found.lastgroup != "line":
            return _ANYWHERE.sub(r"\1 -", found[0]) if found.lastgroup == "block" else found[0]
        words = found[0].lstrip("/;#")
        return f"{found[0].removesuffix(words)} COM:{words}" if _problem_as_prose(" ".join(words.split())) else found[0]

    return re.sub(_comment_pattern(path), as_prose, text)


def _comment_pattern(path: str) -> str:
    """It matches strings too, so that what they hold is not taken for a comment."""
    suffix = suffix_of(path)
    return rf"{_NOT_LINE_COMMENTS.get(suffix, _STRING)}|(?P<line>(?:{'|'.join(COMMENT_LEADERS[suffix])}).*)"


def _split(path: str, text: str) -> tuple[list[Comment], str]:
    """The line comments, and the text without any comment."""
    comments, code, line, end = [], [], 1, 0
    for found in re.finditer(_comment_pattern(path), text):
        code.append(text[end : found.start()])
        line, end = line + code[-1].count("\n"), found.end()
        if found.lastgroup == "line":
            before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
            words = found[0].lstrip("/;#").split()
            comments.append(Comment(" ".join(words), Location(path, line, len(before) + 1), bool(before.strip())))
        elif found.lastgroup == "block" and (hidden := _ANYWHERE.search(found[0])):
            place = Location(path, line + found[0].count("\n", 0, hidden.start()))
            raise CompileError(f"'{hidden[1]}' is read only in a '//' comment", place)
        code.append(('""' if found.lastgroup not in ("line", "block") else "") + "\n" * found[0].count("\n"))
        line += found[0].count("\n")
    return comments, "".join([*code, text[end:]])


def _directives(comments: list[Comment]) -> Iterator[Directive]:
    remaining = iter(comments)
    for comment in remaining:
        if not (found := _DIRECTIVE.fullmatch(comment.text)):
            if problem := _problem_as_prose(comment.text):
                raise CompileError(f"{problem} (if this is prose, start it with 'COM:')", comment.location)
            continue
        name, parts, last_line = found[1], [found[3].strip()], comment.location.line
        depth = _depth(parts[0]) if name in _WITH_VALUES else 0
        while depth > 0:
            more = next(remaining, None)
            if not more or more.location.line != last_line + 1 or more.follows_code or _DIRECTIVE.match(more.text):
                raise CompileError(f"a bracket of this {name} is never closed", comment.location)
            parts.append(more.text)
            depth, last_line = depth + _depth(more.text), last_line + 1
        yield Directive(name, found[2], " ".join(parts), comment.location, last_line, comment.follows_code)


def _depth(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def _problem_as_prose(text: str) -> str | None:
    first = _FIRST_WORD.match(text)
    word, has_colon = (first[1], bool(first[2])) if first else ("", False)
    name = word.upper()
    if has_colon and word == "COM":
        return None
    if name in _INSTEAD and (has_colon or "-" in name):
        return f"unknown directive '{word}'{_INSTEAD[name]}"
    if re.fullmatch(_NAME, name) and (has_colon or word == name or "-" in name):
        return f"write this directive as '{name}: ...' or '{name}(condition): ...'"
    if name not in _PROSE and _looks_like_a_name(word, has_colon):
        return f"unknown directive '{word}'{did_you_mean(name, _NAMES)}"
    inner = _ANYWHERE.search(text)
    return f"'{inner[1]}' must be the first word of its comment" if inner else None


def _looks_like_a_name(word: str, has_colon: bool) -> bool:
    """Two of three signs are enough: capitals, a colon, and a spelling near a directive's."""
    name, is_in_capitals = word.upper(), word.isupper() and len(word) > 1
    if is_in_capitals == has_colon:
        return has_colon
    return name.startswith(("CHECK-", "CHECK_")) or bool(difflib.get_close_matches(name[:40], _NAMES, 1, 0.75))
