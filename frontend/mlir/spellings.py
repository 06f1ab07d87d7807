"""MLIR's syntax changes between releases. These edits turn older spellings into those that the bindings parse."""

import re
from collections.abc import Iterator
from typing import NamedTuple

REMOVED_OPERATION = "wavecc.removed"  # the attribute that names the operation that a cast stands in for


class Edit(NamedTuple):
    start: int
    end: int
    text: str
    warning: str = ""


_OLD_KIND = re.compile(
    r"(?:\bvector\.reduction\s*<|#vector\.kind\s*<|#vector<\s*kind\s*<?|#gpu[.<]\s*all_reduce_op[\s<]"
    r"|\bgpu\.(?:subgroup|all)_reduce\s)\s*+(m(?:ax|in))f\b"
)
_LOCATION = re.compile(r"(?<![\w$.%@#!^-])loc\s*\(|[()]")

_PIECES = {
    "VALUE": r"%[\w$.#-]++",
    "VECTOR": r"(?P<vector>vector<(?:\d++x)*+(?P<element>\w++)>)",
    "POSITION": r"\[ (?P<position>%[\w$.#-]++) : (?P<index>\w++) \]",
}
_STAND_IN = rf'to \g<{{}}> {{{{{REMOVED_OPERATION} = "vector.{{}}"}}}}'
# In a pattern, a space is any white space. Only the group `old` is replaced.
_RESPELLINGS = {
    r"(?<![\w$.%@^-])(?P<old>spv)\.": "spirv",
    r"#gpu(?P<old><)(?:all_reduce_op|dim|shuffle_mode)\s++\w++ >": ".",
    r"#gpu<(?:all_reduce_op|dim|shuffle_mode)(?P<old>\s)\s*+\w++ >": "<",
    r"\bvector\.(?:extract|insert)_strided_slice VALUE (?:, VALUE )?(?P<old>\{)[^{}]*+\}": " ",
    r"\bvector\.(?:extract|insert)_strided_slice VALUE (?:, VALUE )?\{[^{}]*+(?P<old>\})": " ",
    r"\bvector\.extract VALUE \[ \d++ \] :(?P<old>) (?=vector<\d++x(?P<element>[a-z]\w*+)>(?! from\b))": (
        r" \g<element> from "
    ),
    r"\b(?P<old>vector\.splat (?P<value>VALUE) :) VECTOR": r"vector.broadcast \g<value> : \g<element> to ",
    # Their position may be any integer, which no operation of today takes.
    r"\b(?P<old>vector\.extractelement (?P<source>VALUE) POSITION : VECTOR)": (
        r"builtin.unrealized_conversion_cast \g<source>, \g<position> : \g<vector>, \g<index> "
        + _STAND_IN.format("element", "extractelement")
    ),
    r"\b(?P<old>vector\.insertelement (?P<value>VALUE) , (?P<source>VALUE) POSITION : VECTOR)": (
        r"builtin.unrealized_conversion_cast \g<value>, \g<source>, \g<position> : \g<element>, \g<vector>, \g<index> "
        + _STAND_IN.format("vector", "insertelement")
    ),
}


def edits(code: str) -> Iterator[Edit]:
    """`code` has its comments and strings blanked out."""
    for found in _OLD_KIND.finditer(code):
        old, new, other = (found[1] + ending for ending in ("f", "numf", "imumf"))
        warning = f"'{old}' is an old spelling, read as '{new}', which skips NaN; '{other}' propagates it"
        yield Edit(found.start(1), found.end(), new, warning)
    for pattern, template in _RESPELLINGS.items():
        expanded = re.sub("|".join(_PIECES), lambda piece: _PIECES[piece[0]], pattern).replace(" ", r"\s*+")
        for found in re.finditer(expanded, code):
            yield Edit(*found.span("old"), found.expand(template))
    if "loc" in code:
        yield from _without_locations(code)


def _without_locations(code: str) -> Iterator[Edit]:
    """`loc(...)` names a place in whatever the file was made from. Messages should point into the file itself."""
    start, depth = 0, 0
    for found in _LOCATION.finditer(code):
        if depth:
            depth += -1 if found[0] == ")" else 1
            if not depth:
                is_value = code[max(start - 80, 0) : start].rstrip().endswith(("=", "[", ",", "<"))
                yield Edit(start, found.end(), "loc(unknown)" if is_value else " ")
        elif found[0].startswith("loc"):
            start, depth = found.start(), 1
