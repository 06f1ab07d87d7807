"""Turns what the simulator shows an observer into plain records of one wave."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.checker import reference
from wavecc.checker.cases import Cases, Subject
from wavecc.checker.verdicts import show_result, show_value
from wavecc.common.operations import Reduction
from wavecc.runners.simulator.observation import ObservedStep, Transfer

UNDEFINED = "?"
_GIVES_FLOAT = re.compile(r"[VS]_(?!CMP|CVT_(?:PK|[IU]|F16)|FREXP_EXP).*_F(32|64)")
_GIVES_MASK = re.compile(r"V_CMP|SI_|S_\w+_SAVEEXEC")


class Contents(NamedTuple):
    """A register, as text."""

    name: str
    cells: tuple[str, ...]  # one for each lane, or one for a scalar register


class Visit(NamedTuple):
    """One pass of the wave through a call site."""

    site: sites.Site
    leaders: tuple[int, ...]  # for each lane, or reference.NO_GROUP
    values: tuple[str, ...]


class Step(NamedTuple):
    number: int  # from 1
    instruction: mir.Instruction
    exec: int
    read: tuple[Contents, ...]
    written: tuple[Contents, ...]
    route: Transfer | None
    visits: tuple[Visit, ...]  # the sites that the wave is in, the oldest first
    ended: Visit | None  # at an end mark; the result is then in `read`
    carries_values: bool  # it writes something that derives from the values being reduced


class Recorder:
    def __init__(self, module: mir.Module, wave: int) -> None:
        self.count = 0
        self._wave, self._lanes = wave, module.target.wave
        self._visits: dict[int, Visit] = {}
        # Registers have no types, so one that derives from a reduction's value is shown in the type of that value.
        self._derived: dict[str, Reduction] = {}
        self._floats: set[str] = set()
        self._last_written: dict[tuple[str, str], list[int | None]] = {}

    @property
    def is_in_site(self) -> bool:
        return bool(self._visits)

    def row_of(self, observed: ObservedStep) -> int | None:
        """Where the watched wave stands among those that took this step, if it does."""
        waves = observed.waves
        row = int(waves.searchsorted(self._wave))
        return row if row < len(waves) and waves[row] == self._wave else None

    def record(self, observed: ObservedStep, row: int) -> Step:
        self.count += 1
        instruction, exec = observed.instruction, int(observed.exec[row])
        mark = sites.read_mark(instruction)
        sources = [] if instruction.opcode == "PHI" else [r for r in instruction.read if not r.is_implicit]
        results = [r for r in instruction.written if "dead" not in r.flags or r.name.startswith("$exec")]
        overwritten = {part for r in results if not r.is_virtual for part in r.name[1:].split("_")}
        before = {
            r: self._last_written.get((r.name, r.subregister))
            if overwritten.intersection(r.name[1:].split("_"))
            else _bits(observed, row, r)
            for r in sources
        }
        after = {register: _bits(observed, row, register) for register in results}
        read = tuple(self._show(observed, before, "")) if not isinstance(mark, sites.Begin) else ()
        self._remember(after, overwritten)
        carries_values = self._follow_types(instruction, results, mark)

        if isinstance(mark, sites.Begin):
            self._begin(mark, _bits(observed, row, mark.value), _bits(observed, row, mark.mask), exec)
        visits = tuple(self._visits.values())
        ended = self._visits.pop(mark.number, None) if isinstance(mark, sites.End) else None
        if ended and (result := next(iter(before.values()))):
            cells = self._values(result * (self._lanes // len(result)), ended.site, show_result)
            read = (Contents(sources[0].name, cells),)
        route = observed.transfer(row)
        written = tuple(self._show(observed, after, instruction.opcode))
        if not self._visits:
            self._derived.clear()
        return Step(self.count, instruction, exec, read, written, route, visits, ended, carries_values)

    def _remember(self, after: dict[mir.Register, list[int | None] | None], overwritten: set[str]) -> None:
        """An observer comes after the instruction, when a source that was also its destination is gone."""
        for key in [key for key in self._last_written if overwritten.intersection(key[0][1:].split("_"))]:
            del self._last_written[key]
        self._last_written.update({(r.name, r.subregister): b for r, b in after.items() if b and not r.is_virtual})

    def _follow_types(
        self, instruction: mir.Instruction, results: list[mir.Register], mark: sites.Begin | sites.End | None
    ) -> bool:
        if isinstance(mark, sites.Begin):
            self._derived[mark.value.name] = mark.site.reduction
            return True
        origin = next((self._derived[r.name] for r in instruction.read if r.name in self._derived), None)
        is_copy = instruction.opcode.startswith(("COPY", "PHI", "V_MOV", "V_READ", "DS_BPERMUTE", "V_CNDMASK"))
        is_float = _GIVES_FLOAT.match(instruction.opcode) or (
            is_copy and any(register.name in self._floats for register in instruction.read)
        )
        for register in results[:1]:
            if origin and register.is_virtual and not _GIVES_MASK.match(instruction.opcode):
                self._derived[register.name] = origin
            (self._floats.add if is_float else self._floats.discard)(register.name)
        return any(register.name in self._derived for register in results)

    def _begin(
        self, mark: sites.Begin, values: list[int | None] | None, masks: list[int | None] | None, exec: int
    ) -> None:
        site, nothing = mark.site, [None] * self._lanes
        operands = (
            np.resize(np.array([(bits or 0) & (1 << 64) - 1 for bits in lanes or nothing], np.uint64), (1, self._lanes))
            for lanes in (values, masks)
        )
        subject = Subject(site.reduction, site.strategy, self._lanes, site.lane_bits)
        leaders = subject.leaders(Cases(np.array([exec], np.uint64), *operands))[0]
        self._visits[site.number] = Visit(site, tuple(leaders.tolist()), self._values(values or nothing, site))

    def _values(
        self, bits: list[int | None] | list[None], site: sites.Site, show: Callable[[int, Reduction], str] = show_value
    ) -> tuple[str, ...]:
        return tuple(UNDEFINED if b is None else show(b & (1 << 64) - 1, site.reduction) for b in bits)

    def _show(
        self, observed: ObservedStep, registers: dict[mir.Register, list[int | None] | None], opcode: str
    ) -> Iterator[Contents]:
        for register, bits in registers.items():
            if bits is not None:
                texts = {b: self._text(b, register, observed.width(register), opcode) for b in set(bits)}
                name = register.name + (register.subregister and f".{register.subregister}")
                yield Contents(name, tuple(texts[b] for b in bits))

    def _text(self, bits: int | None, register: mir.Register, width: int, opcode: str) -> str:
        if bits is None:
            return UNDEFINED
        if width > 64 or _GIVES_MASK.match(opcode) or register.name.startswith(("$exec", "$vcc")):
            return str(bits) if register.name == "$scc" else hex(bits)
        origin = self._derived.get(register.name)
        if origin and origin.scalar.bits == width and not origin.operation.by_key:
            return show_value(bits, origin)
        if register.name in self._floats and not (origin and origin.scalar.bits >= 32):
            return str(np.array(bits, f"u{width // 8}").view(f"f{width // 8}")[()])
        signed = bits - (bits >> width - 1 << width)
        return str(signed) if -256 <= signed < 1 << 16 else hex(bits)


def _bits(observed: ObservedStep, row: int, register: mir.Register) -> list[int | None] | None:
    """None for a register that the simulator does not hold, and in place of a lane that is undefined."""
    try:
        contents = observed.read(register)
    except KeyError:
        return None
    lanes = zip(contents.words[row].astype("<u4"), contents.undefined[row].any(axis=-1), strict=True)
    return [None if undefined else int.from_bytes(words.tobytes(), "little") for words, undefined in lanes]


def groups_of(visit: Visit) -> list[list[int]]:
    groups: dict[int, list[int]] = {}
    for lane, leader in enumerate(visit.leaders):
        if leader != reference.NO_GROUP:
            groups.setdefault(leader, []).append(lane)
    return list(groups.values())
