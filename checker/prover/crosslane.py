"""Instructions that move words between lanes, or that ignore EXEC."""

from collections.abc import Callable, Sequence

from wavecc.backend.mir import model as mir
from wavecc.checker.prover import numbers
from wavecc.checker.prover.logic import TRUE, Bit, Bits, any_of, as_number, constant, lowest, meet, numbers_of
from wavecc.checker.prover.numbers import NotModelled
from wavecc.checker.prover.registers import Registers
from wavecc.checker.prover.state import Vector
from wavecc.checker.prover.words import ZERO, Word
from wavecc.runners.simulator.isa.crosslane import swizzle_sources
from wavecc.runners.simulator.isa.dpp import Dpp
from wavecc.runners.simulator.isa.modifiers import SELECT_HIGH
from wavecc.runners.simulator.operands import integer

Options = list[tuple[Bit, int]]  # the lanes that may be meant, and where each is


def _readable(registers: Registers, vector: Vector, reads_inactive: bool = False) -> Vector:
    """As the other lanes see it."""
    public = tuple(map(registers.state.public, range(registers.wave), vector))
    if reads_inactive:
        return public
    return tuple(registers.words.blend(is_on, word, ZERO) for is_on, word in zip(registers.active, public, strict=True))


def move_by_dpp(registers: Registers, dpp: Dpp, vector: Vector) -> Vector:
    readable = _readable(registers, vector, dpp.fetch_inactive)
    return tuple(readable[lane] if ok else ZERO for lane, ok in zip(dpp.sources[0], dpp.in_range.flags[0], strict=True))


def enabled_by_dpp(registers: Registers, dpp: Dpp) -> Bits:
    if dpp.zero_fill:
        return constant(dpp.unmasked.mask.item(), registers.wave)
    able = constant(dpp.unmasked_in_range.mask.item(), registers.wave)
    if dpp.fetch_inactive:
        return able
    return tuple(is_able & registers.active[lane] for is_able, lane in zip(able, dpp.sources[0], strict=True))


def _lane_options(registers: Registers, operand: mir.Operand) -> Options:
    state, (word,) = registers.state, registers.scalars(operand)
    bits = state.decide(word, (registers.wave - 1).bit_length(), "the lane number")
    return [(where, lane) for where, lane in numbers_of(bits, TRUE) if meet(where, state.where)]


def _read(registers: Registers, instruction: mir.Instruction, options: Options) -> None:
    (vector,) = registers.vectors(instruction.explicit[0])
    registers.write_all(instruction.results[0], [registers.state.read_lane(vector, options)])


def _read_lane(registers: Registers, instruction: mir.Instruction) -> None:
    _read(registers, instruction, registers.state.take_turn(_lane_options(registers, instruction.explicit[1])))


def _read_first_lane(registers: Registers, instruction: mir.Instruction) -> None:
    state, active = registers.state, registers.active
    firsts = list(lowest(active))
    firsts[0] |= ~any_of(active)
    options = [(where, lane) for lane, where in enumerate(firsts) if meet(where, state.where)]
    _read(registers, instruction, options if active == state.contract.active else state.take_turn(options))


def _write_lane(registers: Registers, instruction: mir.Instruction) -> None:
    scalar, lane, old = instruction.explicit
    (word,), vector, options = (
        registers.scalars(scalar),
        list(registers.vectors(old)[0]),
        _lane_options(registers, lane),
    )
    for where, number in options:
        vector[number] = word if len(options) == 1 else registers.words.blend(where, word, vector[number])
    registers.write_all(instruction.results[0], [tuple(vector)])


def _set_inactive(registers: Registers, instruction: mir.Instruction) -> None:
    modifiers, operand, inactive_modifiers, inactive, _ = instruction.explicit
    if modifiers or inactive_modifiers:
        raise NotModelled("with this modifier")
    (vector,), (filler,) = registers.vectors(operand), registers.vectors(inactive)
    if instruction in registers.operands.flow.whole_wave:
        filled = tuple(map(registers.words.blend, registers.active, vector, filler))
        registers.write_all(instruction.results[0], [filled])
    else:
        registers.write(instruction.results[0], [vector])


