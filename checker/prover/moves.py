"""Copies, PHIs, branches, and the pseudos that change EXEC."""

from collections.abc import Callable, Sequence

from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.checker.prover.arithmetic import on_masks
from wavecc.checker.prover.logic import TRUE, Bit, any_of, constant
from wavecc.checker.prover.numbers import NotModelled
from wavecc.checker.prover.registers import Registers
from wavecc.checker.prover.state import Content
from wavecc.checker.prover.words import UNDEFINED, Word, known
from wavecc.runners.simulator.operands import EXEC_REGISTER, VCC_REGISTER, register, subregister_range
from wavecc.runners.simulator.state import SCC

_SKIPPED_LANES = ("skipped.0", "skipped.1")  # slots: from the head of a block to its SI_ELSE


def _size(registers: Registers, operand: mir.Operand) -> int:
    return len(registers.operands.place(operand).slots)


def _read(registers: Registers, result: mir.Register, source: mir.Operand, count: int) -> Sequence[Content]:
    return (registers.stored_vectors if registers.operands.is_vector(result) else registers.contents)(source, count)


def _assign(registers: Registers, result: mir.Register, contents: Sequence[Content], takes_all_lanes: bool) -> None:
    """A copy to a new virtual register takes the inactive lanes along."""
    operands = registers.operands
    if not operands.is_vector(result) or (takes_all_lanes and not operands.keeps_inactive_lanes(result)):
        registers.write_all(result, contents)
    else:
        registers.write(result, list(map(registers.state.spread, contents)))


def _copy(registers: Registers, instruction: mir.Instruction) -> None:
    (result,), (source,), state = instruction.results, instruction.explicit, registers.state
    if result.name == "$scc":
        words = registers.scalars(source, _size(registers, source))
        state.registers[SCC] = known((any_of(bit for word in words for bit in state.decide(word, 32, "SCC")),))
    elif register(source).name == "$scc":
        low = known(state.decide(state.scalar(SCC), 1, "SCC") + constant(0, 31))
        registers.write_all(result, [low, known(constant(0))][: _size(registers, result)])
    else:
        count = _size(registers, result)
        if result.name in ("$vcc", "$exec") and registers.operands.number(source) is None:
            count = min(count, _size(registers, source))
        takes_all_lanes = instruction.opcode == "COPY" and registers.operands.is_vector(source)
        _assign(registers, result, _read(registers, result, source, count), takes_all_lanes)


def _assemble(registers: Registers, instruction: mir.Instruction) -> None:
    (result,), parts = instruction.results, instruction.explicit
    contents: list[Content] = [UNDEFINED] * _size(registers, result)
    if instruction.opcode == "INSERT_SUBREG":
        contents = list(_read(registers, result, parts.pop(0), len(contents)))
    for source, index in zip(parts[::2], parts[1::2], strict=True):
        assert isinstance(index, mir.SubregisterIndex)
        where = subregister_range(index.name)
        contents[where] = _read(registers, result, source, where.stop - where.start)
    _assign(registers, result, contents, takes_all_lanes=True)


def _comment(registers: Registers, instruction: mir.Instruction) -> None:
    """The simulator has refused any other inline assembly. An output is its tied input, or else undefined."""
    if sites.read_mark(instruction):
        raise NotModelled("as the mark of another call site")
    tied = {int(op.suffix[len("(tied-def ") : -1]): op for op in instruction.read if op.suffix.startswith("(tied-def ")}
    for index, result in enumerate(instruction.operands):
        if isinstance(result, mir.Register) and result.is_written:
            if result.is_virtual and index in tied:
                _copy(registers, mir.Instruction("COPY", [result], [tied[index]]))
            else:
                registers.state.registers.update(dict.fromkeys(registers.operands.place(result).slots, UNDEFINED))


# A PHI is two copies, as in the simulator: to slots of its own in each predecessor, and from those in its block.


def incoming_slots(slots: Sequence[str]) -> list[str]:
    return [f"{slot}'" for slot in slots]


def feed_phi(registers: Registers, phi: mir.Instruction, source: mir.Register, keeps_other_lanes: bool) -> None:
    operands, (result,) = registers.operands, phi.results
    slots = incoming_slots(operands.place(result).slots)
    if keeps_other_lanes and operands.is_vector(result) and phi not in operands.flow.whole_wave:
        registers.write_slots(slots, registers.stored_vectors(source, len(slots)), keeps=True)
    else:
        registers.state.registers.update(zip(slots, _read(registers, result, source, len(slots)), strict=True))


