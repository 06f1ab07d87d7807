"""Copies, register tuples, PHIs, and the marks around call sites."""

from collections.abc import Callable, Iterable

from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.backend.mir.opcodes import Effect
from wavecc.runners.simulator.contract import check_masks
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import modifiers
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.isa.integers import SCALAR
from wavecc.runners.simulator.isa.machine import Binder, Machine, Step, Wave, Words
from wavecc.runners.simulator.operands import expect, register, subregister_range, whole
from wavecc.runners.simulator.state import SCC, Cohort
from wavecc.runners.simulator.values import U16

Read = Callable[[Wave], Words]


def _size(machine: Machine, operand: mir.Operand) -> int:
    return len(machine.place(operand).slots)


def _words_for(machine: Machine, result: mir.Register, source: mir.Operand, count: int) -> Read:
    if machine.is_vector(source) and not machine.is_vector(result):
        raise Fault(f"the vector register {register(source).name} cannot be copied to a scalar one")
    return machine.words(source, count, for_vector=machine.is_vector(result))


def _copier(machine: Machine, result: mir.Register, read: Read, count: int, takes_all_lanes: bool = True) -> Step:
    """A copy to a new virtual register takes the inactive lanes along, as it does when the two share a register."""
    if machine.keeps_inactive_lanes(result) or not takes_all_lanes:
        write = machine.words_sink(result, count)
        return lambda wave: write(wave, read(wave))
    slots = machine.slots(result, 32 * count)
    return lambda wave: wave.registers.update(zip(slots, read(wave), strict=True))


def _copy(machine: Machine, instruction: mir.Instruction) -> Step:
    (source,), result = expect(instruction, 1, 1), instruction.results[0]
    if result.name == "$scc" or register(source).name == "$scc":
        return _copy_scc(machine, instruction, result, source)
    count = _size(machine, result)
    if result.name in ("$vcc", "$exec") and machine.number(source) is None:  # which may stand for their low halves
        count = min(count, _size(machine, source))
    takes_all_lanes = instruction.op.effect is Effect.COPY and machine.is_vector(source)
    return _copier(machine, result, _words_for(machine, result, source, count), count, takes_all_lanes)


def _copy_scc(machine: Machine, instruction: mir.Instruction, result: mir.Register, source: mir.Operand) -> Step:
    if result.name == "$scc":
        bits = 32 * _size(machine, source)
        row, write = SCALAR.get(f"CMP_LG_U{bits}"), machine.writer([SCC])
        reads = [machine.scalar_source(source, bits), machine.scalar_source(0, bits)]
    else:
        bits = 32 * _size(machine, result)
        row, write = SCALAR.get(f"CSELECT_B{bits}"), machine.scalar_sink(result, bits)
        reads = [machine.scalar_source(1, bits), machine.scalar_source(0, bits), machine.read_scc]
    if row is None:
        raise Fault("malformed instruction: SCC is copied to and from 32 or 64 bits")
    apply = machine.arithmetic(instruction, row)
    return lambda wave: write(wave, apply([read(wave) for read in reads], wave))


def _assemble(machine: Machine, instruction: mir.Instruction) -> Step:
    """Builds a tuple from its parts, on top of another tuple or of undefined words."""
    effect = instruction.op.effect
    parts = expect(instruction, 1, {Effect.UNDEFINE: 0, Effect.INSERT: 3}.get(effect, 2), effect is Effect.ASSEMBLE)
    count, pieces = _size(machine, result := instruction.results[0]), []
    if effect is Effect.INSERT:
        pieces.append((slice(0, count), _words_for(machine, result, parts.pop(0), count)))
    for source, index in zip(parts[::2], parts[1::2], strict=True):
        if not isinstance(index, mir.SubregisterIndex):
            raise Fault("malformed instruction: a subregister index is expected")
        where = subregister_range(index.name)
        if not where.start < where.stop <= count:
            raise Fault(f"{result.name} has no subregister {index.name}")
        pieces.append((where, _words_for(machine, result, source, where.stop - where.start)))

    def read(wave: Wave) -> Words:
        words = [machine.undefined] * count
        for where, piece in pieces:
            words[where] = piece(wave)
        return words

    return _copier(machine, result, read, count)


