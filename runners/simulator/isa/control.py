"""Branches, and the pseudos that stand for changes of EXEC before LLVM lowers them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa.integers import SCALAR
from wavecc.runners.simulator.isa.scalar import read_scc
from wavecc.runners.simulator.operands import EXEC_REGISTER, VCC_REGISTER, Decoder, Operands, expect
from wavecc.runners.simulator.state import Cohort, Step
from wavecc.runners.simulator.values import Array, Value

Condition = Callable[[Cohort], Array]
Jump = Callable[[Cohort], Array]  # gives each wave's next address
_UNDEFINED = "a branch depends on an undefined value"
_ALWAYS = np.ones((1, 1), bool)
_SKIPPED_LANES = "skipped"  # a slot: from the head of a block to its SI_ELSE, the lanes that ran the other arm


class Branch(NamedTuple):
    taken: Condition  # a flag for each wave
    block: int


def _no_lanes(cohort: Cohort) -> Array:
    return cohort.active.mask == 0


def _any_lanes(cohort: Cohort) -> Array:
    return cohort.active.mask != 0


def _scc(cohort: Cohort) -> Array:
    return cohort.require_scalar(read_scc(cohort), _UNDEFINED)


def _undefined(cohort: Cohort) -> Array:
    raise Fault(f"{_UNDEFINED} in {cohort.name_wave(0)}")


def _vcc(operands: Operands) -> Condition:
    read = operands.mask_source(VCC_REGISTER)

    def any_set(cohort: Cohort) -> Array:
        mask = read(cohort)
        if mask.unknown is not None and np.count_nonzero(doubt := mask.unknown * (mask.bits & ~mask.unknown == 0)):
            raise Fault(f"{_UNDEFINED} in {cohort.name_first(doubt)}")
        return mask.bits != 0

    return any_set


def _negated(condition: Condition) -> Condition:
    return lambda cohort: ~condition(cohort)


class _Masks:
    """Lane-mask arithmetic in the function's wave size."""

    def __init__(self, operands: Operands) -> None:
        self.operands = operands
        self.exec = operands.mask_source(EXEC_REGISTER)
        self.set_exec = operands.mask_sink(EXEC_REGISTER)

    def apply(self, name: str, cohort: Cohort, first: Value, second: Value) -> Value:
        return SCALAR[f"{name}_B{cohort.wave}"].apply([first, second], cohort.active)


def _if(operands: Operands, instruction: mir.Instruction) -> Condition:
    read, masks = operands.mask_source(expect(instruction, 1, 2)[0]), _Masks(operands)
    write = operands.mask_sink(instruction.results[0])

    def taken(cohort: Cohort) -> Array:
        before = masks.exec(cohort)
        masks.set_exec(cohort, masks.apply("AND", cohort, before, read(cohort)))
        write(cohort, Value(before.bits ^ cohort.active.mask))
        return _no_lanes(cohort)

    return taken


def rejoin_for_else(operands: Operands, instruction: mir.Instruction) -> Step:
    """The first half of SI_ELSE, which LLVM puts at the head of the block: both arms' lanes run what follows."""
    read, masks = operands.mask_source(expect(instruction, 1, 2)[0]), _Masks(operands)

    def step(cohort: Cohort) -> None:
        cohort.registers[_SKIPPED_LANES] = before = masks.exec(cohort)
        masks.set_exec(cohort, masks.apply("OR", cohort, before, read(cohort)))

    return step


def _else(operands: Operands, instruction: mir.Instruction) -> Condition:
    expect(instruction, 1, 2)
    write, masks = operands.mask_sink(instruction.results[0]), _Masks(operands)

    def taken(cohort: Cohort) -> Array:
        done = cohort.registers.pop(_SKIPPED_LANES, None)
        if not isinstance(done, Value):
            raise Fault("malformed block: SI_ELSE must be its first branch")
        write(cohort, done)
        masks.set_exec(cohort, Value(cohort.active.mask & ~done.bits))
        return _no_lanes(cohort)

    return taken


def _loop(operands: Operands, instruction: mir.Instruction) -> Condition:
    read, masks = operands.mask_source(expect(instruction, 0, 2)[0]), _Masks(operands)

    def taken(cohort: Cohort) -> Array:
        masks.set_exec(cohort, masks.apply("ANDN2", cohort, masks.exec(cohort), read(cohort)))
        return _any_lanes(cohort)

    return taken


