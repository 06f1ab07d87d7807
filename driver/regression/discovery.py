"""Tells regression files from the ordinary sources around them."""

import os
import re
from collections.abc import Iterator

# The line comments of each language. The first is the one that wavecc writes.
COMMENT_LEADERS = {**dict.fromkeys((".c", ".hip", ".cpp", ".cl", ".mlir"), ("//",)), ".ll": (";",), ".mir": ("#", ";")}

_HEAD_BYTES = 1 << 20
_COMMENT = rb"(?:/[/*]|[;#])[ \t]*"
# Both are generous on purpose: a file whose version line is mistyped or missing must be reported, not passed over.
_VERSION = _COMMENT + rb"(?:WAVECC-TEST|(?i:wave?c+[-_ ]?te?s?ts?[ \t:=]*v?\d+[ \t]*[\r\n]))"
_PAIRS = ((rb"(?:CALL|LAUNCH):", rb"(?:EXPECT|FAULT):"), (rb"(?:EMIT:|TARGETS:[ \t]*gfx)", rb"CHECK\b"))


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def is_regression_file(path: str) -> bool:
    if suffix_of(path) not in COMMENT_LEADERS or not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            head = file.read(_HEAD_BYTES).replace(b"\0", b"")  # so that UTF-16 is found too, and then refused
    except OSError:
        return True  # reading it again gives the error
    return bool(re.search(_VERSION, head)) or any(all(re.search(_COMMENT + p, head) for p in pair) for pair in _PAIRS)


def files_under(folder: str) -> Iterator[str]:
    """In the order of their names. Hidden folders are left out."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from filter(is_regression_file, (os.path.join(parent, name) for name in sorted(names)))
