"""The pseudo instruction that stands for a call between instruction selection and expansion.

    %result = WAVE_REDUCE_WRT_DIVERGENT_MASK_UMAX_PSEUDO_U32 %value, %mask, strategy, implicit $exec

LLVM cannot select our intrinsic, so a call passes through selection as inline assembly and becomes the pseudo after it.
"""

import re
from collections.abc import Iterator
from itertools import product, starmap
from typing import NamedTuple

from wavecc.backend.mir import sites
from wavecc.backend.mir.builder import SGPR_NOT_M0, SGPR_PAIR, VGPR, MirBuilder
from wavecc.backend.mir.model import BlockRef, Instruction, MachineFunction, Module, Register
from wavecc.backend.mir.opcodes import Effect
from wavecc.backend.strategies import loop_mir
from wavecc.common.diagnostics import CompileError
from wavecc.common.operations import KINDS, OPERATIONS, SCALARS, Reduction, Strategy, parse_reduction

# LLVM's own pseudo has no mask, and a scalar result.
_UNMASKED = {
    f"WAVE_REDUCE_{name}_PSEUDO_{letter}{bits}": f"{operation}.{'f' if letter == 'F' else 'i'}{bits}"
    for name in "MIN MAX UMIN UMAX FMIN FMAX ADD FADD SUB FSUB AND OR XOR".split()
    for operation in [{"MIN": "smin", "MAX": "smax"}.get(name, name.lower())]
    for letter, bits in product("UIBF", (32, 64))
}
# The loop writes SCC and M0, so LLVM must keep nothing in them across the call.
PLACEHOLDER_CONSTRAINTS = "=v,v,v,~{scc},~{m0}"
_PLACEHOLDER = re.compile(r"; wavecc\.call (\S+) strategy=([012])")


class Pseudo(NamedTuple):
    reduction: Reduction
    strategy: Strategy
    result: Register
    value: Register | int
    mask: Register | int


def placeholder_text(reduction: Reduction, strategy: Strategy) -> str:
    return f"; wavecc.call {reduction.suffix} strategy={strategy}"


def _opcode(reduction: Reduction) -> str:
    operation = reduction.operation.name
    letter = "B" if operation in ("and", "or", "xor") else "U" if operation.startswith("u") else "I"
    type = reduction.scalar.name.upper() if reduction.scalar.is_float else f"{letter}{reduction.scalar.bits}"
    return f"{reduction.kind.pseudo_prefix}{operation.upper()}_PSEUDO_{type}"


# An opcode does not tell the width of its mask.
_OPCODES = {
    _opcode(reduction): reduction
    for reduction in starmap(Reduction, product(OPERATIONS.values(), SCALARS.values(), [32], KINDS))
    if reduction.exists
}


def form_pseudos(module: Module) -> None:
    for function in module.functions.values():
        for instruction in function.instructions():
            found = _PLACEHOLDER.fullmatch(sites.assembly_text(instruction) or "")
            if found and (reduction := parse_reduction(found[1])):
                result, value, mask = (op.with_flags() for op in instruction.explicit if isinstance(op, Register))
                instruction.opcode = _opcode(reduction)
                instruction.results = [result]
                instruction.operands = [value, mask, int(found[2]), Register("$exec", flags=("implicit",))]


def expand_pseudos(module: Module, marked: bool) -> None:
    """Replaces each pseudo with the loop, which is right for every strategy."""
    marks = (sites.read_mark(i) for function in module.functions.values() for i in function.instructions())
    first = 1 + max((mark.site.number for mark in marks if isinstance(mark, sites.Begin)), default=-1)
    numbers = iter(range(first, 1 << 32)) if marked else None
    for function in module.functions.values():
        if any(instruction.op.effect is Effect.REDUCTION for instruction in function.instructions()):
            _expand_function(module, function, numbers)


