"""No mutant of a proved expansion that the simulator shows to be wrong is proved.

`python tests/checker/prover/test_soundness.py SEED COUNT`, with `tests` on `PYTHONPATH`, tries more of them.
"""

import random
import sys
from collections import Counter
from dataclasses import replace

import numpy as np

import wavecc
from support.proofs import FEW_LANES, doubt_of, expansions
from wavecc.backend.mir import model
from wavecc.backend.mir.printer import print_instruction
from wavecc.checker import mir, reference, search
from wavecc.checker.cases import Cases, generate
from wavecc.driver.checking import Choice, select
from wavecc.driver.execution import Settings
from wavecc.runners.simulator.flow import Flow

ORIGINALS = {
    ("gfx1100", 32): (
        *((builtin, strategy) for builtin in ("add_i32", "exclusive_smin_i32") for strategy in (0, 1, 2)),
        *(("umax_i32", 0), ("inclusive_xor_i32", 0), ("exclusive_add_i32", 0), ("sub_i64", 1), ("umin_i64", 1)),
        *(("mul_i64", 1), ("fsub_f32", 1), ("inclusive_fadd_f64", 1), ("fmul_f32", 0), ("exclusive_fmax_f32", 1)),
        *(("fadd_f16", 0), ("exclusive_fmin_f16", 1)),
        ("add_i32", 0, "__builtin_amdgcn_readfirstlane(v)"),
        ("inclusive_and_i32", 0, "v", "0x1111ul << (LANE & 0x33)"),
    ),
    ("gfx942", 64): (("or_i32", 0, "v", "~0ul"), ("add_i32", 1)),
}
SLOWER = {("gfx1100", 64): (("smax_i32", 1), ("inclusive_add_i32", 0), ("add_i64", 0), ("fminimum_f32", 2))}
# Lowerings that change EXEC: by both arms of a branch, and by a loop that lanes leave at different times.
DIVERGENT = """
int branches(int v, unsigned m) {
  int total = 0;
  for (unsigned left = __builtin_amdgcn_read_exec_lo(); left; left &= left - 1) {
    int lane = __builtin_ctz(left), other = __builtin_amdgcn_readlane(v, lane);
    if (m >> lane & 1) { __builtin_amdgcn_wave_barrier(); total += other; } else __builtin_amdgcn_s_sleep(1);
  }
  return total;
}
int waterfall(int v, unsigned m) {
  m &= __builtin_amdgcn_read_exec_lo();
  for (;;) {
    _Bool mine = m == __builtin_amdgcn_readfirstlane(m);
    if (mine) v = __builtin_amdgcn_wave_reduce_add_u32(v, 2);
    if (mine) return v;
  }
}
"""
# An opcode may have one of these in place of another.
FAMILIES = [
    family.split()
    for family in (
        "_ADD_ _SUB_ _MIN_ _MAX_ _MUL_",
        "_AND_ _OR_ _XOR_ _ANDN2_",
        "_EQ_ _NE_ _LT_ _LE_ _GT_ _GE_ _LG_",
        "_U32 _I32",
        "_O_ _U_",
        "_ADDC_ _ADD_ _SUBB_ _SUB_",
        "LSHL LSHR",
        "FFBL_B32 FFBH_U32",
        "FF1_ FLBIT_ FF0_",
        "BITSET0 BITSET1",
        "SCC0 SCC1",
        "VCCZ VCCNZ",
        "PERMLANEX16 PERMLANE16",
        "STRICT_WWM COPY",
    )
]


