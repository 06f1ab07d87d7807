"""What the program's own files tell of it: its name, its version of HIP, and the source line of an address."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from wavecc.backend.objects.lines import symbolize
from wavecc.backend.objects.window import Window
from wavecc.common.diagnostics import Location
from wavecc.common.sources import is_library

_NEWEST = 7


class _Mapping(NamedTuple):
    addresses: range
    path: str


def needed_by(path: str) -> str:
    """The names of the libraries that a file links. What is no ELF file links none."""
    with suppress(Exception):  # pyelftools raises errors of many kinds
        segments = ELFFile(Window.of_file(path)).iter_segments("PT_DYNAMIC") if os.path.isfile(path) else ()
        return " ".join(tag.needed for segment in segments for tag in segment.iter_tags("DT_NEEDED"))
    return ""


class Places:
    def __init__(self, pid: int) -> None:
        self._folder = Path(f"/proc/{pid}")
        self._lines: dict[int, Location | None] = {}
        self.process = f"process {pid}"
        with suppress(OSError):
            self.process += f" ({os.fsdecode((self._folder / 'cmdline').read_bytes().partition(bytes(1))[0])})"

    def path(self, name: str) -> str:
        """Of a file that the program names."""
        return str(self._folder / "cwd" / name)

    def file_at(self, address: int) -> str | None:
        return next((mapping.path for mapping in self._mappings() if address in mapping.addresses), None)

    def line_before(self, address: int) -> Location | None:
        """Of the call that returns there, if the host's code has a line table."""
        if address not in self._lines:
            self._lines[address] = None
            if path := self.file_at(address):
                with suppress(OSError), open(path, "rb") as file:
                    is_fixed = file.read(17)[16:] == b"\2"  # ET_EXEC
                    base = 0 if is_fixed else next(m.addresses.start for m in self._mappings() if m.path == path)
                    (frames,) = symbolize([address - 1 - base], path)
                    self._lines[address] = next((f for f in frames if f and not is_library(f.file)), None)
        return self._lines[address]

    @cached_property
    def version(self) -> int:
        """HIP's major version, as the program or one of its libraries asks for it."""
        for path in dict.fromkeys(mapping.path for mapping in self._mappings()):
            if found := re.search(r"libamdhip64\.so\.(\d+)", needed_by(path)):
                return int(found[1])
        return _NEWEST

    def _mappings(self) -> list[_Mapping]:
        with suppress(OSError):
            rows = re.findall(r"(?m)^(\w+)-(\w+)(?: \S+){4} +(/.*)$", os.fsdecode((self._folder / "maps").read_bytes()))
            return [_Mapping(range(int(start, 16), int(end, 16)), path) for start, end, path in rows]
        return []
