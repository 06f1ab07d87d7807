"""Source positions from a code object's DWARF, read by llvm-symbolizer when one is first wanted."""

import json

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
        self._found.update({address: [None] for address in addresses})
        options = ["--obj=/dev/stdin", "--output-style=JSON", "--relativenames", "--no-debuginfod", "--functions=none"]
        try:
            rows = json.loads(tools.run("llvm-symbolizer", [*options, *map(hex, addresses)], self._data, self._file))
        except (Error, ValueError):  # with damaged debug information, a report still has its instruction
            return
        for address, row in zip(addresses, rows, strict=False):
            self._found[address] = list(map(self._location, row.get("Symbol", ()))) or [None]

    def _location(self, frame: dict[str, str]) -> Location | None:
        file = self._file if frame["FileName"] == "<stdin>" else frame["FileName"]
        return Location(file, int(frame["Line"]), int(frame["Column"])) if frame["Line"] else None
