"""The results of a check or a proof: plain data, and how it prints."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from wavecc.checker import reference
from wavecc.common.diagnostics import Diagnostic, Location, counted
from wavecc.common.operations import Reduction, Strategy
from wavecc.runners import dtypes


def show_value(bits: int, reduction: Reduction) -> str:
    """A number as the operation reads it, with enough digits to tell it from any other."""
    scalar, name = reduction.scalar, reduction.operation.name
    number = reference.to_numbers(np.array([bits], np.uint64), scalar, signed=not name.startswith("u"))[0]
    if scalar.is_float:
        return f"nan({bits:#x})" if np.isnan(number) else dtypes.show(number)
    if scalar.bits == 1 or (name in ("and", "or", "xor") and bits < 10):
        return str(bits)
    return f"{bits:#x}" if name in ("and", "or", "xor") or abs(int(number)) >= 1 << 20 else str(number)


def show_result(bits: int, reduction: Reduction) -> str:
    return hex(bits) if reduction.is_match else show_value(bits, reduction)


@dataclass(frozen=True)
class Counterexample:
    """One wave that goes wrong. The tuples hold each lane's bits, and 0 for an inactive lane."""

    reduction: Reduction
    strategy: Strategy
    target: str
    exec: int
    values: tuple[int, ...]
    masks: tuple[int, ...]
    expected: tuple[int, ...]  # in ascending lane order
    got: tuple[int, ...] | None = None  # None if the run ended in `error`
    wrong: tuple[int, ...] = ()  # lane numbers
    error: Diagnostic | None = None

    @property
    def wave(self) -> int:
        return len(self.values)

    @property
    def lanes(self) -> list[int]:
        return [lane for lane in range(self.wave) if self.exec >> lane & 1]

    def __str__(self) -> str:
        rows = [("lane", "mask", "value", "expected", "got", "")]
        for lane in self.lanes:
            value = show_value(self.values[lane], self.reduction)
            expected = show_result(self.expected[lane], self.reduction)
            got = show_result(self.got[lane], self.reduction) if self.got else "-"
            rows.append(
                (str(lane), f"{self.masks[lane]:#x}", value, expected, got, "<- wrong" if lane in self.wrong else "")
            )
        if self.reduction.is_match:  # which has no mask
            return self._table([(row[0], *row[2:]) for row in rows])
        return self._table(rows)

    def _table(self, rows: Sequence[tuple[str, ...]]) -> str:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]
        return "\n".join([f"EXEC = {self.exec:#x}", *table, *([str(self.error)] if self.error else [])])


@dataclass(frozen=True)
class Verdict:
    """On one call site."""

    function: str
    location: Location | None
    reduction: Reduction
    strategy: Strategy
    assumptions: tuple[str, ...]  # what the compiler proved about the operands, and the cases therefore keep to
    counterexample: Counterexample | None = None
    refusal: Diagnostic | None = None  # why the site could not be run

    @property
    def status(self) -> str:
        return "not checked" if self.refusal else "failed" if self.counterexample else "passed"

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        given = f", given {' and '.join(self.assumptions)}" if self.assumptions else ""
        strategy = "" if self.reduction.is_match else f", strategy {self.strategy}"
        head = f"{place}{self.reduction} in '{self.function}'{strategy}{given}: "
        details = str(self.refusal or self.counterexample or "").splitlines()
        return "\n    ".join([head + (self.status.upper() if details else self.status), *details])


@dataclass(frozen=True)
class ProofVerdict(Verdict):
    """Its refusal is the reason why it is unknown."""

    is_proved: bool = False

    @property
    def status(self) -> str:
        return "proved" if self.is_proved else "failed" if self.counterexample else "unknown"


@dataclass(frozen=True)
class Report:
    """`str(report)` is what the command prints."""

    command: ClassVar[str]
    statuses: ClassVar[tuple[str, ...]]

    sites: tuple[Verdict, ...]
    target: str
    why_empty: str = field(default="", kw_only=True)

    @property
    def summary(self) -> str:
        if not self.sites:
            offer = "to judge a function of your own as a lowering, add --as, as in --as add_i32"
            return f"no call site to {self.command}: {self.why_empty}; {offer}"
        statuses = [site.status for site in self.sites]
        counts = [f"{statuses.count(s)} {s}" for s in self.statuses if s in statuses]
        return f"{counted(len(statuses), 'call site')} on {self.target}: {', '.join(counts)}"

    def __str__(self) -> str:
        return "\n".join([*map(str, self.sites), self.summary])


@dataclass(frozen=True)
class CheckReport(Report):
    """True if no call site failed or was left unchecked."""

    command, statuses = "check", ("passed", "failed", "not checked")

    cases: int  # for each site
    seed: int

    def __bool__(self) -> bool:
        return all(site.status == "passed" for site in self.sites)

    @property
    def summary(self) -> str:
        effort = f" ({counted(self.cases, 'case')} a site, seed {self.seed})"
        return super().summary + (effort if self.sites else "")


@dataclass(frozen=True)
class ProofReport(Report):
    """True if there are call sites, and all are proved."""

    command, statuses = "prove", ("proved", "failed", "unknown")

    def __bool__(self) -> bool:
        return {site.status for site in self.sites} == {"proved"}
