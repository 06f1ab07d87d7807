"""Located messages, and the exceptions that carry them."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

SHOWN_COLUMNS = 160
_MOST_LISTED = 40


class Location(NamedTuple):
    """A place in a file. Lines and columns count from 1, and 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join([self.file, *(str(part) for part in (self.line, self.line and self.column) if part)])


class Diagnostic(NamedTuple):
    """One message, printed as clang prints it."""

    severity: str  # "error", "warning" or "note"
    message: str
    location: Location | None = None
    source_line: str | None = None
    notes: tuple["Diagnostic", ...] = ()

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return "\n".join([f"{place}{self.severity}: {self.message}", *self._excerpt(), *map(str, self.notes)])

    def _excerpt(self) -> list[str]:
        if not self.location or not self.location.line or self.source_line is None:
            return []
        column = self.location.column
        start = max(0, column - SHOWN_COLUMNS // 2) if len(self.source_line) > SHOWN_COLUMNS else 0
        shown = "".join(c if c.isprintable() or c == "\t" else "?" for c in self.source_line[start:][:SHOWN_COLUMNS])
        lines = [f"{self.location.line:5} | {shown.expandtabs()}"]
        if column:
            lines.append(f"{'':5} | {'':{len(shown[: column - 1 - start].expandtabs())}}^")
        return lines


class Error(Exception):
    """The base of every failure that wavecc reports. `str(error)` is the full report."""

    def __init__(self, report: str | Diagnostic | Iterable[Diagnostic], location: Location | None = None) -> None:
        if isinstance(report, str):
            report = Diagnostic("error", report, location)
        self._diagnostics = (report,) if isinstance(report, Diagnostic) else tuple(report)
        super().__init__(self._diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self._diagnostics))


class CompileError(Error):
    """The input, or an option, cannot be compiled."""


class SimulationError(Error):
    """A run went wrong, or its arguments do not fit the function."""


@contextmanager
def reporting_memory(kind: type[Error]) -> Iterator[None]:
    """Makes an error of a failed allocation. It is also a decorator."""
    try:
        yield
    except MemoryError as error:
        error.__traceback__ = None  # its frames hold the memory that the report needs
        raise kind("wavecc ran out of memory" + (f": {error}" if str(error) else "")) from None


def diagnostics_of(error: Error) -> tuple[Diagnostic, ...]:
    return error._diagnostics


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The tail of a message that offers the nearest known name, or nothing if none is near."""
    import difflib

    near = difflib.get_close_matches(name[:200], list(known), n=1, cutoff=0.7)
    return f"; did you mean '{near[0]}'?" if near else ""


def listed(functions: Collection[str]) -> str:
    """A library may have thousands."""
    more = len(functions) - _MOST_LISTED
    return ", ".join(list(functions)[:_MOST_LISTED]) + (f" and {more:,} more (see `wavecc list`)" if more > 0 else "")


def no_such_function(name: object, known: Collection[str]) -> str:
    hint = did_you_mean(str(name), known) or f"; there are: {listed(known) or 'none'}"
    return f"there is no function '{name}'{hint}"