def _expand_function(module: Module, function: MachineFunction, site_numbers: Iterator[int] | None) -> None:
    blocks = function.blocks
    phis = [instruction for instruction in function.instructions() if instruction.opcode == "PHI"]
    build = MirBuilder(function, module.target)
    last_part = {}
    for block in blocks:
        instructions, successors = block.instructions, block.successors
        block.instructions, block.successors = [], {}
        build.enter(block)
        for instruction in instructions:
            if instruction.op.effect is Effect.REDUCTION:
                build.debug = instruction.debug
                _expand(build, _read(module, function, instruction), next(site_numbers) if site_numbers else None)
            else:
                build.block.instructions.append(instruction)
        build.block.successors, build.block.omits_successors = successors, block.omits_successors
        last_part[block.number] = build.block.number
    for phi in phis:
        phi.operands = [BlockRef(last_part[op.number]) if isinstance(op, BlockRef) else op for op in phi.operands]


def _expand(build: MirBuilder, pseudo: Pseudo, site_number: int | None) -> None:
    reduction = pseudo.reduction
    classes = [VGPR if bits <= 32 else build.vgpr_pair for bits in (reduction.scalar.bits, reduction.mask_bits)]
    value, mask = _in_class(build, pseudo.value, classes[0]), _in_class(build, pseudo.mask, classes[1])
    is_scalar = build.classes[pseudo.result.name].startswith("s")
    result = build.register(classes[0]) if is_scalar else pseudo.result
    if site_number is None:
        loop_mir.expand(build, reduction, result, value, mask)
    else:
        site = sites.Site(site_number, reduction, pseudo.strategy)
        begin = sites.Begin(site, build.register(classes[0]), build.register(classes[1]), value, mask)
        build.block.instructions.append(sites.begin_mark(begin, build.debug))
        loop_mir.expand(build, reduction, result, begin.value, begin.mask)
        build.block.instructions.append(sites.end_mark(site, result, build.debug))
    if is_scalar:
        words = build.split(VGPR, result, reduction.scalar.register_bits)
        firsts = [build.value(SGPR_NOT_M0, "V_READFIRSTLANE_B32", word) for word in words]
        build.add("COPY", [pseudo.result], build.join(SGPR_PAIR, firsts))


def _in_class(build: MirBuilder, operand: Register | int, wanted: str) -> Register:
    """A uniform operand may be a constant or in an SGPR, where v_readlane cannot read it."""
    if isinstance(operand, int):
        return build.value(wanted, "V_MOV_B32_e32" if wanted == VGPR else "V_MOV_B64_PSEUDO", operand)
    is_ready = build.classes.get(operand.name) == wanted and not operand.subregister
    return operand if is_ready else build.value(wanted, "COPY", operand)


def _read(module: Module, function: MachineFunction, instruction: Instruction) -> Pseudo:
    def bits(operand: Register | int) -> int:
        if isinstance(operand, int):
            return 32 if -(1 << 31) <= operand < 1 << 32 else 64
        if operand.subregister or not operand.is_virtual:
            return 32 * (operand.subregister.count("sub") if operand.subregister else operand.name.count("gpr"))
        width = re.search(r"\d+", function.classes.get(operand.name, ""))
        return int(width[0]) if width else 0

    known = _OPCODES.get(instruction.opcode)
    given = [op.with_flags() if isinstance(op, Register) else op for op in instruction.explicit]
    if unmasked := _UNMASKED.get(instruction.opcode):
        known = parse_reduction(unmasked)
        given.insert(1, -1)
    match instruction.results, given, known:
        case [result], [Register() | int() as value, Register() | int() as mask, 0 | 1 | 2 as strategy], Reduction():
            width = known.scalar.register_bits
            is_whole = result.is_virtual and not result.subregister and bits(result) == width
            is_in_place = bool(unmasked) or not function.classes.get(result.name, "").startswith("s")
            fits = bits(value) == width or (isinstance(value, int) and width == 64)
            if is_whole and is_in_place and fits and bits(mask) in (32, 64):
                reduction = known._replace(mask_bits=bits(mask))
                return Pseudo(reduction, Strategy(strategy), result.with_flags(), value, mask)
    takes = "a value of its width, " + ("" if unmasked else "a 32- or 64-bit mask, ") + "and a strategy of 0 to 2"
    gives = f"gives a virtual {'scalar' if unmasked else 'vector'} register of that width"
    problem = f"takes {takes}, and {gives}" if known else "is not one of the reduction pseudos"
    raise CompileError(f"{instruction.opcode} {problem}", module.place_in_file(instruction))
