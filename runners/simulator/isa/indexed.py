"""Indexed registers, in which LLVM keeps small local arrays. An index counts from one register of a tuple."""

from collections.abc import Callable
from functools import partial

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.operands import (
    M0_REGISTER,
    Decoder,
    Operands,
    expect,
    integer,
    merge_words,
    register,
    subregister_range,
)
from wavecc.runners.simulator.state import Cohort, Step
from wavecc.runners.simulator.values import UNDEFINED, Array, Word, plain, select_waves


def _index_source(operands: Operands, instruction: mir.Instruction, index: mir.Operand) -> Callable[[Cohort], Array]:
    read = operands.scalar_source(index)
    is_byte = "indirect" in instruction.opcode  # S_SET_GPR_IDX_ON keeps only 8 bits

    def indices(cohort: Cohort) -> Array:
        bits = cohort.require_scalar(read(cohort), "an array index is undefined")
        return bits.astype(np.int8) if is_byte else bits.view(np.int32)

    return indices


def _tuple_and_start(
    operands: Operands, instruction: mir.Instruction, first: mir.Operand
) -> tuple[tuple[str, ...], int]:
    slot = operands.place(first).slots[0]
    if operands.code_object:  # which no longer tells one array from the next
        allocation = operands.resources.allocation
        return tuple(f"{slot[0]}{n}" for n in range(getattr(allocation, slot[0], 256))), int(slot[1:])
    tuples = [operands.place(r).slots for r in instruction.read if r.is_implicit and r.name not in ("$mode", "$exec")]
    slots = max((slots for slots in tuples if slot in slots), key=len)
    return slots, slots.index(slot)


def _read_indexed(operands: Operands, instruction: mir.Instruction) -> Step:
    given = expect(instruction, 1, 1, or_more=True)
    if "INDIRECT_REG" in instruction.opcode:
        slots, start = operands.place(given[0]).slots, _subregister_number(given[2])
        read_index = _index_source(operands, instruction, given[1])
    else:
        slots, start = _tuple_and_start(operands, instruction, given[0])
        read_index = _index_source(operands, instruction, M0_REGISTER)
    count = len(operands.place(instruction.results[0]).slots)
    write = operands.words_sink(instruction.results[0], count)

    def step(cohort: Cohort) -> None:
        indices, results = read_index(cohort), [UNDEFINED] * count
        for index in np.unique(indices).tolist():
            if 0 <= start + index <= len(slots) - count:  # LLVM may read past the end where it drops the value
                words = [plain(cohort.registers[slot]) for slot in slots[start + index :][:count]]
                results = [select_waves(indices == index, new, old) for new, old in zip(words, results, strict=True)]
        write(cohort, [*results])

    return step


def _write_indexed(operands: Operands, instruction: mir.Instruction) -> Step:
    given, index = instruction.explicit, M0_REGISTER
    if "INDIRECT_REG" in instruction.opcode:
        whole, data = given[:2]
        sources, start = operands.place(whole).slots, _subregister_number(given[-1])
        result, index = instruction.results[0], register(given[2]) if "GPR_IDX" in instruction.opcode else index
        write = operands.words_sink(result, len(sources))
    else:
        first, data = [*instruction.results, *given][:2]
        sources, start = _tuple_and_start(operands, instruction, first)
        write = partial(_write_changed, sources, operands.is_vector(first))
    count = 2 if "_B64" in instruction.opcode else 1
    read, read_index = operands.words(data, count), _index_source(operands, instruction, index)

    def step(cohort: Cohort) -> None:
        indices, words = read_index(cohort), [plain(cohort.registers[slot]) for slot in sources]
        for index in np.unique(indices).tolist():
            if not 0 <= start + index <= len(words) - count:
                if np.count_nonzero(masks := cohort.active.mask * (indices == index)):
                    raise cohort.name_first(masks).fault(
                        f"out-of-bounds store to word {start + index} of a local array of {len(words)},"
                    )
                continue
            for place, word in enumerate(read(cohort), start + index):
                words[place] = select_waves(indices == index, plain(word), words[place])
        write(cohort, [*words])

    return step


def _write_changed(slots: tuple[str, ...], is_vector: bool, cohort: Cohort, words: list[Word]) -> None:
    changed = {slot: word for slot, word in zip(slots, words, strict=True) if word is not plain(cohort.registers[slot])}
    if is_vector:
        merge_words(cohort, tuple(changed), list(changed.values()))
    else:
        cohort.registers.update(changed)


def _subregister_number(operand: mir.Operand) -> int:
    """Which word a subregister index means, where MIR prints the index as a bare number."""
    if isinstance(operand, mir.SubregisterIndex):
        return subregister_range(operand.name).start
    return _SUBREGISTER_INDICES.index(integer(operand))


# The numbers of sub0, sub1, ... in LLVM 22.
_SUBREGISTER_INDICES = [3, *range(11, 172, 10), *range(180, 244, 9), 251, 259, 266, 272, 277, 281]


def _set_index(operands: Operands, instruction: mir.Instruction) -> Step:
    read, write = operands.scalar_source(expect(instruction, 0, 2)[0]), operands.scalar_sink(M0_REGISTER)
    return lambda cohort: write(cohort, read(cohort))


_DECODERS: dict[tuple[str, ...], Decoder] = {
    ("V_INDIRECT_REG_READ_", "V_MOVRELS_B32", "S_MOVRELS_", "V_MOV_B32_indirect_read"): _read_indexed,
    ("V_INDIRECT_REG_WRITE_", "S_INDIRECT_REG_WRITE_", "V_MOV_B32_indirect_write"): _write_indexed,
    ("V_MOVRELD_B32", "S_MOVRELD_"): _write_indexed,
    ("S_SET_GPR_IDX_ON",): _set_index,
}


def decode(operands: Operands, instruction: mir.Instruction) -> Step | None:
    found = [decoder for prefixes, decoder in _DECODERS.items() if instruction.opcode.startswith(prefixes)]
    return found[0](operands, instruction) if found else None
