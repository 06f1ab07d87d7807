"""What a front end tells the review of its IR, which shows a conversion but not whether the source asked for it."""

from typing import NamedTuple

from wavecc.common.diagnostics import Diagnostic, Location


class Conversion(NamedTuple):
    """An implicit conversion between numbers. Its types are spelled as in the source."""

    at: Location  # of the converted value, and so of its cast in the IR
    source: str
    target: str
    # Of an argument, if the front end knows whose. It may have left no cast: a constant, or a change of sign.
    callee: str = ""
    call: Location | None = None
    position: int = 0
    caret: Location | None = None  # where clang points, and has the cast if that is in a macro


class Translation(NamedTuple):
    """What a front end for C or C++ makes of a source."""

    text: str  # unoptimised IR
    warnings: list[Diagnostic]  # the language's own
    conversions: list[Conversion]
