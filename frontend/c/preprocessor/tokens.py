"""Splits a file into preprocessing tokens, grouped into directives and the runs of text between them."""

import re

from wavecc.common.diagnostics import CompileError, Location

# A literal without its closing quote takes the rest of the line. That is an error only if it reaches the parser.
_PATTERN = re.compile(
    r"""(?P<blank>[^\S\n]+|//.*)
    |(?P<string>(?:u8|[uUL])?"(?:[^"\\\n]|\\.)*")
    |(?P<char>(?:u8|[uUL])?'(?:[^'\\\n]|\\.)*')
    |(?P<number>\.?[0-9](?:[eEpP][+-]|'?\w|\.)*)
    |(?P<name>[\w$]+)
    |(?P<newline>\n)
    |(?P<comment>/\*)
    |(?P<digraph><%|%>|<:|:>|%:%:|%:)
    |(?P<mark>\.\.\.|<<=?|>>=?|->|\+\+|--|&&|\|\||\#\#?|[-+*/%&|^<>=!]=?|[][(){}.,;:?~])
    |(?P<other>["'].*|.)""",
    re.VERBOSE,
)
_DIGRAPHS = {"<%": "{", "%>": "}", "<:": "[", ":>": "]", "%:": "#", "%:%:": "##"}


class Token:
    """A token's `kind` is a group of the pattern above, or "pragma" for the two ends of a loop pragma."""

    __slots__ = ("at", "kind", "spaced", "text")

    def __init__(self, kind: str, text: str, at: Location, spaced: bool = False) -> None:
        self.kind = kind  # also "painted", for a macro's name that must never expand again
        self.text = text
        self.at = at
        self.spaced = spaced  # white space precedes it


def is_directive(chunk: list[Token]) -> bool:
    return chunk[0].text == "#"


def spell(tokens: list[Token]) -> str:
    return "".join([" " + token.text if token.spaced else token.text for token in tokens]).lstrip(" ")


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def single_token(text: str, at: Location, spaced: bool) -> Token | None:
    """The one token that the text spells, if it is exactly one."""
    match = _PATTERN.match(text)
    if not match or match.end() < len(text) or match.lastgroup in ("blank", "comment", "other"):
        return None
    if match.lastgroup == "digraph":
        return Token("mark", _DIGRAPHS[text], at, spaced)
    return Token(str(match.lastgroup), text, at, spaced)


def _join_continued_lines(text: str) -> tuple[str, list[int]]:
    """The text without backslash-newlines, and the offsets where they stood, last first, above a sentinel."""
    parts = re.split(r"\\[ \t]*\n", text) if "\\" in text else [text]
    offsets, length = [], 0
    for part in parts:
        length += len(part)
        offsets.append(length)
    offsets[-1] += 1
    return "".join(parts), offsets[::-1]


def tokenize(text: str, file: str) -> list[list[Token]]:
    """The file's chunks: each is one directive, or all the text up to the next."""
    text, joins = _join_continued_lines(text)
    chunks: list[list[Token]] = []
    line, line_start, position = 1, 0, 0
    starts_line, spaced = True, False
    while match := _PATTERN.match(text, position):
        start, position = match.span()
        kind = match.lastgroup or ""
        if kind == "blank":
            spaced = True
            continue
        while joins[-1] <= start:
            line, line_start = line + 1, max(line_start, joins.pop())
        if kind == "newline":
            line, line_start, starts_line, spaced = line + 1, position, True, True
            continue
        at = Location(file, line, start - line_start + 1)
        if kind == "comment":
            position = text.find("*/", position) + 2
            if position == 1:
                raise CompileError("unterminated /* comment", at)
            if newlines := text.count("\n", start, position):
                line, line_start = line + newlines, text.rindex("\n", start, position) + 1
            spaced = True
            continue
        spelling = match.group()
        if kind == "digraph":
            kind, spelling = "mark", _DIGRAPHS[spelling]
        if starts_line and (spelling == "#" or not chunks or is_directive(chunks[-1])):
            chunks.append([])
        chunks[-1].append(Token(kind, spelling, at, spaced))
        starts_line = spaced = False
    return chunks
