"""Finds the whole-wave regions of MIR in SSA form, where only the data flow shows them."""

from collections import defaultdict
from collections.abc import Iterable

from wavecc.backend.mir.model import Instruction, Register
from wavecc.backend.mir.opcodes import Effect

_Place = tuple[list[Instruction], Instruction]  # an instruction, with those of its block


def whole_wave_instructions(blocks: Iterable[list[Instruction]]) -> set[Instruction]:
    """The instructions that LLVM is to run with all lanes on: what feeds STRICT_WWM, back to V_SET_INACTIVE."""
    places = [(block, instruction) for block in blocks for instruction in block]
    pending = [place for place in places if place[1].op.effect is Effect.LEAVE_REGION]
    definitions: dict[str, list[_Place]] = defaultdict(list)
    for place in places if pending else ():
        for register in place[1].written:
            definitions[register.name].append(place)
    marked: set[Instruction] = set()
    while pending:
        block, user = pending.pop()
        for operand in [user.named.get("filler")] if user.op.effect is Effect.SET_INACTIVE else user.read:
            if not isinstance(operand, Register) or operand.name.startswith(("$exec", "$mode")):
                continue
            writers = definitions[operand.name]
            if not operand.is_virtual:
                earlier = set(block[: block.index(user)])
                writers = [place for place in writers if place[1] in earlier][-1:]
            pending += [place for place in writers if place[1] not in marked]
            marked.update(writer for _, writer in writers)
    return marked
