"""Runs a cut on all inputs at once, and judges each path's results.

The simulator orders the instructions, and its binders give their meaning. Paths stay apart, except where they
meet in a loop or grow too many. Loops are unrolled, so a proof also shows that they end.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.backend.mir.opcodes import Effect
from wavecc.checker.cases import Subject
from wavecc.checker.prover.algebra import Algebra
from wavecc.checker.prover.contract import Contract
from wavecc.checker.prover.logic import FALSE, TRUE, any_of, collect_garbage, meet
from wavecc.checker.prover.machine import DiagramMachine, Moment
from wavecc.checker.prover.numbers import NotModelled, TooComplex, words_of
from wavecc.checker.prover.state import State, Unproved
from wavecc.checker.prover.words import VAGUE, Words, known
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.flow import phi_inputs
from wavecc.runners.simulator.isa import binding, moves
from wavecc.runners.simulator.isa.machine import Step
from wavecc.runners.simulator.program import Executable, Segment, fail
from wavecc.runners.simulator.state import EXEC

_MOST_PATHS = 4  # that pass a block apart
_NOT_SHOWN = "is not shown to take in each of its group's values exactly as the operation does"
_ONLY_FOR_ARRAYS = binding.FOR_ARRAYS.keys() - binding.FOR_ANY_MACHINE


def _bind(machine: DiagramMachine, instruction: mir.Instruction) -> Step | None:
    """What the prover lacks is refused only if a path reaches it."""
    try:
        if instruction.op.effect in _ONLY_FOR_ARRAYS:
            raise NotModelled
        if sites.read_mark(instruction):
            raise NotModelled("as the mark of another call site")
        return binding.bind(machine, instruction, binding.FOR_ANY_MACHINE)
    except NotModelled as refusal:
        return partial(fail, refusal)


class Interpreter:
    def __init__(self, module: mir.Module, subject: Subject, is_uniform: bool = False, lanes: int = -1) -> None:
        """The module's only function is a cut. With `is_uniform` all lanes hold one value. Only `lanes` are active."""
        (function,) = module.functions.values()
        self.contract = Contract(subject, Words(Algebra(subject, is_uniform)), lanes)
        self.machine = DiagramMachine(module, function, self.contract.words)
        self.program, self.flow = Executable(self.machine, bind=_bind), self.machine.flow
        self.most_passes = 2 * self.contract.allowed[: subject.wave].count(TRUE) + 2
        self._block_of = {i: number for number, instructions in self.flow.blocks.items() for i in instructions}
        self._live = self._find_live_slots()
        self._waiting: dict[tuple[float, Segment], list[State]] = {}

    def run(self) -> Iterator[None]:
        """Yields after each instruction. Raises Unproved, unless every result is right."""
        self._waiting = {(0, self.program.segments[0]): [self._entry()]}
        while self._waiting:
            _, segment = place = min(self._waiting, key=lambda place: place[0])
            states = self._waiting.pop(place)
            is_header = segment.starts_block and segment.block in self.flow.loops
            if is_header or (segment.starts_block and len(states) > _MOST_PATHS):
                with self._blaming(None, states[0]):
                    states = [self._join(states, segment.block, is_header)]
            for state in states:
                yield from self._run_segment(state, segment)

    def _entry(self) -> State:
        contract = self.contract
        state, lanes = State(contract), range(contract.wave)
        state.registers.update(zip(EXEC, map(known, words_of(contract.active)), strict=False))
        for first, words in ((0, map(contract.value, lanes)), (2, map(contract.mask, lanes))):
            state.registers.update((f"v{first + n}", vector) for n, vector in enumerate(zip(*words, strict=True)))
        for slot in ("v4", "v5"):  # the values of other calls
            state.registers[slot] = tuple(map(VAGUE.only, contract.active))
        return state

    def _join(self, states: list[State], block: int, is_header: bool) -> State:
        for state in states:
            state.keep(self._live[block])
        state, *others = states
        for other in others:
            state.absorb(other)
            state.forget()
        if not others:
            state.forget()
        if is_header:
            state.passes[block] = state.passes.get(block, 0) + 1
            if state.passes[block] > self.most_passes:
                reason = f"the loop at %bb.{block} is not shown to end within {self.most_passes} passes"
                raise Unproved(reason, state.where)
            state.begin_pass(partial(self._go, source=block, segment=self.program.heads[block]))
        return state

    def _go(self, state: State, source: int, segment: Segment) -> None:
        """What comes round a loop waits for the rest of its body."""
        if state.where == FALSE:
            return
        order, loop = float(segment.number), self.flow.loops.get(segment.block)
        if segment.starts_block and loop and source in loop:
            order = max(s.number for s in self.program.segments if s.block in loop) + 1 - 1 / (1 + len(loop))
        elif segment.starts_block:
            state.passes.pop(segment.block, None)
        if not any(source in body and segment.block in body for body in self.flow.loops.values()):
            state.end_pass()
        self._waiting.setdefault((order, segment), []).append(state)

    @contextmanager
    def _blaming(self, instruction: mir.Instruction | None, state: State) -> Iterator[None]:
        try:
            try:
                yield
            except NotModelled as refusal:
                what = " ".join([instruction.opcode if instruction else "this", *refusal.args])
                raise Unproved(f"the prover does not model {what}", state.where) from None
            except TooComplex:
                raise Unproved("the conditions grow too complex", state.where) from None
            except Fault as fault:
                instruction = fault.instruction or instruction
                raise Unproved(fault.message, state.where) from None
        except Unproved as failure:
            failure.instruction = instruction
            raise

    def _run_segment(self, state: State, segment: Segment) -> Iterator[None]:
        if not segment.is_bound:
            with self._blaming(None, state):
                self.program.bind(segment)
        for action in segment.actions:
            if action.step:
                with self._blaming(action.instruction, state):
                    action.step(Moment(state))
                collect_garbage()
                yield
        with self._blaming(last := segment.last, state):
            if last and last.op.effect is Effect.RETURN:
                self._judge(state)
                return
            if last and last.op.effect is not Effect.BRANCH:
                raise NotModelled
            if last and segment.branch:
                taken = segment.branch.taken(Moment(state))
                self._go(state.branch(taken), segment.block, self.program.heads[segment.branch.block])
                state = state.branch(~taken)
            if segment.following:
                self._go(state, segment.block, segment.following)
            elif state.where != FALSE:
                raise Unproved(f"the end of %bb.{segment.block} may be reached", state.where)

    def _judge(self, state: State) -> None:
        contract, words = self.contract, self.contract.words
        vectors = [state.vector(f"v{index}") for index in range(words.algebra.width // 32)]
        doubts = []
        for lane, result in enumerate(zip(*vectors, strict=True)):
            found = words.combinations([state.public(lane, word) for word in result], lambda case: case)
            right = any_of(case.where & contract.is_right(lane, case) for case in found)
            undefined = any_of(word.undefined for word in result)
            doubts.append((lane, contract.members[lane], undefined, ~right))
        if not meet(state.where, any_of(member & (undefined | wrong) for _, member, undefined, wrong in doubts)):
            return
        for lane, member, undefined, wrong in doubts:
            for where, what in ((undefined, "may be undefined"), (wrong, _NOT_SHOWN)):
                if meet(state.where, member & where):
                    raise Unproved(f"the result of lane {lane} {what}", state.where & member & where)

    def _find_live_slots(self) -> dict[int, set[str]]:
        """At the head of each block. A slot that is missed reads as undefined, which is sound."""

        def slots(registers: list[mir.Register]) -> set[str]:
            found: set[str] = set()
            for register in registers:
                with suppress(Fault):
                    found.update(self.machine.place(register).slots)
            return found

        changes_exec = any(slots(instruction.written) & set(EXEC) for instruction in self._block_of)
        live = {number: set(EXEC) for number in self.flow.order}
        while True:
            sizes = sum(map(len, live.values()))
            for number in reversed(self.flow.order):
                needed = set[str]().union(*(live[successor] for successor in self.flow.successors[number]))
                for phi in (phi for successor in self.flow.successors[number] for phi in self.flow.phis(successor)):
                    needed -= set() if changes_exec else set(moves.incoming_slots(slots(phi.results)))
                    needed |= slots([source for source, predecessor in phi_inputs(phi) if predecessor == number])
                for instruction in reversed(self.flow.blocks[number]):
                    written = [r for r in instruction.written if not (changes_exec and self._keeps_lanes(r))]
                    needed -= slots(written)
                    if instruction.op.effect is Effect.PHI:
                        needed.update(moves.incoming_slots(slots(instruction.results)))
                    else:
                        needed |= slots(instruction.read)
                    if instruction.op.effect is Effect.RETURN:
                        needed |= {"v0", "v1"}
                live[number] |= needed
            if sizes == sum(map(len, live.values())):
                return live

    def _keeps_lanes(self, register: mir.Register) -> bool:
        with suppress(Fault):
            return self.machine.is_vector(register) and self.machine.keeps_inactive_lanes(register)
        return False
