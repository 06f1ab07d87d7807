"""Splits a file at `// -----`, and prepares each part for MLIR's parser without losing track of places."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.frontend.mlir import limits, spellings

_MARKER = re.compile(r"(?m)^[ \t]*// -----(?=[ \t]*(?://|$))")
_COMMENT_OR_STRING = re.compile(r'//.*|"(?:[^"\\\n]|\\.)*+"?')
_BRACKET = re.compile(r"->|[<>]=|[][(){}<>]")
_LONG_WORD = re.compile(rf"(?<!\w)\w{{{limits.WORD_LENGTH + 1}}}")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_WIDE_SPACE = re.compile(r"[^\S\0-\x7f]")  # such as the no-break spaces of text that is copied from a web page
_ALIAS = re.compile(r"([#!][\w$.]+)(\s*=)?")


def split(file: str, text: str) -> Iterator["Part"]:
    """The parts that hold more than comments."""
    line, text = 1, _WIDE_SPACE.sub(" ", text)
    for start, end in pairwise([0, *(marker.start() for marker in _MARKER.finditer(text)), len(text)]):
        part = Part(file, text[start:end], line)
        if part.code.strip():
            yield part
        line += part.text.count("\n")


class Part:
    def __init__(self, file: str, text: str, first_line: int) -> None:
        self.file, self.text, self.first_line = file, text, first_line
        # Patterns search this, and so never match in a comment or a string. Everything keeps its offset.
        self.code = _COMMENT_OR_STRING.sub(_blank, text)
        self._line_starts = _line_starts(text)
        self._prepared_line_starts: list[int] = []
        self._stretches: list[tuple[int, int, bool]] = []  # an offset after and before the edits, and if it is copied

    def place(self, offset: int) -> Location:
        line = bisect_right(self._line_starts, offset) - 1
        return Location(self.file, self.first_line + line, offset - self._line_starts[line] + 1)

    def prepare(self, warnings: list[Diagnostic]) -> str:
        """The text for the parser, in the spellings that it knows."""
        self._check_nesting()
        self._check_lengths()
        pieces, copied, length = [], 0, 0
        for edit in sorted([*spellings.edits(self.code), *self._escapes()]):
            if edit.start < copied:
                continue
            if edit.warning:
                warnings.append(Diagnostic("warning", edit.warning, self.place(edit.start)))
            self._stretches += [(length, copied, True), (length + edit.start - copied, edit.start, False)]
            pieces += [self.text[copied : edit.start], edit.text]
            length, copied = length + edit.start - copied + len(edit.text), edit.end
        self._stretches.append((length, copied, True))
        prepared = "".join([*pieces, self.text[copied:]])
        self._prepared_line_starts = _line_starts(prepared)
        return prepared

    def offset(self, line: int, column: int) -> int:
        """From the parser's place in the prepared text to an offset in `text`."""
        starts = self._prepared_line_starts
        offset = starts[min(max(line, 1), len(starts) - 1) - 1] + max(column - 1, 0)
        after, before, is_copied = self._stretches[bisect_right(self._stretches, offset, key=lambda s: s[0]) - 1]
        return before + (offset - after if is_copied else 0)

    def _escapes(self) -> Iterator[spellings.Edit]:
        """The parser's columns count bytes, so strings are spelled in ASCII."""
        for found in _NOT_ASCII.finditer(self.text):
            if self.code[found.start()] == '"':
                yield spellings.Edit(*found.span(), "\\" + found[0].encode().hex("\\"))

    def _check_nesting(self) -> None:
        depth = 0
        for bracket in _BRACKET.finditer(self.code):
            if len(bracket[0]) == 1:
                depth = depth + 1 if bracket[0] in "([{<" else max(depth - 1, 0)
                if depth > limits.NESTING:
                    message = f"brackets are nested deeper than the limit of {limits.NESTING}"
                    raise CompileError(message, self.place(bracket.start()))

    def _check_lengths(self) -> None:
        if word := _LONG_WORD.search(self.code):
            message = f"this name or number is longer than the limit of {limits.WORD_LENGTH} characters"
            raise CompileError(message, self.place(word.start()))
        # Aliases of aliases can double with each line, and MLIR writes them out in its messages.
        lengths: dict[str, int] = {}
        defined, line_end = "", 0
        for alias in _ALIAS.finditer(self.code):
            if alias[2]:
                defined, line_end = alias[1], self._line_end(alias.end())
                lengths[defined] = len(defined)
            elif alias.start() < line_end:
                lengths[defined] += lengths.get(alias[1], 0)
                if lengths[defined] > limits.ALIAS_LENGTH:
                    message = f"'{defined}' expands past the limit of {limits.ALIAS_LENGTH:,} characters"
                    raise CompileError(message, self.place(alias.start()))

    def _line_end(self, offset: int) -> int:
        return self._line_starts[bisect_right(self._line_starts, offset)]


def _blank(found: re.Match[str]) -> str:
    return (" " if found[0].startswith("/") else '"') * len(found[0])


def _line_starts(text: str) -> list[int]:
    return list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
