"""A function as the engine runs it: straight segments of steps, each decoded when a wave first reaches it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.objects import code as objects
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.flow import Flow, phi_inputs
from wavecc.runners.simulator.isa import control, moves
from wavecc.runners.simulator.isa.decoding import decode, is_issued
from wavecc.runners.simulator.operands import Operands
from wavecc.runners.simulator.state import Cohort, Step
from wavecc.runners.simulator.values import all_lanes

# These keep the real EXEC even where they feed a whole-wave computation.
_NEVER_WHOLE_WAVE = ("V_SET_INACTIVE", "INLINEASM", "SI_", "S_")
_ENDS_SEGMENT = control.BRANCHES | control.JUMPS | control.RETURNS | control.BARRIERS


class Action(NamedTuple):
    instruction: mir.Instruction  # the one to blame for a fault
    step: Step | None
    is_shown: bool = True  # to an observer. The copies that feed PHIs are not.
    fault: Fault | None = None  # if it could not be decoded. The step then raises this.


@dataclass(eq=False)
class Segment:
    """Instructions up to a branch, a barrier, a return or the end of their block."""

    number: int  # waves in a segment with a lower number run first
    block: int
    instructions: list[mir.Instruction]
    starts_block: bool
    feeds_phis: bool = False
    following: "Segment | None" = None
    is_decoded: bool = False
    actions: list[Action] = field(default_factory=list)
    last: mir.Instruction | None = None  # the branch, barrier or return
    branch: control.Branch | None = None
    jump: control.Jump | None = None  # in a code object, to an address in registers
    issued: int = 0


@contextmanager
def _decoding(instruction: mir.Instruction) -> Iterator[None]:
    try:
        try:
            yield
        except (IndexError, ValueError, TypeError, OverflowError, StopIteration):  # too few operands, or the wrong kind
            raise Fault(f"malformed instruction: these are not the operands of {instruction.opcode}") from None
    except Fault as fault:
        fault.instruction, fault.is_about_code = instruction, True
        raise


class Executable:
    def __init__(self, module: mir.Module, function: mir.Function, keeps_registers: bool) -> None:
        self.module = module
        self.function = function
        self.flow = Flow(function)
        self.operands = Operands(module, function, self.flow)
        self._keeps_registers = keeps_registers  # otherwise one is dropped after its last use
        self.segments: list[Segment] = []
        self.heads: dict[int, Segment] = {}
        self._add(self.flow.order)

    def segment_at(self, address: int) -> Segment:
        """Where a call or an indirect jump leads."""
        assert isinstance(self.module, objects.CodeObject)
        start = address - layout.window_address(layout.IMAGE_WINDOW)
        if start not in self.module.image.code or start % 4:
            raise Fault(f"a jump to {address:#x}, where there is no code")
        if start not in self.heads:
            self._add(self.flow.add(self.module.blocks_from(start), start))
        return self.heads[start]

    def _add(self, blocks: list[int]) -> None:
        tails = {block: self._cut(block) for block in blocks}
        for block, tail in tails.items():
            tail.following = self.heads.get(self.flow.following.get(block, -1))

    def _cut(self, block: int) -> Segment:
        """Makes the block's segments, and returns the last."""
        pieces: list[list[mir.Instruction]] = [[]]
        for instruction in self.flow.blocks[block]:
            if pieces[-1] and pieces[-1][-1].opcode in _ENDS_SEGMENT:
                pieces.append([])
            pieces[-1].append(instruction)
        segments = [Segment(len(self.segments) + index, block, piece, not index) for index, piece in enumerate(pieces)]
        for segment, following in pairwise(segments):
            segment.following = following
        branching = (s for s in segments if s.instructions and s.instructions[-1].opcode in control.BRANCHES)
        next(branching, segments[-1]).feeds_phis = True
        self.segments += segments
        self.heads[block] = segments[0]
        return segments[-1]

    def decode(self, segment: Segment) -> None:
        body = list(segment.instructions)
        segment.issued = sum(is_issued(instruction.opcode) for instruction in body)
        if body and body[-1].opcode in _ENDS_SEGMENT:
            segment.last = body.pop()
        self._refuse_calls(segment)
        closing: list[mir.Instruction] = []  # changes of EXEC that belong to the branch
        while body and body[-1].opcode.endswith("_term"):
            closing.insert(0, body.pop())

        segment.actions = [
            *(self._head(segment, body) if segment.starts_block else []),
            *self._body(body),
            *(self._feed_phis(segment.block) if segment.feeds_phis else []),
            *self._body(closing),
        ]
        if not self._keeps_registers:
            self._drop_dead_registers(segment)
        if segment.last and segment.last.opcode in control.JUMPS and self.operands.code_object:
            with _decoding(segment.last):
                segment.jump = control.decode_jump(self.operands, segment.last)
        elif segment.last and segment.last.opcode in control.BRANCHES:
            with _decoding(segment.last):
                segment.branch = control.decode_branch(self.operands, segment.last, segment.block)
        segment.is_decoded = True

    def _refuse_calls(self, segment: Segment) -> None:
        """First, so that the report is about the call and not about the code that prepares it."""
        for instruction in segment.instructions:
            if instruction.opcode.startswith(("SI_CALL", "SI_TCRETURN", "S_SWAPPC")) and not self.operands.code_object:
                with _decoding(instruction):
                    decode(self.operands, instruction)

    def _head(self, segment: Segment, body: list[mir.Instruction]) -> Iterator[Action]:
        """Takes from the body what LLVM will put at the head of the block: PHIs, then what turns lanes back on."""
        while body and body[0].opcode == "PHI":
            with _decoding(phi := body.pop(0)):
                step = moves.enter_phi(self.operands, phi, segment.block in self.flow.loops)
            yield Action(phi, self._in_mode(phi, step))
        defined = {register.name for instruction in body for register in instruction.written if register.is_virtual}
        for instruction in [i for i in body if i.opcode == "SI_END_CF"]:
            if not any(register.name in defined for register in instruction.read):
                body.remove(instruction)
                yield from self._body([instruction])
        for instruction in self.flow.blocks[segment.block]:
            if instruction.opcode == "SI_ELSE":
                with _decoding(instruction):
                    step = control.rejoin_for_else(self.operands, instruction)
                yield Action(instruction, step, is_shown=False)

    def _body(self, instructions: list[mir.Instruction]) -> Iterator[Action]:
        distance = None  # in bytes, from the end of the last S_GETPC_B64
        for instruction in instructions:
            self.operands.pc_distance = 0 if distance is None else distance + 4
            try:
                with _decoding(instruction):
                    step = decode(self.operands, instruction)
            except Fault as fault:
                # In its turn, since something before it may fail first.
                yield Action(instruction, partial(_fail, fault), fault=fault)
            else:
                yield Action(instruction, step and self._in_mode(instruction, step))
            if instruction.opcode == "S_GETPC_B64":
                distance = 0
            elif distance is not None:
                distance += 8 if any(isinstance(operand, mir.Symbol) for operand in instruction.operands) else 4

    def _in_mode(self, instruction: mir.Instruction, step: Step) -> Step:
        if not runs_whole_wave(self.flow, instruction):
            return step
        everyone = all_lanes(self.operands.wave)

        def with_all_lanes(cohort: Cohort) -> None:
            active, cohort.active = cohort.active, everyone
            step(cohort)
            cohort.active = active

        return with_all_lanes

    def _feed_phis(self, block: int) -> Iterator[Action]:
        for successor in dict.fromkeys(self.flow.successors[block]):
            phis = [instruction for instruction in self.flow.blocks[successor] if instruction.opcode == "PHI"]
            # A lane that leaves such a loop never reads its PHIs again.
            keeps_other_lanes = bool(phis) and not self.flow.is_structured_loop(successor)
            for phi in phis:
                with _decoding(phi):
                    sources = [source for source, predecessor in phi_inputs(phi) if predecessor == block]
                    if not sources:
                        raise Fault(f"malformed instruction: this PHI has no value for %bb.{block}")
                    step = moves.feed_phi(self.operands, phi, sources[0], keeps_other_lanes)
                yield Action(phi, step, is_shown=False)

    def _drop_dead_registers(self, segment: Segment) -> None:
        """Frees the registers that live only here. NumPy then reuses their memory while it is still in the cache."""
        if not segment.starts_block or not segment.feeds_phis:
            return
        later = self.flow.blocks[segment.block][len(segment.instructions) - bool(segment.last) :]
        seen = {register.name for instruction in later for register in instruction.read}
        actions = []
        for action in reversed(segment.actions):
            instruction, slots = action.instruction, list[str]()
            is_phi = instruction.opcode == "PHI"
            for register in instruction.read if not is_phi or not action.is_shown else []:
                if register.is_virtual and register.name not in seen:
                    seen.add(register.name)
                    if self.flow.is_local(register.name, segment.block):
                        slots += self.operands.known_slots(register.name)
            actions.append(action._replace(step=_then_drop(action.step, slots)) if slots and action.step else action)
        segment.actions = actions[::-1]


def runs_whole_wave(flow: Flow, instruction: mir.Instruction) -> bool:
    return instruction in flow.whole_wave and not instruction.opcode.startswith(_NEVER_WHOLE_WAVE)


def _fail(fault: Fault, cohort: Cohort) -> None:
    raise fault


def _then_drop(step: Step, slots: list[str]) -> Step:
    def step_and_drop(cohort: Cohort) -> None:
        step(cohort)
        for slot in slots:
            cohort.registers.pop(slot, None)

    return step_and_drop
