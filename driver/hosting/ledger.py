"""What all the processes of a run have reported."""

import sys
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

from wavecc.driver.mangling import full_names


class Ledger:
    def __init__(self) -> None:
        self.findings: list[str] = []
        self.faults: list[str] = []
        self.page: str | None = None
        self.running: dict[int, str] = {}  # the kernel of each long launch, by its device's process
        self._claimed: set[Hashable] = set()
        self._kernels: dict[str, Counter[str]] = defaultdict(Counter)

    def claim(self, key: Hashable) -> bool:
        is_new = key not in self._claimed
        self._claimed.add(key)
        return is_new

    def report(self, kind: str, text: str) -> None:
        {"finding": self.findings, "fault": self.faults}.get(kind, []).append(text)
        erase = "\r\x1b[K" if self.running and sys.stderr.isatty() else ""  # a progress bar
        print(erase + text, file=sys.stderr, flush=True)

    def launching(self, pid: int, symbol: str | None) -> None:
        self.running.pop(pid, None)
        self.running |= {pid: symbol} if symbol else {}

    def add_counts(self, counts: dict[str, Counter[str]]) -> None:
        for symbol, own in counts.items():
            self._kernels[symbol].update(own)

    def keep_page(self, page: str | None) -> None:
        self.page = page

    def kernels(self) -> list[dict[str, Any]]:
        names = full_names(self._kernels)
        return [{"name": names[symbol], **counts} for symbol, counts in self._kernels.items()]
