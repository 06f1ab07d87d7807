"""The prover's instructions against the simulator's, and its operations against the reference."""

import re
from itertools import product

import numpy as np
import pytest

import wavecc
from support.proofs import lowering, sites_of
from support.reductions import BUILTINS, reduction_of
from wavecc.checker import mir, reference
from wavecc.checker.cases import Cases, Subject, generate
from wavecc.checker.prover import logic, numbers
from wavecc.checker.prover.algebra import Algebra
from wavecc.checker.prover.interpreter import Interpreter
from wavecc.common.targets import find_target
from wavecc.runners.simulator.isa import modifiers
from wavecc.runners.simulator.isa.floats import float_operations
from wavecc.runners.simulator.isa.integers import SCALAR, VECTOR
from wavecc.runners.simulator.isa.operation import FLAG
from wavecc.runners.simulator.values import Value, all_lanes

ROWS = {
    **{f"S_{name}": row for name, row in SCALAR.items()},
    **{f"V_{name}": row for name, row in (VECTOR | float_operations(find_target("gfx1100"))).items()},
    **{f"V_{name} clamp": modifiers.finished(VECTOR[name], True, 0) for name in ("ADD_U32", "SUB_I32", "SUB_CO_U32")},
}


def operand_samples(type, dice, count=24):
    if type is FLAG:
        return dice.integers(0, 2, count).astype(bool)
    top = 1 << type.bits - 1
    floats = np.array([np.inf, -np.inf, np.nan, 1, -1], f"f{type.bits // 8}").view(type.storage).tolist()
    edges = np.array([0, 1, 31, 32, 0x5_0003 % top, top - 1, top, 2 * top - 1, *floats], type.storage)
    any_bits = dice.integers(0, 2 * top, count, type.storage) >> dice.integers(0, 2, count, type.storage) * 7
    return np.where(dice.random(count) < 0.6, dice.choice(edges, count), any_bits)


@np.errstate(all="ignore")
def test_every_row_that_is_modelled_means_what_it_does_in_the_simulator():
    dice, modelled = np.random.default_rng(0), set()
    for name, row in ROWS.items():
        try:
            operation = numbers.operation_of(row, with_flag=True)
        except numbers.NotModelled:
            continue
        modelled.add(name)
        columns = [operand_samples(type, dice) for type in row.operands]
        operands = [Value(column[:, None]) for column in columns]
        result = row.apply(operands, all_lanes(32))
        wanted = [result, *([row.apply_flag(result, operands)] if row.flag else [])]
        for case, given in enumerate(zip(*columns, strict=True)):
            bits = [
                logic.constant(int(x), 1 if t is FLAG else t.bits) for x, t in zip(given, row.operands, strict=True)
            ]
            words = operation(*(word for operand in bits for word in numbers.words_of(operand)))
            got = [sum(words[:-1], ()), words[-1]] if row.flag else [sum(words, ())]
            assert list(map(logic.as_number, got)) == [int(v.bits[case, 0]) for v in wanted], (name, given)
    assert modelled >= {"V_ADDC_U32", "V_BFI_B32", "V_MAD_U64_U32", "S_FF1_I32_B64", "V_CMP_O_F64", "V_ADD_U32 clamp"}
    assert not modelled & {"V_ADD_F32", "V_FMA_F64", "V_RCP_F32"}


@pytest.mark.parametrize("builtin", [name for name in BUILTINS[:-2] if not re.match("f(add|sub|mul)", name)])
def test_totals_combine_as_in_the_reference(builtin):
    subject = Subject(reduction_of(builtin), 1, 32)
    algebra, bits = Algebra(subject, is_uniform=False), subject.reduction.scalar.bits
    values = generate(subject, 400, np.random.default_rng(0)).values[-40:, :2]
    pairs = [[logic.constant(value, bits) for value in pair] for pair in values.tolist()]
    got = np.array([[logic.as_number(algebra.finish(algebra.combine(*pair)))] * 2 for pair in pairs], np.uint64)
    assert not reference.wrong_lanes(subject.reduction, 1, values, np.zeros(values.shape, np.intp), got).any()


