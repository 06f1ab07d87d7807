"""Translates the body of one IR function, in the order that `structure` gives."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import groupby

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.spirv import atomics, intrinsics, memory, model, structure, subgroup, values
from wavecc.backend.spirv.allocations import PACKETS, TRANSFERS, Allocation, Allocations, Place, leaf_accesses
from wavecc.backend.spirv.barriers import BARRIER, partial_barriers
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.backend.spirv.grammar import WORKGROUP
from wavecc.backend.spirv.integers import integers, resize
from wavecc.backend.spirv.model import BOOL, U32, U64, Instruction, Refusal, Value, u32
from wavecc.backend.spirv.narrowing import narrow_values
from wavecc.backend.spirv.operations import OPERATIONS, Leaves, element_of, index_of
from wavecc.backend.spirv.structure import END
from wavecc.backend.spirv.values import Address, Leaf

TRAPS = ("llvm.trap", "llvm.debugtrap", "llvm.ubsantrap")
_SPACE_TESTS = {"llvm.amdgcn.is.shared": Place.SHARED, "llvm.amdgcn.is.private": Place.PRIVATE}
_ALL_LANES = ir.Constant(types.Int(32), 0xFFFFFFFF)


class Translator:
    def __init__(
        self,
        b: SpirvBuilder,
        function: ir.Function,
        allocations: Allocations,
        parameters: list[Leaves],
        keep_reductions: bool,
        trap: Callable[[], None],
        shared_word: Callable[[], Allocation],
    ) -> None:
        self._b = b
        self._function = function
        self._allocations = allocations
        self._keep_reductions = keep_reductions
        self._trap = trap
        self._shared_word = shared_word
        self._values = {p.value.name: leaves for p, leaves in zip(function.parameters, parameters, strict=True)}
        self._numbers = {block.name: number for number, block in enumerate(function.blocks)}
        self._next = b.variable(U32, "next")
        self._result = [b.variable(type) for type in values.part_types(b, function.result)]
        self._phis: dict[str, list[Instruction]] = {}
        self._narrow = narrow_values(function)
        self._incoming: dict[str, list[tuple[ir.Instruction, ir.Value]]] = {name: [] for name in self._numbers}
        for phi in (instruction for instruction in function.instructions() if instruction.opcode == "phi"):
            for label, value in dict(zip(phi.labels, phi.operands, strict=True)).items():
                self._incoming[label].append((phi, value))
        self._noted: set[int] = set()
        self._partial_barriers: set[int] = set()

    def translate(self) -> list[Value]:
        """Returns the parts of the function's result."""
        blocks = self._function.blocks
        graph = {n: [self._numbers[name] for name in block.successors] or [END] for n, block in enumerate(blocks)}
        graph |= {n: [] for n, block in enumerate(blocks) if block.instructions[0].opcode == "unreachable"}
        two_way = {
            n for n, block in enumerate(blocks) if block.instructions[-1].opcode == "br" and len(set(graph[n])) > 1
        }
        found = structure.structure(graph, two_way)
        self._noted, self._partial_barriers = found.noted, partial_barriers(self._function, graph)
        self._together(found.steps, model.TRUE)
        last = blocks[0].instructions[-1]
        if last.opcode == "ret" and last.operands:
            return values.parts(self._b, self.value(last.operands[0]))
        return list(map(self._b.get, self._result))

    # Control flow

    def _steps(self, steps: list[structure.Step]) -> None:
        b = self._b
        for step in steps:
            match step:
                case structure.Run(block):
                    self._run(self._function.blocks[block].instructions[:-1])
                    self._leave(block)
                case structure.Guard(targets, body):
                    with b.when(self._goes_to(targets)):
                        self._steps(body)
                case structure.Loop(headers, body):
                    b.repeat(partial(self._pass, headers, body))
                case structure.Branch(block, then, otherwise):
                    condition = self._condition(block)
                    if not then:
                        condition, then, otherwise = b.op("LogicalNot", BOOL, condition), otherwise, then
                    b.branch(
                        condition, partial(self._steps, then), partial(self._steps, otherwise) if otherwise else None
                    )

    def _pass(self, headers: list[int], body: list[structure.Step]) -> Value:
        self._steps(body)
        return self._goes_to(headers)

    def _goes_to(self, targets: list[int]) -> Value:
        b, next = self._b, self._b.get(self._next)
        tests = (b.test("IEqual", next, target) for target in targets)
        return reduce(lambda one, other: b.op("LogicalOr", BOOL, one, other), tests)

    def _condition(self, block: int) -> Value:
        return self.value(self._function.blocks[block].instructions[-1].operands[0])[0]

    def _run(self, instructions: Iterable[ir.Instruction]) -> None:
        for instruction in instructions:
            self._b.origin = instruction.debug or self._b.origin
            self._values[instruction.result] = self._instruction(instruction)

    def _leave(self, number: int) -> None:
        b, block = self._b, self._function.blocks[number]
        terminator = block.instructions[-1]
        b.origin = terminator.debug or b.origin
        # A phi's variable is read only on entering its block, so it may be set whichever way the lane goes.
        for phi, value in self._incoming[block.name]:
            if not isinstance(value, ir.Undefined):
                self._assign(self._phi(phi), value)
        if terminator.opcode not in ("br", "switch", "ret", "unreachable"):
            raise Refusal(f"SPIR-V has no '{terminator.opcode}'")
        if terminator.opcode == "ret" and terminator.operands:
            self._assign(self._result, terminator.operands[0])
        if number in self._noted:
            b.set(self._next, self._target(terminator))

    def _target(self, terminator: ir.Instruction) -> Value:
        b, operands = self._b, terminator.operands
        targets: list[Value] = [u32(self._numbers[name]) for name in terminator.labels] or [u32(END)]
        if len(targets) == 1:
            return targets[0]
        (selector,) = self.value(operands[0])
        if terminator.opcode == "br":
            return b.select(selector, *targets)
        target, n = targets[0], integers(b, element_of(operands[0].type).bits)
        for case, other in zip(operands[1:], targets[1:], strict=True):
            target = b.select(n.compare("eq", selector, self.value(case)[0]), other, target)
        return target

    def _phi(self, phi: ir.Instruction) -> list[Instruction]:
        if phi.result not in self._phis:
            parts = [U32] if phi.result in self._narrow else values.part_types(self._b, phi.type)
            self._phis[phi.result] = list(map(self._b.variable, parts))
        return self._phis[phi.result]

    def _assign(self, variables: list[Instruction], value: ir.Value) -> None:
        for variable, part in zip(variables, values.parts(self._b, self.value(value)), strict=True):
            self._b.set(variable, resize(self._b, part, model.pointee(variable)))

    # Barriers that not all threads reach

    def _together(self, steps: list[structure.Step], is_live: Value) -> None:
        """The whole workgroup walks through the steps and waits at their barriers. Only live threads do the rest."""
        for waits, run in groupby(steps, self._waits):
            if waits:
                for step in run:
                    self._step_together(step, is_live)
            else:
                self._only(is_live, partial(self._steps, list(run)))

    def _waits(self, step: structure.Step) -> bool:
        match step:
            case structure.Run(block):
                return block in self._partial_barriers
            case structure.Branch(_, then, otherwise):
                return any(map(self._waits, then + otherwise))
        return any(map(self._waits, step.body))

    def _only(self, is_live: Value, work: Callable[[], None]) -> None:
        work() if is_live == model.TRUE else self._b.branch(is_live, work, None)

    def _step_together(self, step: structure.Step, is_live: Value) -> None:
        b = self._b
        match step:
            case structure.Run(block):
                instructions = self._function.blocks[block].instructions[:-1]
                for waits, run in groupby(instructions, lambda instruction: instruction.callee_name == BARRIER):
                    self._only(model.TRUE if waits else is_live, partial(self._run, list(run)))
                self._only(is_live, partial(self._leave, block))
            case structure.Guard(targets, body):
                self._together(body, b.select(is_live, self._goes_to(targets), model.FALSE))
            case structure.Branch(block, then, otherwise):
                condition = self._condition(block)
                self._together(then, b.select(is_live, condition, model.FALSE))
                self._together(otherwise, b.select(is_live, b.op("LogicalNot", BOOL, condition), model.FALSE))
            case structure.Loop(headers, body):
                self._loop_together(headers, body, is_live)

    def _loop_together(self, headers: list[int], body: list[structure.Step], is_live: Value) -> None:
        """A thread that wants another pass writes its number to a shared word, and all go round again if one did."""
        b = self._b
        wanted = atomics.Atomic(b, self._shared_word(), Address(u32(0)), types.Int(32))
        stays, passes = b.variable(BOOL), b.variable(U32)
        b.set(stays, is_live)
        b.set(passes, u32(0))
        wanted.modify("xchg", u32(0))

        def one_pass() -> Value:
            was_live, number = b.get(stays), b.binary("IAdd", b.get(passes), 1)
            self._together(body, was_live)  # its barrier keeps this pass's writes from the last pass's reads
            b.set(stays, b.select(was_live, self._goes_to(headers), model.FALSE))
            b.set(passes, number)
            with b.when(b.get(stays)):
                wanted.modify("xchg", number)
            atomics.barrier(b, WORKGROUP)
            return b.test("IEqual", wanted.load(), number)

        b.repeat(one_pass)

    # Values

    def value(self, value: ir.Value) -> Leaves:
        match value:
            case ir.Local():
                return self._values[value.name]
            case ir.Global():
                return self._start_of(f"@{value.name}")
            case ir.Expression():
                return self._instruction(value.instruction)
            case ir.Aggregate(_, bytes(data)):
                return list(map(u32, data))
            case ir.Aggregate(_, tuple(elements)):
                return [leaf for element in elements for leaf in self.value(element)]
        bits = value.bits if isinstance(value, ir.Constant) else 0
        return [values.constant_leaf(self._b, type, bits) for _, type in values.leaf_types(value.type)]

    def _start_of(self, name: str) -> Leaves:
        return [Address(u32(self._allocations.named[name].number))]

    def _instruction(self, instruction: ir.Instruction) -> Leaves:
        b, opcode = self._b, instruction.opcode
        if opcode == "phi":
            parts = list(map(b.get, self._phi(instruction)))
            is_narrow = instruction.result in self._narrow
            return [resize(b, parts[0], U64)] if is_narrow else values.from_parts(instruction.type, parts)
        operands = list(map(self.value, instruction.operands))
        if opcode in OPERATIONS:
            return OPERATIONS[opcode](b, instruction, *operands)
        match opcode:
            case "alloca":
                return self._start_of(instruction.result)
            case "call":
                return self._call(instruction, operands)
            case "load" | "store" if "atomic" not in instruction.words:
                return self._access(instruction, operands)
            case "load" | "store" | "atomicrmw" | "cmpxchg":
                with atomics.ordered(b, instruction):
                    return self._atomic(instruction, [leaves[0] for leaves in operands])
            case "fence":
                atomics.fence(b, instruction.scope)
            case _ if not instruction.described:  # as a debug record has
                raise Refusal(f"SPIR-V has no '{opcode}'")
        return []

    def _call(self, call: ir.Instruction, arguments: list[Leaves]) -> Leaves:
        b, name = self._b, call.callee_name
        if name in PACKETS:
            return self._start_of(f"@{name}")
        if name in _SPACE_TESTS:
            result: Value = model.FALSE
            for allocation in self._allocations.targets(call.operands[0]):
                if allocation.place == _SPACE_TESTS[name]:
                    result = b.select(
                        b.test("IEqual", arguments[0][0].allocation, allocation.number), model.TRUE, result
                    )
            return [result]
        if name == "llvm.amdgcn.mbcnt.hi" and self._is_lane_number(call):
            return [subgroup.lane(b)]
        if name.startswith(TRANSFERS):
            self._transfer(call, arguments)
        elif name in TRAPS:
            self._trap()
        else:
            return intrinsics.call(b, call, arguments, self._keep_reductions)
        return []

    def _is_lane_number(self, high: ir.Instruction) -> bool:
        mask, start = high.operands
        low = self._allocations.definitions.get(start.name) if isinstance(start, ir.Local) else None
        is_count = low is not None and low.callee_name == "llvm.amdgcn.mbcnt.lo"
        return (
            low is not None
            and is_count
            and [mask, *low.operands] == [_ALL_LANES, _ALL_LANES, ir.Constant(mask.type, 0)]
        )

    # Memory

    def _access(self, instruction: ir.Instruction, operands: list[Leaves]) -> Leaves:
        is_load = instruction.opcode == "load"
        targets, (address,) = self._allocations.targets(instruction.operands[-1]), operands[-1]
        place = memory.Pointer(self._b, targets, "volatile" in instruction.words)
        accesses = leaf_accesses(instruction.type if is_load else instruction.operands[0].type, instruction.alignment)
        if is_load:
            return [place.load(address.plus(offset), type, alignment) for offset, type, alignment in accesses]
        for (offset, type, alignment), leaf in zip(accesses, operands[0], strict=True):
            place.store(address.plus(offset), type, alignment, leaf)
        return []

    def _atomic(self, instruction: ir.Instruction, operands: Leaves) -> Leaves:
        b, opcode = self._b, instruction.opcode
        pointer = int(opcode == "store")
        type = element_of(instruction.type if opcode == "load" else instruction.operands[1 - pointer].type)

        def use(allocation: Allocation) -> list[Value]:
            atomic = atomics.Atomic(b, allocation, operands[pointer], type)
            if opcode == "cmpxchg":
                old = atomic.compare_exchange(*operands[1:])
                return values.parts(b, [old, b.test("IEqual", atomic.bits(old), atomic.bits(operands[1]))])
            name = "xchg" if opcode == "store" else instruction.words[instruction.words[0] == "volatile"]
            parts = values.parts(b, [atomic.load() if opcode == "load" else atomic.modify(name, operands[1 - pointer])])
            return [] if opcode == "store" else parts

        place = memory.Pointer(b, self._allocations.targets(instruction.operands[pointer]))
        return place.each(operands[pointer], use, instruction.type)

    def _transfer(self, call: ir.Instruction, arguments: list[Leaves]) -> None:
        b, ((to,), (source,), length, _) = self._b, arguments
        unit = self._allocations.transfer_unit(call)
        type = types.Int(8 * unit)
        destination, origin = (memory.Pointer(b, self._allocations.targets(pointer)) for pointer in call.operands[:2])
        backwards: Value = model.FALSE
        if "memmove" in call.callee_name:
            backwards = b.test("UGreaterThan", to.offset(b), source.offset(b))

        def piece(index: Value) -> Leaf:
            if "memset" in call.callee_name:
                return b.binary("IMul", source, int.from_bytes(b"\1" * unit))
            return origin.load(source.plus(index, unit), type, unit)

        count = b.binary("ShiftRightLogical", index_of(b, call.operands[2].type, length), unit.bit_length() - 1)
        memory.for_each_piece(b, count, backwards, lambda i: destination.store(to.plus(i, unit), type, unit, piece(i)))
