"""A function as the engine runs it: straight segments of steps, each bound when a wave first reaches it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Access, Branch, Condition, Effect, Unit
from wavecc.backend.objects import code as objects
from wavecc.runners.simulator import effort
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.flow import phi_inputs
from wavecc.runners.simulator.isa import binding, control, moves
from wavecc.runners.simulator.isa.machine import Binder, Machine, Step, Wave
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import all_lanes

_BRANCHES = (Effect.BRANCH, Effect.JUMP)
_ENDS_SEGMENT = (*_BRANCHES, Effect.CALL, Effect.RETURN, Effect.BARRIER, Effect.GRID_BARRIER)
_WRONG_OPERANDS = (IndexError, ValueError, TypeError, OverflowError, StopIteration)  # too few, or of the wrong kind


class Action(NamedTuple):
    instruction: mir.Instruction  # the one to blame for a fault
    step: Step | None
    is_shown: bool = True  # to an observer. The copies that feed PHIs are not.
    fault: Fault | None = None  # if it could not be bound. The step then raises this.


@dataclass(eq=False)
class Segment:
    """Instructions up to a branch, a barrier, a return or the end of their block."""

    number: int  # waves in a segment with a lower number run first
    block: int
    instructions: list[mir.Instruction]
    starts_block: bool
    feeds_phis: bool = False
    following: "Segment | None" = None
    is_bound: bool = False
    actions: list[Action] = field(default_factory=list)
    lean_actions: list[Action] | None = None  # see `Executable.lean`
    last: mir.Instruction | None = None  # the branch, barrier or return
    branch: control.Edge | None = None
    jump: control.Jump | None = None  # in a code object, to an address in registers
    issued: int = 0
    accesses: int = 0

    @property
    def weight(self) -> int:
        return self.issued + effort.ACCESS * self.accesses


class _Blame(NamedTuple):
    """A context in which any fault is this instruction's."""

    instruction: mir.Instruction

    def __enter__(self) -> None: ...

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, _WRONG_OPERANDS):
            error = Fault(f"malformed instruction: these are not the operands of {self.instruction.opcode}")
        if isinstance(error, Fault):
            error.instruction, error.is_about_code = self.instruction, True
            raise error from None


