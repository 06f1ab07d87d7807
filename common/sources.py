"""Reads input files, and remembers their text so that messages can quote it."""

import io
import os
import re

from wavecc.common.diagnostics import CompileError, Diagnostic, Location

MAX_FILE_BYTES = 64 << 20
INCLUDE_DIR = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "include")  # for clang
_LIBRARY = re.compile(r"(gpuintrin|wave_reduce|__clang_\w+|__wavecc_\w+|/hip/.*|hiprtc_runtime)\.h$|wavecc\.hpp$")


def is_library(file: str) -> bool:
    """Whether it is a header of a toolchain, whose code is better shown where the user calls it."""
    return bool(_LIBRARY.search(file))


def read_bytes(path: str, most: int = MAX_FILE_BYTES + 1) -> bytes:
    try:
        with open(path, "rb") as file:
            return _limited(file.read(most), path)
    except (OSError, ValueError) as error:
        raise CompileError(f"cannot read the file: {getattr(error, 'strerror', error)}", Location(path)) from None


def is_same_file(first: str, second: str) -> bool:
    return os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second)


def _limited(data: bytes, path: str) -> bytes:
    if len(data) > MAX_FILE_BYTES:
        raise CompileError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB", Location(path))
    return data


def decode(data: bytes, name: str) -> str:
    """UTF-8 text without a BOM and with plain newlines. A byte that is not UTF-8 becomes U+FFFD."""
    text = io.TextIOWrapper(io.BytesIO(_limited(data, name)), encoding="utf-8-sig", errors="replace").read()
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise CompileError("found a NUL byte: the file is binary or UTF-16; save it as UTF-8", Location(name, line))
    return text


class Sources:
    """The text of every file of one compilation, by the name that locations use."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self._lines: dict[str, list[str]] = {}

    def add(self, name: str, content: str | bytes) -> str:
        data = content.encode(errors="replace") if isinstance(content, str) else content
        self.texts[name] = decode(data, name)
        self._lines.pop(name, None)
        return self.texts[name]

    def read(self, path: str) -> str:
        return self.texts[path] if path in self.texts else self.add(path, read_bytes(path))

    def quote(self, diagnostic: Diagnostic) -> Diagnostic:
        """The diagnostic and its notes with their source lines, where the file is one of these."""
        location, line = diagnostic.location, diagnostic.source_line
        if line is None and location and location.file in self.texts:
            if location.file not in self._lines:
                self._lines[location.file] = self.texts[location.file].split("\n")
            lines = self._lines[location.file]
            line = lines[location.line - 1] if 0 < location.line <= len(lines) else None
        return diagnostic._replace(source_line=line, notes=tuple(map(self.quote, diagnostic.notes)))