def _if_break(operands: Operands, instruction: mir.Instruction) -> Step:
    read_condition, read_left = map(operands.mask_source, expect(instruction, 1, 2))
    write, masks = operands.mask_sink(instruction.results[0]), _Masks(operands)

    def step(cohort: Cohort) -> None:
        leaving = masks.apply("AND", cohort, masks.exec(cohort), read_condition(cohort))
        write(cohort, masks.apply("OR", cohort, leaving, read_left(cohort)))

    return step


def _end_control_flow(operands: Operands, instruction: mir.Instruction) -> Step:
    read, masks = operands.mask_source(*expect(instruction, 0, 1)), _Masks(operands)
    return lambda cohort: masks.set_exec(cohort, masks.apply("OR", cohort, masks.exec(cohort), read(cohort)))


def _program_counter(operands: Operands, instruction: mir.Instruction) -> Step:
    """MIR has no addresses. There the counter reads 0, and an offset from it is the symbol's address."""
    code = operands.code_object
    address = layout.window_address(layout.IMAGE_WINDOW) + code.address_after(instruction) if code else 0
    read, write = operands.source(address, 64), operands.scalar_sink(instruction.results[0], 64)
    return lambda cohort: write(cohort, read(cohort))


def _symbol_address(operands: Operands, instruction: mir.Instruction) -> Step:
    read = operands.source(expect(instruction, 1, 2)[0], 64)
    write = operands.scalar_sink(instruction.results[0], 64)
    return lambda cohort: write(cohort, read(cohort))


def _call(operands: Operands, instruction: mir.Instruction) -> Step:
    names = [operand.name for operand in instruction.operands if isinstance(operand, mir.Symbol)]
    callee = f"'{names[0]}'" if names else "through a pointer"
    raise Fault(f"the simulator cannot call {callee}: only inlined functions run")


_CONDITIONS: dict[str, Callable[[Operands, mir.Instruction], Condition]] = {
    **dict.fromkeys(("S_BRANCH", "S_SETPC_B64"), lambda operands, instruction: lambda cohort: _ALWAYS),
    "SI_BR_UNDEF": lambda operands, instruction: _undefined,
    "S_CBRANCH_SCC1": lambda operands, instruction: _scc,
    "S_CBRANCH_SCC0": lambda operands, instruction: _negated(_scc),
    "S_CBRANCH_VCCNZ": lambda operands, instruction: _vcc(operands),
    "S_CBRANCH_VCCZ": lambda operands, instruction: _negated(_vcc(operands)),
    "S_CBRANCH_EXECZ": lambda operands, instruction: _no_lanes,
    "S_CBRANCH_EXECNZ": lambda operands, instruction: _any_lanes,
    "SI_WATERFALL_LOOP": lambda operands, instruction: _any_lanes,
    "SI_IF": _if,
    "SI_ELSE": _else,
    "SI_LOOP": _loop,
}
BRANCHES = frozenset(_CONDITIONS)
JUMPS = frozenset({"S_SETPC_B64", "S_SWAPPC_B64"})
RETURNS = frozenset({"S_ENDPGM", "SI_RETURN", "S_SETPC_B64_return"})
BARRIERS = frozenset({"S_BARRIER", "S_BARRIER_WAIT"})


def decode_branch(operands: Operands, instruction: mir.Instruction, block: int) -> Branch:
    target = instruction.explicit[-1:]
    if instruction.opcode == "S_SETPC_B64" and len(successors := operands.flow.successors[block]) == 1:
        target = [mir.BlockRef(successors[0])]
    if not target or not isinstance(target[0], mir.BlockRef) or target[0].number not in operands.flow.blocks:
        raise Fault(
            "a branch leaves the code"
            if instruction.text
            else "malformed instruction: it names no block of this function"
        )
    return Branch(_CONDITIONS[instruction.opcode](operands, instruction), target[0].number)


def decode_jump(operands: Operands, instruction: mir.Instruction) -> Jump:
    read = operands.scalar_source(expect(instruction, len(instruction.results), 1)[0], 64)
    link = _program_counter(operands, instruction) if instruction.results else None

    def jump(cohort: Cohort) -> Array:
        addresses = cohort.require_scalar(read(cohort), _UNDEFINED)
        if link:
            link(cohort)
        return addresses

    return jump


DECODERS: dict[str, Decoder] = {
    "SI_IF_BREAK": _if_break,
    "SI_END_CF": _end_control_flow,
    "S_GETPC_B64": _program_counter,
    "S_GETPC_B64_pseudo": _program_counter,
    "SI_PC_ADD_REL_OFFSET": _symbol_address,
    **dict.fromkeys(("SI_CALL", "SI_CALL_ISEL", "SI_TCRETURN", "S_SWAPPC_B64"), _call),
}
