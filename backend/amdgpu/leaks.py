"""Refuses code in which LLVM has put an instruction of the user's into a whole-wave region.

backend/strategies/regions.py describes the two ways in which that happens, and keeps wavecc's expansions from both.
This judges what LLVM really did, so it also covers regions that were written by hand, or saved by an older wavecc.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wavecc.backend.mir import regions
from wavecc.backend.mir.decoder import decode
from wavecc.backend.mir.model import MachineFunction, Module
from wavecc.backend.mir.opcodes import Arithmetic, Effect, Opcode
from wavecc.common.diagnostics import CompileError, Diagnostic, Location

PASS = "si-wqm"  # which brackets each region with ENTER_STRICT_WWM and EXIT_STRICT_WWM

_INSTRUCTION = re.compile(r"(?m)^\d*B?\t  (?:(.*?) = )?(?:[a-z-]+ )*([A-Z]\w+)(.*)")
_REGISTER = re.compile(r"(%\d+)(?:\.(\w+))?:(\w+)")
_ADVICE = (
    "a region must share no constant with other code, nor take EXEC; if wavecc wrote this, compile its source again"
)


class _Step(NamedTuple):
    """What matters of an instruction, in MIR or in a dump."""

    opcode: str
    results: list[str]
    inputs: list[str]
    vector_words: frozenset[tuple[str, int]] = frozenset()  # that it writes
    is_inside: bool = False  # it depends on EXEC, and a region has switched all lanes on
    debug: str = ""
    takes_exec: bool = False  # as a value


def has_region(function: MachineFunction) -> bool:
    return any(instruction.op.effect is Effect.LEAVE_REGION for instruction in function.instructions())


def require_none(module: Module, dumps: dict[str, str], file: str) -> None:
    """`module` is in SSA form, and `dumps` has its functions as `llc` prints them after `PASS`."""
    for name, function in module.functions.items():
        if has_region(function) and (leak := next(_leaks(function, list(_read(dumps.get(name, "")))), None)):
            problem = f"in '{name}', LLVM would run {leak.opcode} in inactive lanes too, as part of a whole-wave region"
            place = module.ir.own_location(leak.debug) or Location(file)
            raise CompileError(Diagnostic("error", problem, place, notes=(Diagnostic("note", _ADVICE),)))


def _leaks(function: MachineFunction, steps: list[_Step]) -> Iterator[_Step]:
    if _is_self_contained(function):
        yield from (step for step in _outsiders(steps) if step.is_inside)
    yield from (step for step in steps if step.takes_exec and decode(step.opcode).effect is Effect.SET_INACTIVE)
    inside = frozenset().union(*(step.vector_words for step in steps if step.is_inside))
    shared = inside.intersection(word for step in steps if not step.is_inside for word in step.vector_words)
    yield from (step for step in steps if step.is_inside and step.vector_words & shared)


def _is_self_contained(function: MachineFunction) -> bool:
    """Whether its regions take in nothing but constants. One written by hand may load in all lanes on purpose."""
    marked = regions.whole_wave_instructions(block.instructions for block in function.blocks)
    asked = (i for i in function.instructions() if i in marked)
    return not any(_outsiders(_Step(i.opcode, [r.name for r in i.written], [r.name for r in i.read]) for i in asked))


def _outsiders(steps: Iterable[_Step]) -> Iterator[_Step]:
    """Finds the steps that are no moves, and compute with nothing that stems from V_SET_INACTIVE."""
    own: set[str] = set()
    for step in steps:
        if decode(step.opcode).effect is Effect.SET_INACTIVE or not own.isdisjoint(step.inputs):
            if step.is_inside or not step.vector_words:  # a copy to a VGPR outside is the way out
                own.update(step.results)
        elif not _is_move(decode(step.opcode)):
            yield step


def _is_move(op: Opcode) -> bool:
    if isinstance(op, Arithmetic):
        return op.is_move and not op.dpp
    return op.effect in (Effect.COPY, Effect.ASSEMBLE, Effect.UNDEFINE)


def _read(dump: str) -> Iterator[_Step]:
    is_on = False
    for results, opcode, rest in _INSTRUCTION.findall(dump):
        if opcode in ("ENTER_STRICT_WWM", "EXIT_STRICT_WWM"):
            is_on = opcode == "ENTER_STRICT_WWM"
            continue
        written = _REGISTER.findall(results)
        words = frozenset((name, n) for name, part, kind in written if kind[0] in "va" for n in _words(part, kind))
        inputs = [name for name, _, _ in _REGISTER.findall(rest)]
        is_inside = is_on and (bool(words) or "implicit $exec" in rest)
        debug = found[1] if (found := re.search(r"debug-location (!\d+)", rest)) else ""
        takes_exec = is_on and "$exec" in rest.partition("implicit")[0]
        yield _Step(opcode, [name for name, _, _ in written], inputs, words, is_inside, debug, takes_exec)


def _words(subregister: str, register_class: str) -> Iterable[int]:
    bits = re.search(r"\d+", register_class)
    return [int(n) for n in re.findall(r"sub(\d+)", subregister)] or range(-(-int(bits[0] if bits else 32) // 32))
