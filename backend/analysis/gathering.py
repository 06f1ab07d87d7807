"""Moves independent calls of one block next to each other, so that one expansion can serve them all."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types

MAX_TOGETHER = 16  # each call keeps two values live through the expansion
WINDOW = 300  # how many instructions to look ahead

_TOUCH_MEMORY = ("load", "store", "atomicrmw", "cmpxchg", "fence", "call")
Run = list[ir.Instruction]  # instructions that stay together


class _Access(NamedTuple):
    writes: bool
    root: ir.Value | None = None  # the object, where the access is a plain load or store
    base: ir.Value | None = None  # the address is this plus a constant
    bytes: range = range(0)


class Gatherer:
    def __init__(
        self, module: ir.Module, function: ir.Function, definitions: Mapping[str, ir.Instruction], most_words: int
    ) -> None:
        """`most_words` limits the 32-bit words in the values of one run."""
        self._module = module
        self._most_words = most_words
        self._definitions = definitions
        self._parameters: dict[ir.Value | None, ir.Parameter] = {p.value: p for p in function.parameters}

    def gather(self, block: ir.Block, keys: Mapping[ir.Instruction, Hashable]) -> list[Run]:
        """Reorders the block, and returns its calls in runs. Calls may share a run if their keys are equal."""
        stack = [[instruction] for instruction in reversed(block.instructions)]
        gathered: set[ir.Instruction] = set()
        ordered: list[Run] = []
        while stack:
            run = stack.pop()
            if run[0] in keys and run[0] not in gathered:
                ahead = stack[: -WINDOW - 1 : -1]
                consumed, reordered = self._extend(run, ahead, keys, gathered)
                del stack[len(stack) - consumed :]
                stack += reversed(reordered)
                gathered.update(run)
            else:
                ordered.append(run)
        block.instructions = [instruction for run in ordered for instruction in run]
        return [run for run in ordered if run[0] in keys]

    def _extend(
        self, calls: Run, ahead: list[Run], keys: Mapping[ir.Instruction, Hashable], gathered: set[ir.Instruction]
    ) -> tuple[int, list[Run]]:
        """Adds later calls to `calls`. What stands between goes before them, or after if it depends on one."""
        key = keys[calls[0]]
        partners = [n for n, run in enumerate(ahead) if keys.get(run[0]) == key and run[0] not in gathered]
        before: list[Run] = []
        after: list[Run] = []
        late_values, late_accesses = {calls[0].result}, list[_Access]()
        outcome = 0, [calls]
        for index, run in enumerate(ahead[: partners[-1] + 1] if partners else []):
            accesses = [access for instruction in run if (access := self._access(instruction))]
            is_late = any(isinstance(op, ir.Local) and op.name in late_values for i in run for op in i.operands)
            if is_late or any(self._conflict(a, b) for a in accesses for b in late_accesses):
                after.append(run)
                late_values.update(instruction.result for instruction in run)
                late_accesses += accesses
            elif index in partners and self._fit(calls + run):
                calls += run
                late_values.add(run[0].result)
                outcome = index + 1, [*before, calls, *after]
            else:
                before.append(run)
        return outcome

    def _fit(self, calls: Run) -> bool:
        words = sum(-(-types.size_of(call.type) // 4) for call in calls)
        return len(calls) <= MAX_TOGETHER and words <= self._most_words

    def _access(self, instruction: ir.Instruction) -> _Access | None:
        if instruction.opcode not in _TOUCH_MEMORY:
            return None
        callee = self._module.functions.get(instruction.callee_name)
        if callee and "memory(none)" in self._module.attributes(callee):
            return None
        if instruction.opcode not in ("load", "store") or instruction.words:
            return _Access(writes=True)
        is_store = instruction.opcode == "store"
        size = types.size_of(instruction.operands[0].type if is_store else instruction.type)
        root = base = instruction.operands[-1]
        offset = 0
        while isinstance(root, ir.Local) and (step := self._definitions.get(root.name)):
            if step.opcode not in ("getelementptr", "addrspacecast"):
                break
            match step.element, step.operands:  # LLVM writes a constant offset in bytes
                case types.Int(8), [pointer, ir.Constant(types.Int(bits), distance)] if base == root:
                    base, offset = pointer, offset + distance - (distance >> bits - 1 << bits)
            root = step.operands[0]
        return _Access(is_store, root, base, range(offset, offset + size))

    def _conflict(self, a: _Access, b: _Access) -> bool:
        if not (a.writes or b.writes):
            return False
        if a.root is None or b.root is None:
            return True
        # Lanes of one wave see each other's accesses in order, but only a fence or a barrier promises that.
        if a.base == b.base:
            return a.bytes.start < b.bytes.stop and b.bytes.start < a.bytes.stop
        roots = (a.root, b.root)
        spaces = {root.type.space for root in roots if isinstance(root.type, types.Pointer)}
        if len(spaces) == 2 and types.FLAT not in spaces and spaces != {types.GLOBAL, types.CONSTANT}:
            return False
        if a.root == b.root or not all(root in self._parameters or isinstance(root, ir.Global) for root in roots):
            return True
        parameters = [self._parameters[root] for root in roots if root in self._parameters]
        return bool(parameters) and not any("noalias" in parameter.attributes for parameter in parameters)
