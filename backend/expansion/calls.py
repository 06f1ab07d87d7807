"""Finds the calls to the reduction, scan and match intrinsics."""

from dataclasses import dataclass

from wavecc.backend.ir import model as ir
from wavecc.backend.ir.builder import i32
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.operations import INTRINSIC_PREFIXES, Reduction, Strategy, parse_intrinsic


@dataclass(frozen=True, eq=False)
class Call:
    function: ir.Function
    block: ir.Block
    instruction: ir.Instruction
    reduction: Reduction
    strategy: Strategy
    location: Location

    @property
    def value(self) -> ir.Value:
        return self.instruction.operands[0]

    @property
    def mask(self) -> ir.Value:
        return i32(-1) if self.reduction.is_match else self.instruction.operands[1]


def find_calls(module: ir.Module, file: str) -> list[Call]:
    calls = []
    for function in module.functions.values():
        if not function.may_have(*INTRINSIC_PREFIXES):
            continue
        for block in function.blocks:
            for instruction in block.instructions:
                if instruction.callee_name.startswith(INTRINSIC_PREFIXES):
                    location = module.own_location(instruction.debug) or Location(file)
                    calls.append(_read_call(function, block, instruction, location))
    return calls


def _read_call(function: ir.Function, block: ir.Block, instruction: ir.Instruction, location: Location) -> Call:
    name = instruction.callee_name
    reduction = parse_intrinsic(name)
    types = [str(type) for type in (instruction.type, *(operand.type for operand in instruction.operands))]
    if not reduction or types != [reduction.result.llvm, *reduction.parameters]:
        raise CompileError(f"in '{function.name}': the call to '{name}' has the wrong types", location)
    strategy = i32(Strategy.FASTEST) if reduction.is_match else instruction.operands[2]
    if not isinstance(strategy, ir.Constant) or strategy.bits > max(Strategy):
        raise CompileError(f"in '{function.name}': the strategy of {reduction} must be a constant 0, 1 or 2", location)
    return Call(function, block, instruction, reduction, Strategy(strategy.bits), location)