class Executable:
    def __init__(self, machine: Machine, bind: Binder = binding.bind) -> None:
        self.machine, self._bind = machine, bind
        self.module, self.function, self.flow = machine.module, machine.function, machine.flow
        self.segments: list[Segment] = []
        self.heads: dict[int, Segment] = {}
        self.heat: dict[bool, Any] = {}  # the `native.heat.Heat` of its runs with the sanitizer's steps, and without
        self._add(self.flow.order)

    def segment_at(self, address: int) -> Segment:
        """Where a call or an indirect jump leads."""
        assert isinstance(self.module, objects.CodeObject)
        start = address - self.machine.addresses.image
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
            if pieces[-1] and pieces[-1][-1].op.effect in _ENDS_SEGMENT:
                pieces.append([])
            pieces[-1].append(instruction)
        segments = [Segment(len(self.segments) + index, block, piece, not index) for index, piece in enumerate(pieces)]
        for segment, following in pairwise(segments):
            segment.following = following
        branching = (s for s in segments if s.instructions and s.instructions[-1].op.effect in _BRANCHES)
        next(branching, segments[-1]).feeds_phis = True
        self.segments += segments
        self.heads[block] = segments[0]
        return segments[-1]

    def bind(self, segment: Segment) -> None:
        body = list(segment.instructions)
        segment.issued = sum(instruction.op.is_issued for instruction in body)
        segment.accesses = sum(isinstance(each.op, Access) for each in body)
        if body and body[-1].op.effect in _ENDS_SEGMENT:
            segment.last = body.pop()
        last, code_object = segment.last, self.machine.code_object
        if last and last.op.effect is Effect.CALL and not code_object:
            with _Blame(last):  # which refuses it first, so that the report is not about the code that prepares it
                self._bind(self.machine, last)
        closing: list[mir.Instruction] = []  # changes of EXEC that belong to the branch
        while body and body[-1].op.belongs_to_branch:
            closing.insert(0, body.pop())

        segment.actions = [
            *(self._head(segment, body) if segment.starts_block else []),
            *self._body(body),
            *(self._feed_phis(segment.block) if segment.feeds_phis else []),
            *self._body(closing),
        ]
        if last:
            with _Blame(last):
                if code_object and last.op.effect in (Effect.JUMP, Effect.CALL):
                    segment.jump = control.bind_jump(self.machine, last)
                elif last.op.effect in _BRANCHES:
                    segment.branch = control.bind_branch(self.machine, last, segment.block)
        segment.is_bound = True

    def _head(self, segment: Segment, body: list[mir.Instruction]) -> Iterator[Action]:
        """Takes from the body what LLVM will put at the head of the block: PHIs, then what turns lanes back on."""
        if self.machine.code_object:
            return
        while body and body[0].op.effect is Effect.PHI:
            with _Blame(phi := body.pop(0)):
                step = moves.enter_phi(self.machine, phi, segment.block in self.flow.loops)
            yield Action(phi, self._in_mode(phi, step))
        defined = {register.name for instruction in body for register in instruction.written if register.is_virtual}
        for instruction in [i for i in body if i.op.effect is Effect.END_IF]:
            if not any(register.name in defined for register in instruction.read):
                body.remove(instruction)
                yield from self._body([instruction])
        for instruction in self.flow.blocks[segment.block]:
            if isinstance(op := instruction.op, Branch) and op.condition is Condition.ELSE:
                with _Blame(instruction):
                    step = control.rejoin_for_else(self.machine, instruction)
                yield Action(instruction, step, is_shown=False)

    def _body(self, instructions: list[mir.Instruction]) -> Iterator[Action]:
        distance = None  # in bytes, from the end of the last S_GETPC_B64
        for instruction in instructions:
            self.machine.pc_distance = 0 if distance is None else distance + 4
            try:
                with _Blame(instruction):
                    step = self._bind(self.machine, instruction)
            except Fault as fault:
                # In its turn, since something before it may fail first.
                yield Action(instruction, partial(fail, fault), fault=fault)
            else:
                yield Action(instruction, step and self._in_mode(instruction, step))
            if instruction.op.effect is Effect.PROGRAM_COUNTER:
                distance = 0
            elif distance is not None:
                distance += 8 if any(isinstance(operand, mir.Symbol) for operand in instruction.operands) else 4

    def _in_mode(self, instruction: mir.Instruction, step: Step) -> Step:
        op = instruction.op
        # Some keep the real EXEC even where they feed a whole-wave computation.
        keeps_exec = op.unit in (Unit.SCALAR, Unit.CONTROL) or op.effect in (Effect.SET_INACTIVE, Effect.ASSEMBLY)
        if keeps_exec or instruction not in self.flow.whole_wave:
            return step
        everyone = self.machine.lane_set(all_lanes(self.machine.wave))

        def with_all_lanes(wave: Wave) -> None:
            active, wave.active = wave.active, everyone
            step(wave)
            wave.active = active

        return with_all_lanes

    def _feed_phis(self, block: int) -> Iterator[Action]:
        for successor in dict.fromkeys(self.flow.successors[block]):
            phis = self.flow.phis(successor)
            # A lane that leaves such a loop never reads its PHIs again.
            keeps_other_lanes = bool(phis) and not self.flow.is_structured_loop(successor)
            for phi in phis:
                with _Blame(phi):
                    sources = [source for source, predecessor in phi_inputs(phi) if predecessor == block]
                    if not sources:
                        raise Fault(f"malformed instruction: this PHI has no value for %bb.{block}")
                    step = moves.feed_phi(self.machine, phi, sources[0], keeps_other_lanes)
                yield Action(phi, step, is_shown=False)

    def lean(self, segment: Segment) -> list[Action]:
        """Its actions, which also free the registers that live only here, so that NumPy reuses cached memory."""
        if segment.lean_actions is None:
            segment.lean_actions = self._dropping_dead_registers(segment)
        return segment.lean_actions

    def _dropping_dead_registers(self, segment: Segment) -> list[Action]:
        if self.machine.code_object or not segment.starts_block or not segment.feeds_phis:
            return segment.actions
        later = self.flow.blocks[segment.block][len(segment.instructions) - bool(segment.last) :]
        seen = {register.name for instruction in later for register in instruction.read}
        actions = []
        for action in reversed(segment.actions):
            instruction, slots = action.instruction, list[str]()
            is_phi = instruction.op.effect is Effect.PHI
            for register in instruction.read if not is_phi or not action.is_shown else []:
                if register.is_virtual and register.name not in seen:
                    seen.add(register.name)
                    if self.flow.is_local(register.name, segment.block):
                        slots += self.machine.known_slots(register.name)
            actions.append(action._replace(step=_then_drop(action.step, slots)) if slots and action.step else action)
        return actions[::-1]


def fail(error: Exception, wave: Wave) -> None:
    raise error


def _then_drop(step: Step, slots: list[str]) -> Step:
    def step_and_drop(cohort: Cohort) -> None:
        step(cohort)
        for slot in slots:
            cohort.registers.pop(slot, None)

    return step_and_drop