# %5 is the lane's number plus 100, and %6 is 7.
PREFIX = """
    %4:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 100, implicit $exec
    %5:vgpr_32 = V_MBCNT_HI_U32_B32_e64 -1, %4, implicit $exec
    %6:vgpr_32 = V_MOV_B32_e32 7, implicit $exec
    %7:vgpr_32 = V_MUL_LO_U32_e64 %5, 28, implicit $exec
    %8:sreg_32 = S_MOV_B32 -1737075662
"""
MOVES = [
    *(
        f"%99:vgpr_32 = V_{opcode}, {control}, {masks}, {zero_fill}"
        for opcode, control in (("MOV_B32_dpp %6, %5", 0x4E), ("SUB_U32_dpp %6, %5, %7", 0x113))
        for masks, zero_fill in product(("15, 15", "10, 6"), (0, 1))
    ),
    *(f"%99:vgpr_32 = DS_BPERMUTE_B32 %7, %5, {offset}" for offset in (0, 6)),
    "%99:vgpr_32 = DS_SWIZZLE_B32 %5, 16415, 0",
    "%9:sreg_32 = V_READFIRSTLANE_B32 %5\n %99:vgpr_32 = V_WRITELANE_B32 %9, 37, %6",
    "%9:vgpr_32 = V_SET_INACTIVE_B32 0, %5, 0, %6, undef %8\n %10:sreg_32 = V_READLANE_B32 %9, 41\n"
    "%99:vgpr_32 = STRICT_WWM %10",
    "V_CMP_GT_U32_e32 110, %5, implicit-def $vcc\n %99:vgpr_32 = V_CNDMASK_B32_e32 %6, %5, implicit $vcc",
    "%99:vgpr_32 = V_ADD_CO_U32_e32 -110, %5, implicit-def $vcc",
]
PERMUTES = [
    f"%99:vgpr_32 = V_PERMLANE{x}16_B32_e64 0, %5, {zero_fill}, %8, 0, 1985229328, %6, 0"
    for x, zero_fill in product(("", "X"), (0, 4))
]
SWAP = (
    "%9:vgpr_32 = V_SET_INACTIVE_B32 0, %5, 0, %6, undef %8\n %10:vgpr_32 = V_PERMLANE64_B32 %9\n%99:vgpr_32 = WWM %10"
)


class Watcher(Interpreter):
    def _judge(self, state):
        self.results = state.vector("v0")


@pytest.mark.parametrize(
    ("target", "wave", "bodies"),
    [("gfx1100", 32, MOVES + PERMUTES), ("gfx1100", 64, [*MOVES[8:10], *PERMUTES[2:], SWAP]), ("gfx942", 64, MOVES)],
)
def test_words_cross_lanes_as_in_the_simulator(target, wave, bodies):
    exec = np.random.default_rng(0).integers(1, 1 << wave, 3, np.uint64)
    cases = Cases(exec, *np.zeros((2, len(exec), wave), np.uint64))
    for body in bodies:
        text = lowering(PREFIX + body, "umax.i32 strategy=0 groups=0", target, wave)
        (site,) = sites_of(wavecc.compile(text, language="mir"))
        cut = site.cutter.cut(site.marks)
        watcher = Watcher(mir.module_of(site.module, cut, 32), site.subject)
        list(watcher.run())
        for mask, wanted in zip(
            exec.tolist(), mir.executor_of(mir.module_of(site.module, cut, 32), 32, 100)(cases), strict=True
        ):
            point = logic.equal(watcher.contract.active, logic.constant(mask, wave))
            for lane in (lane for lane in range(wave) if mask >> lane & 1):
                word = watcher.contract.words.untabulate(watcher.results[lane])
                (case,) = (case for case in word.cases if logic.meet(case.where, point))
                assert not logic.meet(word.undefined, point)
                assert [number for _, number in logic.numbers_of(case.parts, point)] == [wanted[lane]], (body, lane)
