"""Lets a C++ or HIP function be run by the name that it has in its source."""

import re
from collections.abc import Iterable

from wavecc.common.diagnostics import SimulationError


def source_name(symbol: str) -> str:
    """`_ZN2ns3sumIfEEvPT_` is `ns::sum`. A symbol that is not mangled is its own name."""
    start = re.match(r"_Z(N?)[LK]?", symbol)
    parts: list[str] = []
    position = start.end() if start else len(symbol)
    while start and (start[1] or not parts) and (length := re.compile(r"L?(\d{1,4})").match(symbol, position)):
        position = length.end() + int(length[1])
        parts.append(symbol[length.end() : position])
    return "::".join(parts) or symbol


def find_symbol(name: str, symbols: Iterable[str]) -> str:
    """The one symbol that the name stands for, with or without its namespaces. If there is none, the name itself."""
    known = list(symbols)
    found = [symbol for symbol in known if f"::{source_name(symbol)}".endswith(f"::{name}")]
    if name in known or not found:
        return name
    found = [symbol for symbol in found if source_name(symbol) == name] or found
    if len(found) > 1:
        raise SimulationError(f"'{name}' is overloaded; use one of its mangled names: {', '.join(found)}")
    return found[0]
