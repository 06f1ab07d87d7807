"""Branches, and the pseudos that stand for changes of EXEC before LLVM lowers them."""

from collections.abc import Callable
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Branch, Condition, Effect
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa.arrays import UNDEFINED_BRANCH, ArrayMachine
from wavecc.runners.simulator.isa.integers import SCALAR
from wavecc.runners.simulator.isa.machine import Binder, Datum, Machine, Step, Truth, Wave
from wavecc.runners.simulator.operands import EXEC_REGISTER, VCC_REGISTER, expect
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import Array

Test = Callable[[Wave], Truth]
Jump = Callable[[Cohort], Array]  # gives each wave's next address
_SKIPPED_LANES = ("skipped.0", "skipped.1")  # from the head of a block to its SI_ELSE, the lanes that ran the other arm


class Edge(NamedTuple):
    """Where a branch leads, and when."""

    taken: Test
    block: int


def _on_masks(machine: Machine, instruction: mir.Instruction, name: str) -> Callable[[list[Datum], Wave], Datum]:
    return machine.arithmetic(instruction, SCALAR[f"{name}_B{machine.wave}"])


def _exec_changer(machine: Machine, instruction: mir.Instruction, name: str) -> Callable[[Wave, Datum], Datum]:
    """Combines EXEC with a mask, and returns EXEC as it was."""
    read, write = machine.mask_source(EXEC_REGISTER), machine.mask_sink(EXEC_REGISTER)
    apply = _on_masks(machine, instruction, name)

    def change(wave: Wave, mask: Datum) -> Datum:
        before = read(wave)
        write(wave, apply([before, mask], wave))
        return before

    return change


def _if(machine: Machine, instruction: mir.Instruction) -> Step:
    read, read_exec = map(machine.mask_source, (expect(instruction, 1, 2)[0], EXEC_REGISTER))
    narrow, differ = _exec_changer(machine, instruction, "AND"), _on_masks(machine, instruction, "XOR")
    write = machine.mask_sink(instruction.results[0])
    return lambda wave: write(wave, differ([narrow(wave, read(wave)), read_exec(wave)], wave))


def rejoin_for_else(machine: Machine, instruction: mir.Instruction) -> Step:
    """The first half of SI_ELSE, which LLVM puts at the head of the block: both arms' lanes run what follows."""
    read, widen = machine.mask_source(expect(instruction, 1, 2)[0]), _exec_changer(machine, instruction, "OR")
    save = machine.writer(_SKIPPED_LANES[: machine.wave // 32])
    return lambda wave: save(wave, widen(wave, read(wave)))


def _else(machine: Machine, instruction: mir.Instruction) -> Step:
    expect(instruction, 1, 2)
    write, turn_off = machine.mask_sink(instruction.results[0]), _exec_changer(machine, instruction, "ANDN2")
    skipped = _SKIPPED_LANES[: machine.wave // 32]

    def step(wave: Wave) -> None:
        done = machine.load(wave, skipped)
        wave.registers.update(dict.fromkeys(skipped, machine.undefined))
        write(wave, done)
        turn_off(wave, done)

    return step


def _changing_exec(name: str, count: int) -> Callable[[Machine, mir.Instruction], Step]:
    def bind(machine: Machine, instruction: mir.Instruction) -> Step:
        read, change = machine.mask_source(expect(instruction, 0, count)[0]), _exec_changer(machine, instruction, name)
        return lambda wave: change(wave, read(wave))

    return bind


def _if_break(machine: Machine, instruction: mir.Instruction) -> Step:
    read_condition, read_left, read_exec = map(machine.mask_source, (*expect(instruction, 1, 2), EXEC_REGISTER))
    both, either = (_on_masks(machine, instruction, name) for name in ("AND", "OR"))
    write = machine.mask_sink(instruction.results[0])

    def step(wave: Wave) -> None:
        leaving = both([read_exec(wave), read_condition(wave)], wave)
        write(wave, either([leaving, read_left(wave)], wave))

    return step


_PSEUDOS = {Condition.IF: _if, Condition.ELSE: _else, Condition.LOOP: _changing_exec("ANDN2", 2)}


def _test(machine: Machine, instruction: mir.Instruction, condition: Condition) -> Test:
    """Whether what the branch tests is not zero."""
    if condition is Condition.ALWAYS:
        return lambda wave: machine.always
    if condition is Condition.UNDEFINED:
        return lambda wave: machine.is_nonzero(wave, machine.undefined_flag, is_flag=True)
    if condition is Condition.EXEC:
        return machine.is_any_active
    if condition not in _PSEUDOS:
        read = machine.read_scc if condition is Condition.SCC else machine.mask_source(VCC_REGISTER)
        return lambda wave: machine.is_nonzero(wave, read(wave), is_flag=condition is Condition.SCC)
    change_exec = _PSEUDOS[condition](machine, instruction)

    def test(wave: Wave) -> Truth:
        change_exec(wave)
        return machine.is_any_active(wave)

    return test


def bind_branch(machine: Machine, instruction: mir.Instruction, block: int) -> Edge:
    """In MIR, a jump is a branch that is too long for S_BRANCH."""
    op, target = instruction.op, instruction.explicit[-1:]
    if op.effect is Effect.JUMP and len(successors := machine.flow.successors[block]) == 1:
        target = [mir.BlockRef(successors[0])]
    if not target or not isinstance(target[0], mir.BlockRef) or target[0].number not in machine.flow.blocks:
        in_mir = "malformed instruction: it names no block of this function"
        raise Fault("a branch leaves the code" if instruction.text else in_mir)
    if not isinstance(op, Branch):
        return Edge(_test(machine, instruction, Condition.ALWAYS), target[0].number)
    test = _test(machine, instruction, op.condition)
    return Edge((lambda wave: ~test(wave)) if op.if_zero else test, target[0].number)


def bind_jump(machine: Machine, instruction: mir.Instruction) -> Jump:
    read = machine.scalar_source(expect(instruction, len(instruction.results), 1)[0], 64)
    link = _program_counter(machine, instruction) if instruction.results else None

    def jump(cohort: Cohort) -> Array:
        addresses = cohort.require_scalar(read(cohort), UNDEFINED_BRANCH)
        if link:
            link(cohort)
        return addresses

    return jump


def _program_counter(machine: Machine, instruction: mir.Instruction) -> Step:
    """MIR has no addresses. There the counter reads 0, and an offset from it is the symbol's address."""
    code = machine.code_object
    address = machine.addresses.image + code.address_after(instruction) if code else 0
    read, write = machine.source(address, 64), machine.scalar_sink(instruction.results[0], 64)
    return lambda cohort: write(cohort, read(cohort))


def _symbol_address(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    read, write = machine.source(expect(instruction, 1, 2)[0], 64), machine.scalar_sink(instruction.results[0], 64)
    return lambda cohort: write(cohort, read(cohort))


def _call(machine: Machine, instruction: mir.Instruction) -> Step:
    names = [operand.name for operand in instruction.operands if isinstance(operand, mir.Symbol)]
    callee = f"'{names[0]}'" if names else "through a pointer"
    raise Fault(f"the simulator cannot call {callee}: only inlined functions run")


BINDERS: dict[Effect, Binder] = {Effect.IF_BREAK: _if_break, Effect.END_IF: _changing_exec("OR", 1), Effect.CALL: _call}
ARRAY_BINDERS: dict[Effect, Binder] = {Effect.PROGRAM_COUNTER: _program_counter, Effect.SYMBOL_ADDRESS: _symbol_address}
