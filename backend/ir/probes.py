"""Probes for the faults that only the source shows, put into unoptimised IR for a run, and never into an emitted file.

A probe is a comment in inline assembly, `; wavecc probe KIND LIMIT`, with one operand. It stays where the source has
its operation, however LLVM rewrites that, and the sanitizer judges the operand.
"""

import re

MARK = "; wavecc probe"
SHIFT, INDEX, END, MASK = "shift", "index", "end", "mask"  # END is an index that may stand just past its array
HEADER_MARK = "; wavecc call"  # see header/shown.hpp

_VALUE = r'%(?:"[^"]*"|[\w.$-]+)'
_INTEGER = rf"i(?:32|64) (?:{_VALUE}|-?\d+)"
_GEP = r"getelementptr (?:inbounds |nuw |nusw )*"
_DEFINITION = re.compile(r"(?ms)^define [^\n]*!dbg .*?^\}$")
_SHIFT = re.compile(rf" = (?:shl|lshr|ashr) (?:nuw |nsw |exact )*i(32|64) [^,]*, ({_VALUE})")
_SYNC_CALL = re.compile(
    r"call .*@_Z\d+__(?:(?:shfl|ballot|any|all|match|reduce)\w*_sync|syncwarp)\w*\(i64 noundef ([^,)]+)"
)
_MEMBER = re.compile(rf"({_VALUE}) = {_GEP}({_VALUE}), ptr .*, i32 0, i32 \d+")
_CLANGS_ELEMENT = re.compile(rf"({_VALUE}) = {_GEP}(\[(\d+) x .*?\]), ptr (.*), i\d\d 0, ({_INTEGER}),")
_OWN_ELEMENT = re.compile(rf"({_VALUE}) = {_GEP}.*, ({_INTEGER}).* ; in a member array of (\d+)")
_ACCESS = re.compile(rf"(?:(?:load|store|{_GEP}).*,|atomicrmw \w+|cmpxchg) ptr (?:addrspace\(\d\) )?({_VALUE})")
_STEP = re.compile(rf"{_GEP}.*, ptr [^,]*, i\d\d (?:{_VALUE}|-\d+) ?, !dbg !\d+$", re.MULTILINE)  # which may go back
_BOUNDED = re.compile(rf"({_VALUE}) = (?:(?:and|urem) i\d+ [^,]*, (\d+)|[sz]ext (?:nneg )?i32 ({_VALUE}))")
_LAMBDA = re.compile(r'define [^(]*@"?_ZZ[\w$]*clE')
_PLACE = re.compile(r", !dbg !\d+")


def with_probes(text: str) -> str:
    """A function of a system header has no source lines, and gets no probes."""
    return _DEFINITION.sub(_Prober(text).function, text)


class _Prober:
    def __init__(self, module: str) -> None:
        self._structs = dict(re.findall(rf"(?m)^({_VALUE}) = type (.*)", module))
        self._variables = dict(re.findall(rf"(?m)^(@\S+) = [^=%[]*\b(?:global|constant) ({_VALUE})", module))
        self._is_shown = HEADER_MARK in module
        self._owners: dict[str, str] = {}  # the struct that each pointer of the function leads into
        self._accessed: set[str] = set()
        self._greatest: dict[str, int] = {}  # of the values that a mask or a remainder bounds, which need no probe

    def function(self, found: re.Match[str]) -> str:
        self._owners, self._accessed, lines = {}, set(_ACCESS.findall(_STEP.sub("", found[0]))), []
        self._greatest = {}
        pins_result = self._is_shown and _LAMBDA.match(found[0])  # so that a page shows a step at the lambda's line
        for line in found[0].split("\n"):
            probe = ("lambda", "i32 0") if pins_result and line.startswith("  ret ") else self._probe(line)
            if probe and (place := _PLACE.search(line)):
                effects = "nounwind willreturn memory(inaccessiblemem: readwrite)"
                effects += " convergent" if probe[0].startswith(MASK) else ""
                lines.append(f'  call void asm sideeffect "{MARK} {probe[0]}", "v"({probe[1]}) {effects}{place[0]}')
            lines.append(line)
        return "\n".join(lines)

    def _probe(self, line: str) -> tuple[str, str] | None:
        """Its kind with its limit, and its operand."""
        if (found := _BOUNDED.search(line)) and (found[2] or found[3] in self._greatest):
            self._greatest[found[1]] = int(found[2]) - (" urem " in line) if found[2] else self._greatest[found[3]]
        if found := _SHIFT.search(line):
            return self._limit(SHIFT, int(found[1]), f"i{found[1]} {found[2]}")
        if found := _SYNC_CALL.search(line):
            return f"{MASK} 0", f"i64 {found[1]}"
        if "getelementptr" not in line:
            return None
        if found := _OWN_ELEMENT.search(line):
            return self._index(found[1], found[2], int(found[3]))
        if found := _CLANGS_ELEMENT.search(line):
            result, array, length, base, index = found.groups()
            variable = re.search(r"@[^\s,)]+", base)
            owner = self._variables.get(variable[0]) if variable else self._owners.get(base.split()[-1])
            is_tail = int(length) <= 1 and self._structs.get(owner or "", "").rstrip(" }>").endswith(array)
            if owner and not is_tail:
                self._owners[result] = owner
                return self._index(result, index, int(length))
        elif found := _MEMBER.search(line):
            self._owners[found[1]] = found[2]
        return None

    def _index(self, pointer: str, index: str, length: int) -> tuple[str, str] | None:
        return self._limit(INDEX if pointer in self._accessed else END, length, index)

    def _limit(self, kind: str, limit: int, operand: str) -> tuple[str, str] | None:
        value = operand.partition(" ")[2]
        greatest = int(value) if value.isdecimal() else self._greatest.get(value, limit + 1)
        return None if greatest < limit + (kind == END) else (f"{kind} {limit}", operand)
