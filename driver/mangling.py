"""Lets a C++ or HIP function be run, and named in reports, by the name that it has in its source."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from wavecc.common import llvm_tools
from wavecc.common.children import Death
from wavecc.common.diagnostics import SimulationError, listed

_ANONYMOUS = "_GLOBAL__N_1"
_MANGLED = re.compile(r"_Z[\w.$]+")
# What differs between two spellings of one template argument: spaces, a literal's suffix, and an enum's type.
_INESSENTIAL = re.compile(r"(?<=\d)[uUlL]+\b|\([\w: ]+\)(?=-?\d)|\(anonymous namespace\)::|\s")


def source_name(symbol: str) -> str:
    """`_ZN2ns3sumIfEEvPT_` is `ns::sum`. A symbol that is not mangled is its own name."""
    return "::".join(part for part in _qualified(symbol)[0] if part != _ANONYMOUS) or symbol


def is_internal(symbol: str) -> bool:
    """Whether it is static, or has to do with an unnamed namespace."""
    return _qualified(symbol)[1] or _ANONYMOUS in symbol


def _qualified(symbol: str) -> tuple[list[str], bool]:
    """The parts of its name, and whether it is static."""
    start = re.match(r"_Z(N?)K?", symbol)
    parts, is_static = list[str](), False
    position = start.end() if start else len(symbol)
    while start and (start[1] or not parts) and (length := re.compile(r"L?(\d{1,4})").match(symbol, position)):
        position = length.end() + int(length[1])
        parts.append(symbol[length.end() : position])
        is_static |= length[0].startswith("L")
    return parts, is_static


@lru_cache(maxsize=64)
def _demangled(symbols: tuple[str, ...]) -> dict[str, str]:
    """With template arguments, and without the result and the parameters."""
    if not symbols or not llvm_tools.find("llvm-cxxfilt"):
        return {}
    try:
        output, _ = llvm_tools.run("llvm-cxxfilt", ["--no-params"], "\n".join(symbols).encode())
    except Death:
        return {}
    lines = output.decode(errors="replace").replace("(anonymous namespace)::", "").splitlines()
    return dict(zip(symbols, lines, strict=False))


def full_names(symbols: Iterable[str]) -> dict[str, str]:
    """The name that picks each symbol: `ns::sum<float>`. An overload has none but its symbol."""
    known = list(dict.fromkeys(symbols))
    demangled = _demangled(tuple(filter(_MANGLED.fullmatch, known)))
    names = [demangled.get(symbol) or source_name(symbol) for symbol in known]
    counts = Counter(names)
    return {symbol: name if counts[name] == 1 else symbol for symbol, name in zip(known, names, strict=True)}


def find_symbol(name: str, symbols: Iterable[str]) -> str:
    """The one symbol that the name stands for, with or without its namespaces and its template arguments.

    If there is none, the name itself.
    """
    known = list(symbols)
    if name in known:
        return name
    names = full_names(known) if "<" in name else {symbol: source_name(symbol) for symbol in known}
    wanted, names = _INESSENTIAL.sub("", name), {symbol: _INESSENTIAL.sub("", own) for symbol, own in names.items()}
    found = [symbol for symbol in known if f"::{names[symbol]}".endswith(f"::{wanted}")]
    found = [symbol for symbol in found if names[symbol] == wanted] or found
    if len(found) > 1:
        choices = list(full_names(found).values())
        problem = "is overloaded; use one of its mangled names" if choices == found else "is ambiguous; use one of"
        raise SimulationError(f"'{name}' {problem}: {listed(choices)}")
    return found[0] if found else name


def with_source_names(message: str, quote: str = "'") -> str:
    """For each symbol that the message has in quotes."""
    pattern = f"(?<={quote})({_MANGLED.pattern})(?={quote})"
    names = full_names(re.findall(pattern, message))
    return re.sub(pattern, lambda found: names[found[1]], message)