def _copy_mask(machine: Machine, instruction: mir.Instruction) -> Step:
    read = machine.words(expect(instruction, 1, 1)[0], machine.wave // 32)
    return _copier(machine, instruction.results[0], read, machine.wave // 32)


def _swap(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    """Swaps two registers, or two halves. The operands of the first form list its results in reverse."""
    if instruction.op.effect is Effect.SWAP:
        reads = [machine.source(operand) for operand in expect(instruction, 2, 2)]
        writes = [machine.vector_sink(result) for result in instruction.results]
    else:
        reads, writes = [], []
        for operand, half in map(whole, instruction.results):
            start, selector = (16, modifiers.HIGH_WORD) if half == "hi16" else (0, modifiers.LOW_WORD)
            reads.insert(0, modifiers.part(machine.source(operand), start, U16))
            writes.append(machine.part_sink(machine.vector_sink(operand), operand, selector, modifiers.PRESERVE))

    def step(cohort: Cohort) -> None:
        for write, value in zip(writes, [read(cohort) for read in reads], strict=True):
            write(cohort, value)

    return step


# A PHI is two copies, as LLVM will make it: one to slots of its own at the end of each predecessor, under the EXEC
# there, and one from those at the head of its block.


def incoming_slots(slots: Iterable[str]) -> list[str]:
    return [f"{slot}'" for slot in slots]


def feed_phi(machine: Machine, phi: mir.Instruction, source: mir.Register, keeps_other_lanes: bool) -> Step:
    slots = incoming_slots(machine.place(result := phi.results[0]).slots)
    read = _words_for(machine, result, source, len(slots))
    if keeps_other_lanes and machine.is_vector(result) and phi not in machine.flow.whole_wave:
        return lambda wave: machine.merge(wave, slots, read(wave))
    return lambda wave: wave.registers.update(zip(slots, read(wave), strict=True))


def enter_phi(machine: Machine, phi: mir.Instruction, is_loop_header: bool) -> Step:
    expect(phi, 1, 2, or_more=True)
    incoming = incoming_slots(machine.place(result := phi.results[0]).slots)
    if is_loop_header:
        return _copier(machine, result, lambda wave: [wave.registers[slot] for slot in incoming], len(incoming))
    pairs = list(zip(machine.place(result).slots, incoming, strict=True))
    return lambda wave: wave.registers.update([(slot, wave.registers[source]) for slot, source in pairs])


def is_real_assembly(instruction: mir.Instruction) -> bool:
    """Whether it is inline assembly with more than comments."""
    lines = (sites.assembly_text(instruction) or "").split("\\0A")
    return any(line.strip() and not line.strip().startswith((";", "//")) for line in lines)


def _comment(machine: Machine, instruction: mir.Instruction) -> Step:
    """A comment changes no register, so an output is its tied input, and is otherwise undefined."""
    text = sites.assembly_text(instruction)
    if text is None or ("wavecc." in text and not sites.read_mark(instruction)):
        raise Fault("malformed instruction: this is not a well-formed mark of a call site")
    if is_real_assembly(instruction):
        raise Fault("the simulator does not model inline assembly in MIR", "it runs at stage final: add --stage final")
    tied = {int(op.suffix[len("(tied-def ") : -1]): op for op in instruction.read if op.suffix.startswith("(tied-def ")}
    copies = [
        _copy(machine, mir.Instruction("COPY", [result], [tied[index]]))
        if index in tied
        else _assemble(machine, mir.Instruction("IMPLICIT_DEF", [result]))
        for index, result in enumerate(instruction.operands)
        if isinstance(result, mir.Register) and result.is_virtual and result.is_written
    ]

    def step(wave: Wave) -> None:
        for copy in copies:
            copy(wave)

    return step


def _comment_or_mark(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    if not isinstance(mark := sites.read_mark(instruction), sites.Begin):
        return _comment(machine, instruction)
    copies = []
    for result, source in ((mark.value, mark.value_in), (mark.mask, mark.mask_in)):
        count = _size(machine, result)
        copies.append(_copier(machine, result, _words_for(machine, result, source, count), count, False))
    read_mask = machine.source(mark.mask, 32 if _size(machine, mark.mask) == 1 else 64)

    def step(cohort: Cohort) -> None:
        for copy in copies:
            copy(cohort)
        check_masks(cohort, mark.site, read_mask(cohort))

    return step


BINDERS: dict[Effect, Binder] = {
    **dict.fromkeys((Effect.COPY, Effect.MODE_COPY, Effect.LEAVE_REGION), _copy),
    **dict.fromkeys((Effect.UNDEFINE, Effect.ASSEMBLE, Effect.INSERT), _assemble),
    Effect.COPY_MASK: _copy_mask,
    Effect.ASSEMBLY: _comment,
}
ARRAY_BINDERS: dict[Effect, Binder] = {
    Effect.ASSEMBLY: _comment_or_mark,
    Effect.SWAP: _swap,
    Effect.SWAP_HALF_WORDS: _swap,
}
