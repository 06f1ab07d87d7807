"""Turns what the simulator shows an observer into plain records of one wave."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, TypeAlias, TypeGuard

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.backend.mir.opcodes import Arithmetic, Effect, Opcode, Unit
from wavecc.backend.objects.code import CodeObject
from wavecc.checker import reference
from wavecc.checker.cases import Cases, Subject
from wavecc.common.signatures import Signature
from wavecc.driver.views import marks
from wavecc.driver.views.floats import FloatUses, is_copy
from wavecc.driver.views.integers import Numbers
from wavecc.runners.simulator.observation import ObservedStep, Transfer

Bits: TypeAlias = list[int | None]  # of each lane, and None where they are undefined

UNDEFINED = "?"


class Contents(NamedTuple):
    """A register, as text."""

    name: str
    cells: tuple[str, ...]  # one for each lane, or one for a scalar register
    width: int  # in bits, or 0 if it is known to hold no integer


class Visit(NamedTuple):
    """One pass of the wave through a call site."""

    site: sites.Site
    mark: mir.Instruction  # where it begins
    leaders: tuple[int, ...]  # for each lane, or reference.NO_GROUP
    values: tuple[str, ...]
    masks: tuple[str, ...]  # the effective ones


class Step(NamedTuple):
    number: int  # from 1
    instruction: mir.Instruction
    exec: int
    read: tuple[Contents, ...]
    written: tuple[Contents, ...]
    route: Transfer | None
    visits: tuple[Visit, ...]  # the sites that the wave is in, the oldest first
    ended: Visit | None  # at an end mark; the result is then in `read`
    carries: tuple[sites.Site, ...]  # it writes something that derives from the values that these reduce
    has_failed: bool


class Recorder:
    def __init__(self, module: mir.Module, wave: int, signature: Signature) -> None:
        self.count = 0
        self._wave, self._lanes = wave, module.target.wave
        self._numbers, self._is_assembly = Numbers(signature), isinstance(module, CodeObject)
        self._visits: dict[int, Visit] = {}
        # Registers have no types, so one that derives from a reduction's value is shown in the type of that value.
        self._derived: dict[str, tuple[sites.Site, ...]] = {}
        self._floats: dict[str, int] = {}  # with the bits of the float that each holds, or holds a part of
        self._is_unsigned: dict[sites.Site, bool] = {}  # as its latest values suggest
        self._float_uses = FloatUses()
        self._last_written: dict[tuple[str, str], Bits] = {}

    @property
    def is_in_site(self) -> bool:
        return bool(self._visits)

    def row_of(self, observed: ObservedStep) -> int | None:
        """Where the watched wave stands among those that took this step, if it does."""
        waves = observed.waves
        row = int(waves.searchsorted(self._wave))
        return row if row < len(waves) and waves[row] == self._wave else None

    def skip(self, instruction: mir.Instruction) -> None:
        """In place of `record`, for any instruction but a mark."""
        self.count += 1
        self._last_written.clear()
        self._follow_types(instruction, _results(instruction), None)

    def record(self, observed: ObservedStep, row: int) -> Step:
        self.count += 1
        instruction, exec = observed.instruction, int(observed.exec[row])
        mark = marks.read_mark(instruction)
        sources = [] if instruction.opcode == "PHI" else [r for r in instruction.read if not r.is_implicit]
        results = [] if observed.has_failed else _results(instruction)
        overwritten = {part for r in results if not r.is_virtual for part in r.name[1:].split("_")}
        before = {
            r: self._last_written.get((r.name, r.subregister))
            if overwritten.intersection(r.name[1:].split("_"))
            else _bits(observed, row, r)
            for r in sources
        }
        after = {register: _bits(observed, row, register) for register in results}
        self._floats |= self._float_uses.of_sources(observed)
        read = tuple(self._show(observed, before, is_mask=False)) if not isinstance(mark, sites.Begin) else ()
        self._remember(after, overwritten)
        carries = self._follow_types(instruction, results, mark)
        if results and not self._floats.get(results[0].name):
            self._floats[results[0].name] = self._float_uses.of_result(observed)

        if isinstance(mark, sites.Begin):
            values, masks = (_bits(observed, row, register) for register in (mark.value, mark.mask))
            self._begin(instruction, mark.site, values, masks, exec)
        visits = tuple(self._visits.values())
        ended = self._visits.pop(mark.number, None) if isinstance(mark, sites.End) else None
        if ended and (result := next(iter(before.values()))):
            reduction, result = ended.site.reduction, result * (self._lanes // len(result))
            cells = _masks(result) if reduction.is_match else self._values(result, ended.site)
            is_integer = not (reduction.is_match or reduction.scalar.is_float)
            read = (Contents(sources[0].name, cells, reduction.scalar.bits if is_integer else 0),)
            if reduction.scalar.is_float and reduction.scalar.bits >= 32:
                self._floats[sources[0].name] = reduction.scalar.bits
        if route := observed.transfer(row):
            route = route._replace(source=self._name(route.source))
        written = tuple(self._show(observed, after, _gives_mask(instruction.op)))
        if not self._visits:
            self._derived.clear()
        return Step(self.count, instruction, exec, read, written, route, visits, ended, carries, observed.has_failed)

    def _remember(self, after: dict[mir.Register, Bits | None], overwritten: set[str]) -> None:
        """An observer comes after the instruction, when a source that was also its destination is gone."""
        for key in [key for key in self._last_written if overwritten.intersection(key[0][1:].split("_"))]:
            del self._last_written[key]
        self._last_written.update({(r.name, r.subregister): b for r, b in after.items() if b and not r.is_virtual})

    def _follow_types(
        self, instruction: mir.Instruction, results: list[mir.Register], mark: sites.Begin | sites.End | None
    ) -> tuple[sites.Site, ...]:
        if isinstance(mark, sites.Begin):
            self._derived[mark.value.name] = (mark.site,)
            return (mark.site,)
        origin = tuple(dict.fromkeys(site for r in instruction.read for site in self._derived.get(r.name, ())))
        op = instruction.op
        floats = [self._floats.get(register.name, 0) for register in instruction.read] if is_copy(op) else []
        if isinstance(op, Arithmetic) and (bits := (op.pair[0] if op.pair else op).float_bits):
            floats = [bits]
        for register in results[:1]:
            if origin and register.is_virtual and not _gives_mask(op):
                self._derived[register.name] = origin
            self._floats[register.name] = max(floats, default=0)
        return self._derived.get(results[0].name, ()) if results else ()

    def _begin(
        self, mark: mir.Instruction, site: sites.Site, values: Bits | None, masks: Bits | None, exec: int
    ) -> None:
        values, masks = ((lanes or [None]) * (self._lanes // len(lanes or [None])) for lanes in (values, masks))
        operands = (np.array([[(bits or 0) & (1 << 64) - 1 for bits in lanes]], np.uint64) for lanes in (values, masks))
        subject = Subject(site.reduction, site.strategy, self._lanes, site.lane_bits)
        cases = Cases(np.array([exec], np.uint64), *operands)
        effective = [m if m is None else e for m, e in zip(masks, subject.effective(cases)[0].tolist(), strict=True)]
        leaders = tuple(subject.leaders(cases)[0].tolist())
        active = [bits or 0 for lane, bits in enumerate(values) if exec >> lane & 1]
        self._is_unsigned[site] = self._numbers.is_unsigned(active, site.reduction)
        self._visits[site.number] = Visit(site, mark, leaders, self._values(values, site), _masks(effective))

    def _values(self, bits: Bits, site: sites.Site) -> tuple[str, ...]:
        show = partial(self._numbers.value, reduction=site.reduction, is_unsigned=self._is_unsigned.get(site, False))
        return tuple(UNDEFINED if b is None else show(b & (1 << 64) - 1) for b in bits)

    def _show(
        self, observed: ObservedStep, registers: dict[mir.Register, Bits | None], is_mask: bool
    ) -> Iterator[Contents]:
        for register, bits in registers.items():
            if bits is not None:
                width = observed.width(register)
                if width > 64 or is_mask or register.name.startswith(("$exec", "$vcc")):
                    width = 0
                texts = self._texts({b for b in bits if b is not None}, register, width)
                name = self._name(register.name + (register.subregister and f".{register.subregister}"))
                yield Contents(name, tuple(UNDEFINED if b is None else texts[b] for b in bits), width)

    def _name(self, name: str) -> str:
        return _assembly_name(name, self._lanes) if self._is_assembly else name

    def _texts(self, column: set[int], register: mir.Register, width: int) -> dict[int, str]:
        if not width:
            return {bits: str(bits) if register.name == "$scc" else hex(bits) for bits in column}
        site = next(iter(self._derived.get(register.name, ())), None)
        if site and site.reduction.scalar.bits == width and not site.reduction.operation.by_key:
            return dict(zip(column, self._values(list(column), site), strict=True))
        if self._floats.get(register.name) == width and not (site and site.reduction.scalar.bits >= 32):
            return {bits: str(np.array(bits, f"u{width // 8}").view(f"f{width // 8}")[()]) for bits in column}
        return self._numbers.integers(column, width)


def _results(instruction: mir.Instruction) -> list[mir.Register]:
    return [r for r in instruction.written if "dead" not in r.flags or r.name.startswith("$exec")]


def _masks(bits: Bits) -> tuple[str, ...]:
    return tuple(UNDEFINED if mask is None else hex(mask & (1 << 64) - 1) for mask in bits)


def _assembly_name(name: str, lanes: int) -> str:
    """Such as v4 for $vgpr4, and s[0:1] for $sgpr0_sgpr1. A half is shown with the rest of its register."""
    name = name.removeprefix("$").partition(".")[0]
    if parts := re.findall(r"(?:([vsa])gpr|(ttmp))(\d+)", name):
        file, first, last = "".join(parts[0][:2]), parts[0][2], parts[-1][2]
        return f"{file}{first}" if first == last else f"{file}[{first}:{last}]"
    return f"{name}_lo" if name in ("exec", "vcc") and lanes == 32 else name.removeprefix("sgpr_")


def _bits(observed: ObservedStep, row: int, register: mir.Register) -> Bits | None:
    """None for a register that the simulator does not hold."""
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


def _gives_mask(op: Opcode) -> bool:
    return op.unit is Unit.CONTROL or "$exec" in op.writes or (_is_vector_arithmetic(op) and op.compares)


def _is_vector_arithmetic(op: Opcode) -> TypeGuard[Arithmetic]:
    return isinstance(op, Arithmetic) and op.effect is Effect.VECTOR
