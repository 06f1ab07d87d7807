"""Finds the few bits that tell a match's keys apart, as in `key >> shift & 15`, `row % 10` or a byte from memory."""

from typing import NamedTuple

from wavecc.backend.analysis.uniformity import Uniformity
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.common.operations import MATCH_PREFIX

MAX_DEPTH = 6
_MATCH_RUN = MATCH_PREFIX + "run"
_COUNTS = ("llvm.ctpop.", "llvm.ctlz.", "llvm.cttz.")


class _Bits(NamedTuple):
    ones: int  # those that may be set
    varying: int  # those of them in which lanes may differ


def find_key_bits(key: ir.Value, block: ir.Block, uniformity: Uniformity) -> int:
    """Two lanes' keys are equal if they agree in these bits."""
    step = uniformity.definitions.get(key.name) if isinstance(key, ir.Local) else None
    if step and step.opcode == "sext":  # the new bits only repeat one
        return find_key_bits(step.operands[0], block, uniformity)
    if step and step.opcode in ("add", "sub"):  # with one operand the same for all, no carry makes two keys equal
        bits = sorted(_Finder(block, uniformity).bits(operand, 0).varying for operand in step.operands)
        if not bits[0]:
            return _up_to(bits[1]) & -(bits[1] & -bits[1])
    return _Finder(block, uniformity).bits(key, 0).varying


def has_two_values(value: ir.Value, block: ir.Block, uniformity: Uniformity) -> bool:
    """Whether the lanes hold at most two values, as they do for the match of a flag, or for `p ? mask : ~mask`."""
    for _ in range(MAX_DEPTH):
        if not isinstance(value, ir.Local) or not isinstance(value.type, types.Int):
            return False
        if find_key_bits(value, block, uniformity).bit_count() <= 1:
            return True
        varying = [
            each for each in uniformity.inputs(value.name, block) or () if not uniformity.is_uniform(each, block)
        ]
        if len(varying) != 1 or uniformity.definitions[value.name].callee_name.startswith(_MATCH_RUN):
            return False
        value = varying[0]
    return False


def find_run_match(mask: ir.Value, uniformity: Uniformity, wave: int) -> ir.Instruction | None:
    """The call of `match_run` whose result this is, in all the wave's bits."""
    while isinstance(mask, ir.Local) and isinstance(mask.type, types.Int) and mask.type.bits >= wave:
        step = uniformity.definitions.get(mask.name)
        if step is None or step.opcode not in ("trunc", "zext"):
            return step if step and step.callee_name.startswith(_MATCH_RUN) else None
        mask = step.operands[0]
    return None


def _up_to(number: int) -> int:
    """The bits of all numbers that are no larger."""
    return (1 << number.bit_length()) - 1


class _Finder(NamedTuple):
    block: ir.Block
    uniformity: Uniformity

    def bits(self, value: ir.Value, depth: int) -> _Bits:
        everything = (1 << value.type.bits) - 1 if isinstance(value.type, types.Int) else -1
        if isinstance(value, ir.Constant):
            return _Bits(value.bits, 0)
        step = self.uniformity.definitions.get(value.name) if isinstance(value, ir.Local) else None
        ones, varying = self._of_result(step, depth + 1) if step and depth < MAX_DEPTH else (-1, -1)
        ones &= everything
        return _Bits(ones, 0 if self.uniformity.is_uniform(value, self.block) else varying & ones)

    def _of_result(self, step: ir.Instruction, depth: int) -> tuple[int, int]:
        def operand(index: int) -> _Bits:
            return self.bits(step.operands[index], depth)

        match step.opcode, step.operands:
            case (("zext" | "trunc"), _):
                return operand(0)
            case "or", [_, ir.Constant(bits=fixed)]:
                ones, varying = operand(0)
                return ones | fixed, varying & ~fixed
            case (("and" | "or" | "xor"), _):
                left, right = operand(0), operand(1)
                ones = left.ones & right.ones if step.opcode == "and" else left.ones | right.ones
                return ones, left.varying | right.varying
            case (("shl" | "lshr"), [_, ir.Constant(bits=distance)]) if distance < 64:
                ones, varying = (bits << distance if step.opcode == "shl" else bits >> distance for bits in operand(0))
                return ones, varying
            case (("lshr" | "udiv"), _):
                return _up_to(operand(0).ones), -1
            case "urem", _:
                return _up_to(min(operand(0).ones, operand(1).ones - 1)), -1
            case "add", _:
                return _up_to(operand(0).ones + operand(1).ones), -1
            case "mul", _:
                return _up_to(operand(0).ones * operand(1).ones), -1
            case ("select", [_, _, _]) | ("phi", [_, _]):
                return operand(-2).ones | operand(-1).ones, -1
            case "call", _ if step.callee_name.startswith("llvm.umin."):
                return _up_to(min(operand(0).ones, operand(1).ones)), -1
            case "call", _ if step.callee_name.startswith("llvm.amdgcn.mbcnt."):
                return _up_to(operand(1).ones + 32), -1
            case "call", _ if step.callee_name.startswith("llvm.amdgcn.workitem.id."):
                return 1023, -1
            case "call", _ if step.callee_name.startswith(_COUNTS) and isinstance(step.type, types.Int):
                return _up_to(step.type.bits), -1
        return -1, -1
