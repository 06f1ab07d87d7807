"""Indexed registers, in which LLVM keeps small local arrays. An index counts from one register of a tuple."""

from collections.abc import Callable
from functools import partial

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect, Indexed
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.isa.machine import Binder, Step, Words
from wavecc.runners.simulator.operands import (
    M0_REGISTER,
    expect,
    integer,
    named,
    subregister_range,
)
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import UNDEFINED, Array, plain, select_waves


def _index_source(machine: ArrayMachine, instruction: mir.Instruction, index: mir.Operand) -> Callable[[Cohort], Array]:
    read = machine.scalar_source(index)
    is_byte = instruction.op_as(Indexed).has_byte_index  # S_SET_GPR_IDX_ON keeps only 8 bits

    def indices(cohort: Cohort) -> Array:
        bits = cohort.require_scalar(read(cohort), "an array index is undefined")
        return bits.astype(np.int8) if is_byte else bits.view(np.int32)

    return indices


def _tuple_and_start(
    machine: ArrayMachine, instruction: mir.Instruction, first: mir.Operand
) -> tuple[tuple[str, ...], int]:
    slot = machine.place(first).slots[0]
    if machine.code_object:  # which no longer tells one array from the next
        allocation = machine.resources.allocation
        return tuple(f"{slot[0]}{n}" for n in range(getattr(allocation, slot[0], 256))), int(slot[1:])
    tuples = [machine.place(r).slots for r in instruction.read if r.is_implicit and r.name not in ("$mode", "$exec")]
    slots = max((slots for slots in tuples if slot in slots), key=len)
    return slots, slots.index(slot)


def _read_indexed(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    if given := named(instruction, or_more=True):
        slots, start = machine.place(given["tuple"]).slots, _subregister_number(given["subregister"])
    else:
        slots, start = _tuple_and_start(machine, instruction, instruction.explicit[0])
    read_index = _index_source(machine, instruction, given.get("index", M0_REGISTER))
    count = len(machine.place(instruction.results[0]).slots)
    write = machine.words_sink(instruction.results[0], count)

    def step(cohort: Cohort) -> None:
        indices, results = read_index(cohort), [UNDEFINED] * count
        for index in np.unique(indices).tolist():
            if 0 <= start + index <= len(slots) - count:  # LLVM may read past the end where it drops the value
                words = [plain(cohort.registers[slot]) for slot in slots[start + index :][:count]]
                results = [select_waves(indices == index, new, old) for new, old in zip(words, results, strict=True)]
        write(cohort, [*results])

    return step


def _write_indexed(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    if given := named(instruction, len(instruction.results), or_more=True):
        sources, start = machine.place(given["tuple"]).slots, _subregister_number(given["subregister"])
        data, write = given["data"], machine.words_sink(instruction.results[0], len(sources))
    else:
        first, data = [*instruction.results, *instruction.explicit][:2]
        sources, start = _tuple_and_start(machine, instruction, first)
        write = partial(_write_changed, machine, sources, machine.is_vector(first))
    count = instruction.op_as(Indexed).words
    read, read_index = machine.words(data, count), _index_source(machine, instruction, given.get("index", M0_REGISTER))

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


def _write_changed(
    machine: ArrayMachine, slots: tuple[str, ...], is_vector: bool, cohort: Cohort, words: Words
) -> None:
    changed = {slot: word for slot, word in zip(slots, words, strict=True) if word is not plain(cohort.registers[slot])}
    if is_vector:
        machine.merge(cohort, tuple(changed), list(changed.values()))
    else:
        cohort.registers.update(changed)


def _subregister_number(operand: mir.Operand) -> int:
    """Which word a subregister index means, where MIR prints the index as a bare number."""
    if isinstance(operand, mir.SubregisterIndex):
        return subregister_range(operand.name).start
    return _SUBREGISTER_INDICES.index(integer(operand))


# The numbers of sub0, sub1, ... in LLVM 22.
_SUBREGISTER_INDICES = [3, *range(11, 172, 10), *range(180, 244, 9), 251, 259, 266, 272, 277, 281]


def _set_index(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    read, write = machine.scalar_source(expect(instruction, 0, 2)[0]), machine.scalar_sink(M0_REGISTER)
    return lambda cohort: write(cohort, read(cohort))


ARRAY_BINDERS: dict[Effect, Binder] = {
    Effect.READ_INDEXED: _read_indexed,
    Effect.WRITE_INDEXED: _write_indexed,
    Effect.INDEX_ON: _set_index,
}