def enter_phi(registers: Registers, phi: mir.Instruction, is_loop_header: bool) -> None:
    (result,) = phi.results
    slots = incoming_slots(registers.operands.place(result).slots)
    contents = [registers.state.registers.get(slot, UNDEFINED) for slot in slots]
    if is_loop_header:
        _assign(registers, result, contents, takes_all_lanes=True)
    else:
        registers.write_all(result, contents)


# EXEC


def _change_exec(registers: Registers, name: str, operand: Sequence[Word]) -> list[Word]:
    """Returns EXEC as it was."""
    before = registers.mask(EXEC_REGISTER)
    registers.write_all(EXEC_REGISTER, on_masks(registers, name, before, operand))
    return before


def _end_control_flow(registers: Registers, instruction: mir.Instruction) -> None:
    _change_exec(registers, "OR", registers.mask(instruction.explicit[0]))


def rejoin_for_else(registers: Registers, instruction: mir.Instruction) -> None:
    before = _change_exec(registers, "OR", registers.mask(instruction.explicit[0]))
    registers.state.registers.update(zip(_SKIPPED_LANES, before, strict=False))


def _if_break(registers: Registers, instruction: mir.Instruction) -> None:
    condition, left = map(registers.mask, instruction.explicit)
    leaving = on_masks(registers, "AND", registers.mask(EXEC_REGISTER), condition)
    registers.write_all(instruction.results[0], on_masks(registers, "OR", leaving, left))


def _inverse_ballot(registers: Registers, instruction: mir.Instruction) -> None:
    registers.write_all(instruction.results[0], registers.contents(instruction.explicit[0], registers.wave // 32))


def is_taken(registers: Registers, branch: mir.Instruction) -> Bit:
    opcode, state = branch.opcode, registers.state
    if opcode == "S_BRANCH":
        return TRUE
    if opcode in ("S_CBRANCH_SCC0", "S_CBRANCH_SCC1"):
        (flag,) = state.decide(state.scalar(SCC), 1, "the condition")
        return flag if opcode == "S_CBRANCH_SCC1" else ~flag
    if opcode in ("S_CBRANCH_VCCZ", "S_CBRANCH_VCCNZ"):
        halves = [state.decide(word, 32, "the condition") for word in registers.mask(VCC_REGISTER)]
        flag = any_of(any_of(half[::-1]) for half in halves)
        return flag if opcode == "S_CBRANCH_VCCNZ" else ~flag
    if opcode == "SI_IF":
        before = _change_exec(registers, "AND", registers.mask(branch.explicit[0]))
        _ = state.active  # names a vague EXEC first, so that the two masks fit together
        registers.write_all(branch.results[0], on_masks(registers, "XOR", before, registers.mask(EXEC_REGISTER)))
    elif opcode == "SI_ELSE":
        done = [state.scalar(slot) for slot in _SKIPPED_LANES[: registers.wave // 32]]
        state.registers.update(dict.fromkeys(_SKIPPED_LANES, UNDEFINED))
        registers.write_all(branch.results[0], done)
        _change_exec(registers, "ANDN2", done)
    elif opcode == "SI_LOOP":
        _change_exec(registers, "ANDN2", registers.mask(branch.explicit[0]))
    elif opcode not in ("S_CBRANCH_EXECZ", "S_CBRANCH_EXECNZ", "SI_WATERFALL_LOOP"):
        raise NotModelled
    is_any = any_of(state.active[::-1])
    return ~is_any if opcode in ("SI_IF", "SI_ELSE", "S_CBRANCH_EXECZ") else is_any


INSTRUCTIONS: dict[str, Callable[[Registers, mir.Instruction], None]] = {
    **dict.fromkeys(("COPY", "WWM_COPY", "STRICT_WWM", "WWM", "SOFT_WQM"), _copy),
    **dict.fromkeys(("IMPLICIT_DEF", "REG_SEQUENCE", "INSERT_SUBREG"), _assemble),
    **dict.fromkeys(("S_INVERSE_BALLOT_U32", "S_INVERSE_BALLOT_U64"), _inverse_ballot),
    "INLINEASM": _comment,
    "SI_IF_BREAK": _if_break,
    "SI_END_CF": _end_control_flow,
}
