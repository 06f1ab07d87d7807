"""LLVM lets IR call an intrinsic with no declaration and no type suffix, but only one that it knows. This adds ours."""

import re

from wavecc.common.operations import INTRINSIC_PREFIXES, SCALARS, parse_intrinsic

_PREFIXES = "|".join(map(re.escape, INTRINSIC_PREFIXES))
# A string or a comment, or else a result type, a name and the arguments.
_USE = re.compile(rf'"[^"]*"|;.*|\b(\w+)(\s+@)((?:{_PREFIXES})[\w.]+)(\s*\(((?:[^()]|\([^()]*\))*)\))')
_DECLARED = re.compile(r'(?m)^[ \t]*de(?:clare|fine)\s[^@;]*@"?([\w.]+)')
_SCALAR_NAMES = {scalar.llvm: name for name, scalar in SCALARS.items()}


def spell_out(source: str) -> str:
    """Every line keeps its number."""
    declarations: dict[str, str] = {}

    def spelled(found: re.Match[str]) -> str:
        if not found[3]:
            return found[0]
        types = re.findall(r"(?:^|,)\s*(\w+)", re.sub(r"\([^()]*\)|;.*", "", found[5]))
        name = found[3] if found[3] in complete else _overload(found[3], types)
        declarations.setdefault(name, f"declare {found[1]} @{name}({', '.join(types)})")
        return f"{found[1]}{found[2]}{name}{found[4]}"

    if not any(prefix in source for prefix in INTRINSIC_PREFIXES):
        return source
    complete = set(filter(parse_intrinsic, _DECLARED.findall(source)))
    text = _USE.sub(spelled, source)
    declared = set(_DECLARED.findall(text))
    return "\n".join([text, *(line for name, line in declarations.items() if name not in declared)])


def _overload(name: str, types: list[str]) -> str:
    """A name that is not the start of these types' overload stays, and gets its error later."""
    prefix = next(filter(name.startswith, INTRINSIC_PREFIXES))
    operation, *given = name.removeprefix(prefix).split(".")
    suffixes = [_SCALAR_NAMES.get(type, type) for type in types[:2]]
    if given != suffixes[: len(given)]:
        return name
    found = parse_intrinsic(".".join([prefix + operation, *suffixes[:1], *(s for s in suffixes[1:] if s != "i32")]))
    return found.intrinsic if found else name
