"""Source positions from a code object's DWARF, read by llvm-symbolizer when one is first wanted."""

import json
from collections.abc import Sequence

from wavecc.backend.llvm import tools
from wavecc.common.diagnostics import Error, Location

_ADDRESSES_AT_ONCE = 20_000


class Lines:
    def __init__(self, data: bytes, file: str) -> None:
        self._data, self._file = data, file
        self._found: dict[int, list[Location | None]] = {}

    def at(self, address: int) -> list[Location | None]:
        """The instruction's own position, and then the calls that it was inlined through."""
        if address not in self._found:
            first = address - address % (4 * _ADDRESSES_AT_ONCE)
            self._look_up(
                range(first, min(first + 4 * _ADDRESSES_AT_ONCE, max(address + 4, len(self._data) + 0x4000)), 4)
            )
        return self._found[address]

    def _look_up(self, addresses: range) -> None:
        self._found.update(zip(addresses, symbolize(addresses, self._file, self._data), strict=True))


def symbolize(addresses: Sequence[int], file: str, data: bytes | None = None) -> list[list[Location | None]]:
    """For each address, its position and the calls that it was inlined through. Without `data`, the file is read."""

    def location(frame: dict[str, str]) -> Location | None:
        name = file if frame["FileName"] == "<stdin>" else frame["FileName"]
        return Location(name, int(frame["Line"]), int(frame["Column"])) if frame["Line"] else None

    source = f"--obj={file if data is None else '/dev/stdin'}"
    options = [source, "--output-style=JSON", "--relativenames", "--no-debuginfod", "--functions=none"]
    try:
        rows = json.loads(tools.run("llvm-symbolizer", [*options, *map(hex, addresses)], data or b"", file))
    except (Error, ValueError):  # with damaged debug information, a report still has its instruction
        rows = []
    found = [list(map(location, row.get("Symbol", ()))) or [None] for row in rows] if isinstance(rows, list) else []
    return found + [[None]] * (len(addresses) - len(found))
