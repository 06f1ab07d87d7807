"""Copies, register tuples, PHIs, and the marks around call sites."""

from collections.abc import Callable

from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.runners.simulator.contract import check_masks
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import modifiers
from wavecc.runners.simulator.isa.scalar import read_scc, write_scc
from wavecc.runners.simulator.operands import (
    Decoder,
    Operands,
    expect,
    merge_words,
    register,
    subregister_range,
    whole,
)
from wavecc.runners.simulator.state import Cohort, Step
from wavecc.runners.simulator.values import (
    U16,
    UNDEFINED,
    UNSIGNED,
    Value,
    Word,
    fill,
    settle,
)

Words = Callable[[Cohort], list[Word]]


def _width(operands: Operands, result: mir.Register, source: mir.Operand) -> int:
    """In slots. In wave32, `$vcc` and `$exec` may stand for their low halves."""
    count = len(operands.place(result).slots)
    if result.name in ("$vcc", "$exec") and operands.number(source) is None:
        return min(count, len(operands.place(source).slots))
    return count


def _words_for(operands: Operands, result: mir.Register, source: mir.Operand, count: int) -> Words:
    if operands.is_vector(source) and not operands.is_vector(result):
        raise Fault(f"the vector register {register(source).name} cannot be copied to a scalar one")
    return operands.words(source, count)


def _copier(operands: Operands, result: mir.Register, read: Words, count: int) -> Step:
    """A copy to a new virtual register takes the inactive lanes along, as it does when the two share a register."""
    if operands.keeps_inactive_lanes(result):
        write = operands.words_sink(result, count)
        return lambda cohort: write(cohort, read(cohort))
    slots = operands.slots(result, 32 * count)
    return lambda cohort: cohort.registers.update(zip(slots, read(cohort), strict=True))


def _copy(operands: Operands, instruction: mir.Instruction) -> Step:
    (source,), result = expect(instruction, 1, 1), instruction.results[0]
    if result.name == "$scc" or register(source).name == "$scc":
        return _copy_scc(operands, result, register(source))
    count = _width(operands, result, source)
    read = _words_for(operands, result, source, count)
    if operands.is_vector(source) and instruction.opcode == "COPY":
        return _copier(operands, result, read, count)
    write = operands.words_sink(result, count)
    return lambda cohort: write(cohort, read(cohort))


def _copy_scc(operands: Operands, result: mir.Register, source: mir.Register) -> Step:
    bits = 32 * len(operands.place(source if result.name == "$scc" else result).slots)
    if result.name != "$scc":
        write = operands.scalar_sink(result, bits)

        def from_scc(cohort: Cohort) -> None:
            flag = read_scc(cohort)
            unknown = None if flag.unknown is None else fill(flag.unknown, UNSIGNED[bits])
            write(cohort, Value(flag.bits.astype(UNSIGNED[bits]), unknown))

        return from_scc
    read = operands.scalar_source(source, bits)

    def to_scc(cohort: Cohort) -> None:
        value = read(cohort)
        write_scc(cohort, settle(value.bits != 0, None if value.unknown is None else value.unknown != 0))

    return to_scc


def _implicit_def(operands: Operands, instruction: mir.Instruction) -> Step:
    expect(instruction, 1, 0)
    result = instruction.results[0]
    count = len(operands.place(result).slots)
    undefined: list[Word] = [UNDEFINED] * count
    return _copier(operands, result, lambda cohort: undefined, count)


def _assemble(operands: Operands, result: mir.Register, base: Words, parts: list[mir.Operand]) -> Step:
    count, pieces = len(operands.place(result).slots), []
    for source, index in zip(parts[::2], parts[1::2], strict=True):
        if not isinstance(index, mir.SubregisterIndex):
            raise Fault("malformed instruction: a subregister index is expected")
        where = subregister_range(index.name)
        if not where.start < where.stop <= count:
            raise Fault(f"{result.name} has no subregister {index.name}")
        pieces.append((where, _words_for(operands, result, source, where.stop - where.start)))

    def read(cohort: Cohort) -> list[Word]:
        words = list(base(cohort))
        for where, piece in pieces:
            words[where] = piece(cohort)
        return words

    return _copier(operands, result, read, count)


def _register_sequence(operands: Operands, instruction: mir.Instruction) -> Step:
    parts = expect(instruction, 1, 2, or_more=True)
    undefined: list[Word] = [UNDEFINED] * len(operands.place(instruction.results[0]).slots)
    return _assemble(operands, instruction.results[0], lambda cohort: undefined, parts)


def _insert_subregister(operands: Operands, instruction: mir.Instruction) -> Step:
    whole, *part = expect(instruction, 1, 3)
    result = instruction.results[0]
    return _assemble(operands, result, _words_for(operands, result, whole, len(operands.place(result).slots)), part)


def _swap(operands: Operands, instruction: mir.Instruction) -> Step:
    reads = [operands.source(operand) for operand in expect(instruction, 2, 2)]
    writes = [operands.vector_sink(result) for result in instruction.results]

    def step(cohort: Cohort) -> None:
        for write, value in zip(writes, [read(cohort) for read in reads], strict=True):
            write(cohort, value)

    return step


