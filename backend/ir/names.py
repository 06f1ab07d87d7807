"""How IR spells names and strings, and the one source of new names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

NAME = r'(?:"[^"]*"|[-\w$.\\]+)'
_BARE = re.compile(r"[-A-Za-z$._][-\w$.]*", re.ASCII)


class _Number(str):
    """The name of a global that has none. `@0` is not `@"0"`."""


def unescape(text: str) -> bytes:
    """The bytes of an IR string, given without its quotes."""
    return re.sub(rb"\\([0-9A-Fa-f]{2})|\\(\\)", lambda m: m[2] or bytes([int(m[1], 16)]), text.encode())


def quote(data: bytes) -> str:
    return '"' + re.sub(rb"[^ !#-\[\]-~]", lambda m: b"\\%02X" % m[0][0], data).decode() + '"'


def plain_name(token: str) -> str:
    """A name without its sigil and quotes."""
    if token[1:2] == '"':
        return unescape(token[2:-1]).decode(errors="replace")
    return _Number(token[1:]) if token[1:].isdecimal() else token[1:]


def symbol(name: str) -> str:
    """A global's name as IR and MIR write it."""
    return "@" + (name if isinstance(name, _Number) or _BARE.fullmatch(name) else quote(name.encode()))


class Names:
    """The names of one scope: a function's values and blocks, or a module's globals."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._numbers: dict[str, count[int]] = defaultdict(count)

    def fresh(self, stem: str) -> str:
        while (name := f"{stem}.{next(self._numbers[stem])}") in self._taken:
            pass
        self._taken.add(name)
        return name