def variants(cut, instruction, dice):
    """Of one instruction: another opcode, constant or register, swapped operands, or a mere copy."""
    operands = instruction.operands
    for family in FAMILIES:
        for old in (old for old in family if old in instruction.opcode):
            yield replace(instruction, opcode=instruction.opcode.replace(old, dice.choice(family)))
    virtual = [n for n, operand in enumerate(operands) if getattr(operand, "is_virtual", False)]
    for index, operand in enumerate(operands):
        if isinstance(operand, int):
            others = [operand + 1, operand - 1, operand ^ 1 << dice.randrange(9), 0, -1]
        elif index in virtual:
            written = (result.name for other in cut.instructions() for result in other.results)
            alike = (name for name in written if cut.classes.get(name) == cut.classes[operand.name])
            near = sorted(alike, key=lambda name: abs(int(name[1:]) - int(operand.name[1:])))[:8]
            others = [replace(operand, name=name) for name in near]
        else:
            continue
        yield replace(instruction, operands=[*operands[:index], dice.choice(others), *operands[index + 1 :]])
    if len(virtual) > 1:
        swapped, (first, second) = list(operands), dice.sample(virtual, 2)
        swapped[first], swapped[second] = swapped[second], swapped[first]
        yield replace(instruction, operands=swapped)
    if virtual and len(instruction.results) == 1 and instruction.opcode != "PHI":
        yield model.Instruction("COPY", instruction.results, [operands[dice.choice(virtual)]])


def mutate(cut, dice):
    while True:
        old = dice.choice(list(cut.instructions()))
        news = [new for new in variants(cut, old, dice) if print_instruction(new) != print_instruction(old)]
        if news and (old.opcode != "COPY" or dice.random() < 0.2):
            new = dice.choice(news)
            blocks = [replace(b, instructions=[new if i is old else i for i in b.instructions]) for b in cut.blocks]
            return replace(cut, blocks=blocks), f"{print_instruction(old)} -> {print_instruction(new)}"


def cases_within(subject, lanes):
    dice, scalar = np.random.default_rng(0), subject.reduction.scalar
    cases = generate(subject, 300, dice)
    values = cases.values
    if subject.reduction.operation.name in ("fadd", "fsub", "fmul") and subject.strategy != 1:  # so that none rounds
        values = reference.to_bits(dice.choice([-2, -1, -0.0, 0.5, 1, 2, 3], values.shape), scalar)
    cases = Cases(cases.exec & np.uint64(lanes), values, cases.masks & np.uint64(lanes))
    return cases[subject.accepts(cases)]


def simulate(site, cut, cases):
    """The first failure. That a group's lanes get the same NaN is not among the things proved."""
    scalar = site.subject.reduction.scalar
    execute = mir.executor_of(mir.module_of(site.module, cut, scalar.bits), scalar.bits, max_steps=600)

    def with_one_nan(cases):
        bits = execute(cases)
        return np.where(np.isnan(reference.to_numbers(bits, scalar)), np.uint64(scalar.quiet_nan), bits)

    return search.replay(site.subject, with_one_nan if scalar.is_float else execute, "", cases)


def try_mutants(seed, count, calls_by_target):
    """Until `count` of them are wrong, not counting those that are malformed."""
    dice, tally, originals = random.Random(seed), Counter(), []
    sites = [site for (target, wave), calls in calls_by_target.items() for site in expansions(target, wave, calls)]
    divergent = wavecc.compile(DIVERGENT, "gfx1100")._compilation
    sites += [select(divergent, Settings(), Choice("add_i32", name))[0] for name in ("branches", "waterfall")]
    for site in sites:
        cut = site.cut()
        lanes = FEW_LANES[site.subject.wave] & (~0x8010 if Flow(cut).loops else -1)  # a loop needs no large group
        cases = cases_within(site.subject, lanes)
        assert doubt_of(site, lanes) is None, site.subject
        assert not simulate(site, cut, cases)
        originals.append((site, cut, lanes, cases))
    while tally["wrong"] < count:
        site, cut, lanes, cases = dice.choice(originals)
        mutant, change = mutate(cut, dice)
        failure = simulate(site, mutant, cases)
        if not failure:
            tally["right"] += 1
            continue
        assert doubt_of(site, lanes, mutant), f"{site.subject}: {change} is proved, but\n{failure}"
        is_run = not failure.error or any(cause in failure.error.message for cause in ("undefined", "step limit"))
        tally["wrong" if is_run else "malformed"] += 1
    return tally


def test_no_wrong_mutant_is_proved(monkeypatch):
    monkeypatch.setattr("wavecc.checker.prover.numbers._LARGEST_OF_VALUES", 2_000)  # gives up sooner on tangled values
    assert try_mutants(0, 150, ORIGINALS)["wrong"] == 150


if __name__ == "__main__":
    print(try_mutants(*map(int, sys.argv[1:]), ORIGINALS | SLOWER))
