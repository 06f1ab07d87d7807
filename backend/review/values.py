"""Follows an integer back through its function, and into those that it calls, to tell what it may hold."""

import re
from collections.abc import Callable
from functools import cache

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.common.operations import MATCH_PREFIX

_MOST_VISITS = 500
_MASK_INTRINSICS = ("llvm.amdgcn.ballot.i64", "llvm.amdgcn.icmp.i64", "llvm.amdgcn.fcmp.i64", MATCH_PREFIX)
# The libraries' functions whose masks come from memory or from a lane's number: HIP's, and a group's `mask()`.
_MASK_FUNCTIONS = re.compile(r"__lanemask_(lt|le|gt|ge|eq)|^_ZNK?6wavecc.*4maskEv$")
_COUNTS = ("llvm.ctpop.", "llvm.ctlz.", "llvm.cttz.", "llvm.abs.", "llvm.amdgcn.mbcnt.")
_PASSES_ON = re.compile(r"__wavecc_(mask|value|compared)")  # wave_reduce.h's overloads, which only pick a type

# From an instruction to whether it has the property, or else to the operands of which one must have it.
Rule = Callable[[ir.Instruction], bool | list[ir.Value]]


class Values:
    def __init__(self, module: ir.Module) -> None:
        self._module = module
        self.definitions = cache(lambda function: {i.result: i for i in function.instructions() if i.result})

    def definition(self, function: ir.Function, value: ir.Value) -> ir.Instruction | None:
        return self.definitions(function).get(value.name) if isinstance(value, ir.Local) else None

    def unwrapped(self, function: ir.Function, value: ir.Value) -> ir.Value:
        """The value as the user passed it to a macro of wave_reduce.h."""
        while (call := self.definition(function, value)) and _PASSES_ON.search(call.callee_name):
            value = call.operands[0]
        return value

    def holds_lanes(self, function: ir.Function, value: ir.Value) -> bool:
        """Whether it is a ballot or a match in 64 bits, or made of one in a way that can keep the upper lanes."""

        def fits_32_bits(operand: ir.Value) -> bool:
            made = self.definition(function, operand)
            return operand.bits < 1 << 32 if isinstance(operand, ir.Constant) else bool(made and made.opcode == "zext")

        def rule(step: ir.Instruction) -> bool | list[ir.Value]:
            if step.opcode == "call":
                return step.callee_name.startswith(_MASK_INTRINSICS) or bool(_MASK_FUNCTIONS.search(step.callee_name))
            if step.opcode == "and" and any(map(fits_32_bits, step.operands)):
                return False
            return step.operands if step.opcode in ("and", "or", "xor") else False

        return value.type == types.Int(64) and self._any(function, value, rule, lambda leaf: False)

    def may_be_negative(self, function: ir.Function, value: ir.Value) -> bool:
        """Signed overflow is undefined, so a signed sum of values that are not negative is not."""

        def is_negative(leaf: ir.Value) -> bool:
            return not isinstance(leaf, ir.Constant) or leaf.bits >> 8 * types.size_of(leaf.type) - 1 == 1

        def rule(step: ir.Instruction) -> bool | list[ir.Value]:
            match step.opcode, step.operands:
                case ("zext" | "lshr", _) | ("urem" | "udiv", [_, ir.Constant()]):
                    return False
                case ("sext" | "ashr" | "srem", [first, *_]):
                    return [first]
                case ("or" | "xor" | "sdiv", both):
                    return both
                case ("add" | "mul", both) if "nsw" in step.words:
                    return both
                case ("and", both):
                    signed = [operand for operand in both if is_negative(operand)]
                    return len(signed) == 2 and all(self._any(function, x, shallow, is_negative) for x in signed)
                case ("trunc", [wide]) if (made := self.definition(function, wide)) and made.opcode == "call":
                    return not made.callee_name.startswith(_COUNTS)
                case ("call", _):
                    name = step.callee_name
                    return not (name.startswith(_COUNTS) or ".id." in name or self._body(step))
            return True

        def shallow(step: ir.Instruction) -> bool | list[ir.Value]:
            """Within one `and`, another is not looked into, which bounds the work."""
            return all(map(is_negative, step.operands)) if step.opcode == "and" else rule(step)

        return self._any(function, value, rule, is_negative)

    def _body(self, call: ir.Instruction) -> ir.Function | None:
        callee = self._module.functions.get(call.callee_name)
        return callee if callee and callee.body is not None else None

    def _any(self, function: ir.Function, value: ir.Value, rule: Rule, is_leaf: Callable[[ir.Value], bool]) -> bool:
        """Whether anything that the value comes from has a property. `is_leaf` judges constants and parameters."""
        pending, seen = [(function, value)], set[ir.Instruction]()
        while pending and len(seen) < _MOST_VISITS:
            function, value = pending.pop()
            value = self.unwrapped(function, value)
            if not (step := self.definition(function, value)):
                if is_leaf(value):
                    return True
            elif step not in seen:
                seen.add(step)
                found = {"phi": step.operands, "select": step.operands[1:]}.get(step.opcode) or rule(step)
                if found is True:
                    return True
                pending += [(function, operand) for operand in found or ()]
                if callee := self._body(step):
                    pending += [(callee, x) for i in callee.instructions() if i.opcode == "ret" for x in i.operands]
        return False