def _backward_permute(registers: Registers, instruction: mir.Instruction) -> None:
    address, data, offset = instruction.explicit
    readable = registers.words.tabulate(_readable(registers, registers.stored_vectors(data)[0]))
    is_split, is_any_undefined = registers.operands.target.split_bpermute, any_of(word.undefined for word in readable)
    width = 5 if is_split else (registers.wave - 1).bit_length()

    def fetch(lane: int, word: Word) -> Word:
        options: Options = []
        for case in registers.state.public(lane, word).cases:
            if case.shape is None or not case.shape.arity:
                word_bits = case.shape.bits if case.shape else case.parts
                bits = numbers.add(word_bits[: 2 + width], constant(integer(offset), 2 + width))[2:]
                options += numbers_of(bits, case.where & ~word.undefined)
        sources = [(where, readable[number | lane & 32 if is_split else number]) for where, number in options]
        anywhere = ~any_of(where for where, _ in options), Word((), is_any_undefined | word.undefined)
        return registers.words.choose([*sources, anywhere])

    fetched = tuple(map(fetch, range(registers.wave), registers.stored_vectors(address)[0]))
    registers.write(instruction.results[0], [fetched])


def _route(vector: Vector, sources: Sequence[int]) -> Vector:
    return tuple(vector[lane] for lane in sources)


def _swizzle(registers: Registers, instruction: mir.Instruction) -> None:
    data, pattern, _ = instruction.explicit
    sources = swizzle_sources(integer(pattern), registers.wave)[0].tolist()
    registers.write(instruction.results[0], [_route(_readable(registers, registers.vectors(data)[0]), sources)])


def _permute_rows(registers: Registers, instruction: mir.Instruction) -> None:
    given = instruction.explicit
    reads_inactive, fills_zeros = (bool(integer(given[index]) & SELECT_HIGH) for index in (0, 2))
    selectors = [registers.state.decide(registers.scalars(given[index])[0], 32, "a selector") for index in (3, 5)]
    if (columns := as_number(selectors[0] + selectors[1])) is None:
        raise NotModelled("with selectors that are not constant")
    other = 16 if "X16" in instruction.opcode else 0
    sources = [(lane ^ other) & 48 | columns >> 4 * (lane & 15) & 15 for lane in range(registers.wave)]
    moved = _route(_readable(registers, registers.vectors(given[1])[0], reads_inactive), sources)
    if not (reads_inactive or fills_zeros):
        has_source = [registers.active[lane] for lane in sources]
        moved = tuple(map(registers.words.blend, has_source, moved, registers.vectors(given[-2])[0]))
    registers.write(instruction.results[0], [moved])


def _swap_halves(registers: Registers, instruction: mir.Instruction) -> None:
    if registers.wave == 32:
        raise NotModelled("in wave32")
    readable = _readable(registers, registers.vectors(instruction.explicit[0])[0], reads_inactive=True)
    registers.write(instruction.results[0], [readable[32:] + readable[:32]])


INSTRUCTIONS: dict[str, Callable[[Registers, mir.Instruction], None]] = {
    "V_READLANE_B32": _read_lane,
    "V_READFIRSTLANE_B32": _read_first_lane,
    "V_WRITELANE_B32": _write_lane,
    "V_SET_INACTIVE_B32": _set_inactive,
    "DS_BPERMUTE_B32": _backward_permute,
    "DS_SWIZZLE_B32": _swizzle,
    "V_PERMLANE16_B32_e64": _permute_rows,
    "V_PERMLANEX16_B32_e64": _permute_rows,
    "V_PERMLANE64_B32": _swap_halves,
}