def _swap_halves(operands: Operands, instruction: mir.Instruction) -> Step:
    halves = [(operand, half == "hi16") for operand, half in map(whole, instruction.results)]
    places = [(operands.source(operand), operands.vector_sink(operand), is_high) for operand, is_high in halves]

    def step(cohort: Cohort) -> None:
        values = [read(cohort).field(16 * is_high, U16) for read, _, is_high in places]
        for (read, write, is_high), value in zip(places, values[::-1], strict=True):
            write(cohort, modifiers.place_sub_word(value, read(cohort), 5 if is_high else 4, modifiers.PRESERVE))

    return step


# A PHI is two copies, as LLVM will make it: one to a register of its own at the end of each predecessor, under the
# EXEC there, and one from that register at the head of its block.


def _incoming(operands: Operands, phi: mir.Instruction) -> tuple[str, ...]:
    expect(phi, 1, 2, or_more=True)
    return tuple(f"{slot}'" for slot in operands.place(phi.results[0]).slots)


def feed_phi(operands: Operands, phi: mir.Instruction, source: mir.Register, keeps_other_lanes: bool) -> Step:
    slots, result = _incoming(operands, phi), phi.results[0]
    read = _words_for(operands, result, source, len(slots))
    if keeps_other_lanes and operands.is_vector(result) and phi not in operands.flow.whole_wave:
        return lambda cohort: merge_words(cohort, slots, read(cohort))
    return lambda cohort: cohort.registers.update(zip(slots, read(cohort), strict=True))


def enter_phi(operands: Operands, phi: mir.Instruction, is_loop_header: bool) -> Step:
    incoming, result = _incoming(operands, phi), phi.results[0]
    if is_loop_header:
        return _copier(operands, result, lambda cohort: [cohort.registers[slot] for slot in incoming], len(incoming))
    pairs = list(zip(operands.place(result).slots, incoming, strict=True))
    return lambda cohort: cohort.registers.update([(slot, cohort.registers[source]) for slot, source in pairs])


def is_real_assembly(instruction: mir.Instruction) -> bool:
    """Whether it is inline assembly with more than comments."""
    lines = (sites.assembly_text(instruction) or "").split("\\0A") if instruction.opcode == "INLINEASM" else []
    return any(line.strip() and not line.strip().startswith((";", "//")) for line in lines)


def _inline_assembly(operands: Operands, instruction: mir.Instruction) -> Step:
    mark = sites.read_mark(instruction)
    if isinstance(mark, sites.Begin):
        return _begin(operands, mark)
    text = sites.assembly_text(instruction)
    if text is None or (mark is None and "wavecc." in text):
        raise Fault("malformed instruction: this is not a well-formed mark of a call site")
    if is_real_assembly(instruction):
        raise Fault("the simulator does not model inline assembly in MIR", "it runs at stage final: add --stage final")

    # A comment changes no register, so an output is its tied input, and is otherwise undefined.
    given = instruction.operands
    tied = {int(op.suffix[len("(tied-def ") : -1]): op for op in instruction.read if op.suffix.startswith("(tied-def ")}
    copies = [
        _copy(operands, mir.Instruction("COPY", [result], [tied[index]]))
        for index, result in enumerate(given)
        if isinstance(result, mir.Register) and result.is_virtual and index in tied
    ]

    def step(cohort: Cohort) -> None:
        for copy in copies:
            copy(cohort)

    return step


def _begin(operands: Operands, mark: sites.Begin) -> Step:
    copies = []
    for result, source in ((mark.value, mark.value_in), (mark.mask, mark.mask_in)):
        count = len(operands.place(result).slots)
        copies.append((operands.words_sink(result, count), _words_for(operands, result, source, count)))
    read_mask = operands.source(mark.mask, 32 if len(operands.place(mark.mask).slots) == 1 else 64)

    def step(cohort: Cohort) -> None:
        for write, read in copies:
            write(cohort, read(cohort))
        check_masks(cohort, mark.site, read_mask(cohort))

    return step


def _inverse_ballot(operands: Operands, instruction: mir.Instruction) -> Step:
    read, write = operands.mask_source(*expect(instruction, 1, 1)), operands.mask_sink(instruction.results[0])
    return lambda cohort: write(cohort, read(cohort))


DECODERS: dict[str, Decoder] = {
    **dict.fromkeys(("COPY", "WWM_COPY", "STRICT_WWM", "WWM", "SOFT_WQM"), _copy),
    "IMPLICIT_DEF": _implicit_def,
    "REG_SEQUENCE": _register_sequence,
    "INSERT_SUBREG": _insert_subregister,
    "INLINEASM": _inline_assembly,
    "V_SWAP_B32": _swap,
    "V_SWAP_B16": _swap_halves,
    "S_INVERSE_BALLOT_U32": _inverse_ballot,
    "S_INVERSE_BALLOT_U64": _inverse_ballot,
}
