"""Every row of the simulator's tables against the pseudocode of AMD's manuals.

An opcode of a manual is spelled as assembly, and llvm-mc encodes it. The simulator decodes and runs those bytes,
while the pseudocode is interpreted lane by lane.
"""

import itertools
import random
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import pseudocode
from support.errata import DEPARTURES
from support.instructions import Waves, assemble, step_of
from support.tools import need
from support.trials import (
    CASES,
    FLAGS,
    columns_of,
    interpreted,
    register,
    result_type,
    samples,
    sources_of,
    spellings,
    trials,
    type_of,
)
from support.typed_numbers import Number, integer
from wavecc.backend.mir import decoder, model
from wavecc.common.targets import find_target
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import atomics, floats, integers
from wavecc.runners.simulator.native import heat

# gfx900 has a few opcodes that gfx950 dropped. Those that move lanes are judged in both wave sizes.
MACHINES = [("cdna", "gfx950", 64), ("cdna", "gfx900", 64), ("rdna3", "gfx1151", 32), ("rdna4", "gfx1201", 64)]
OTHER_SIZES = [("rdna3", "gfx1151", 64), ("rdna4", "gfx1201", 32)]
ARITHMETIC = re.compile(
    r"[SV]_(?!.*(MOVREL|PC_|RFE|CALL|REG_|GPR|LOAD|STORE|ATOMIC|BARRIER|SWAP|LANE|DUAL|MFMA|WMMA|TRIG|[FB][PF]8))"
)
ATOMIC = re.compile(r"DS_\w+_RTN_|FLAT_ATOMIC_")
MOVES_LANES = re.compile(r"V_\w*LANE|DS_B?PERMUTE")

# Rows that no pseudocode judges, by the reason that docs/simulator.md gives.
UNJUDGED = {
    "Names that LLVM gives to no instruction of these targets": r"""
        (SIN|COS|EXP|LOG|SUB|SUBREV|FMA[AM]K|MA[CD]|MAD[AM]K|(MIN|MAX|MED)\w*(3|MAX|MIN|MAXIMUM|MINIMUM)(_NUM)?)_F64
        | (MUL_LEGACY|RCP_IFLAG)_F(16|64) | DIV_(FMAS|SCALE)_F16
        | S_CMP_(\w+16|\w+I64|[LG][TE]_U64|NE_U32|NE_I32|NE_U64) | V_CMP_LG_\w+ | V_DOT\dC_U32_\w+
        | V_(MINMAX|MAXMIN)_[IU]16 | V_SUBREV_(I16|I32|NC_I16|NC_I32|NC_U16) | V_(ADD|SUB)_NC_I16 | V_XNOR_B16
        | V_MBCNT_\w+_e32""",
    "Pseudo-instructions of LLVM": r"SI_\w+_VGPR | V_SET_INACTIVE_B32 | S_MUL_(I64_I32|U64_U32)",
    "The three manuals have no pseudocode": r"MA(C|D|DAK|DMK)_F32",
    "The pseudocode is only a sketch": r"TRIG_PREOP_F64",
    "The pseudocode is cut short": r"DS_SWIZZLE_B32",
}

# Opcodes of the manuals that have no row: the simulator refuses them, or they cannot be spelled here.
WITHOUT_ROW = r"""
    \w+(FP|BF)[468](_\w+)? | V_(INTERP|MULLIT|MQSAD_U32)\w+ | V_CVT_(OFF|PKACCUM)\w+
    | S_CBRANCH\w+ | DS_(BVH|CONDXCHG|MSKOR|WRAP|WRXCHG2|STOREXCHG_2ADDR|BPERMUTE_FI)\w+
    | \w+_CMP(ST|STORE|SWAP)\w*_F\d+
    | V_CVT_\w*NORM\w+ | V_CVT_PK_U8_F32 | V_DOT2_BF16_BF16 | V_DOT2_F16_F16"""


def lane_masks(flags, wave):
    return [sum(flag << lane for lane, flag in enumerate(flags[i : i + wave])) for i in range(0, len(flags), wave)]


def lane_flags(masks, wave):
    return [mask >> lane & 1 for mask in masks for lane in range(wave)]


def compare_arithmetic(trial, line, step, target, wave):
    """Gives the name of each output, with the simulator's values and the pseudocode's."""
    name, text, file = trial.name, trial.text, "s" if re.match("S_|V_S_", trial.name) else "v"
    registers = {f"{file}{8 if key == 'D0' else 2 * int(key[1])}": column for key, column in columns_of(trial).items()}
    if file == "s":
        registers |= {"scc": FLAGS} | ({"exec_lo": samples("u", wave, 1)} if "EXEC" in name else {})
    else:
        registers["s12" if re.search(r"s\[?12", line) else "vcc_lo"] = lane_masks(FLAGS, wave)
    waves = Waves(target, wave, CASES if file == "s" else CASES // wave, registers).run(step)
    # What does not depend on the family or the wave size is interpreted once.
    shared = trial if re.search(r"\bv_", text) else trial._replace(family="")
    own_wave = wave if re.search("MBCNT|EXEC", name) else 64
    outcomes = interpreted(shared, own_wave)

    def lanes(variable):
        is_bit = variable == "D1" or "DIV_SCALE" in name
        return [scope[variable].bits >> (0 if is_bit else case % own_wave) & 1 for case, scope in enumerate(outcomes)]

    mask = "s10" if re.search(r"s\[?10", line) else "vcc_lo"
    if "CMPX" in name:
        yield "EXEC", lane_flags(waves.read("exec_lo"), wave), lanes("EXEC")
    if "D0.u64[laneId]" in text:
        yield "mask", lane_flags(waves.read(mask), wave), lanes("D0")
    elif "D0" in text:
        yield "result", waves.read(f"{file}8"), [scope["D0"].bits for scope in outcomes]
    if found := re.search(r"(VCC)\S* =|(D1)", text):
        yield "carry", lane_flags(waves.read(mask), wave), lanes(found[1] or found[2])
    if file == "s":
        yield "SCC", waves.read("scc"), [scope["SCC"].bits for scope in outcomes]
    if "EXEC" in name:
        yield "EXEC", [bits % 2**wave for bits in waves.read("exec_lo")], [scope["EXEC"].bits for scope in outcomes]


def elements(bits, kind, width, total):
    return [integer(kind, min(width, total), bits >> start) for start in range(0, total, width)]


class Verdict:
    def __init__(self):
        self.differences, self.opcodes, self.departures = [], set(), set()
        self.offered, self.spelled, self.refused = set(), set(), set()  # the manuals' opcodes, with their families

    def judge(self, name, where, got, wanted, type, sources):
        """`sources` has a column of bits and a type for each. Any NaN is as good as another."""
        for case in (case for case, bits in enumerate(got) if (bits ^ wanted[case]) % 2 ** type[2]):
            for index, (a, b) in enumerate(zip(elements(got[case], *type), elements(wanted[case], *type), strict=True)):
                if a.bits == b.bits or (a.is_nan and b.is_nan):
                    continue
                start = index * type[1] if "PK_" in name else 0
                given = [integer(kind, width, column[case] >> start) for column, kind, width in sources]
                tests = ((key, test) for key, (_, test) in DEPARTURES.items() if re.fullmatch(key, name))
                if not (key := next((key for key, test in tests if test(a, b, *given)), None)):
                    self.differences.append(f"{where}: {given} gives {a}, not {b}")
                    return
                self.departures.add(key)

    def instructions(self, lines, target, wave):
        """Those of the lines that exist and that the simulator models, each with its trial and its step."""
        seen = set()
        self.offered |= {trial[:2] for trial in lines.values()}
        for line, instruction in assemble(list(lines), target, wave).items():
            self.spelled.add(lines[line][:2])
            if (key := (instruction.opcode, *instruction.operands)) in seen:
                continue
            seen.add(key)
            try:
                step = step_of(instruction, target, wave)
            except Fault as fault:
                if "does not model the opcode" in fault.message:
                    self.refused.add(lines[line][:2])
                else:
                    self.differences.append(f"{target} {line}: {instruction.opcode} {fault.message}")
                continue
            self.opcodes.add(instruction.opcode)
            yield lines[line], line, step


def judge_arithmetic(verdict, family, target, wave, pattern=ARITHMETIC):
    chosen = (
        trial
        for trial in trials(family, pattern)
        if re.search(r"\b(D0|SCC|EXEC)[^=\n]* = ", trial.text) and not trial.name.endswith(f"EXEC_B{96 - wave}")
    )
    lines = {line: trial for trial in chosen for line in spellings(trial, wave)}
    for trial, line, step in verdict.instructions(lines, target, wave):
        columns = columns_of(trial)
        sources = [(columns[name], *type[:2]) for name, type in sources_of(trial).items()]
        sources.append((columns["D0"], *type_of("D0", trial.text)[:2]))
        for output, got, wanted in compare_arithmetic(trial, line, step, target, wave):
            type = result_type(trial.name, trial.text) if output == "result" else ("u", 64, 64)
            verdict.judge(trial.name, f"{target} {line}, {output}", got, wanted, type, sources)


def judge_atomics(verdict, family, target, wave):
    """Each lane updates a cell of its own in LDS, which a flat address reaches too."""
    lines = {}
    for trial in trials(family, ATOMIC):
        width, name = type_of(r"MEM\[(?:addr|ADDR)\]", trial.text)[2], trial.name.lower()
        result, data = register("v", 8, width), [register("v", n, width) for n in (0, 2)]
        if name.startswith("ds_"):
            lines[f"{name} {result}, v6, {', '.join(data[: 1 + ('DATA2' in trial.text)])}"] = trial
        else:
            operand = f"v[0:{width // 16 - 1}]" if "cmpswap" in name else data[0]
            for returns in ("glc", "sc0", "th:TH_ATOMIC_RETURN"):
                lines[f"{name} {result}, v[6:7], {operand} {returns}"] = trial
    around = assemble(["ds_write_b64 v6, v[4:5]", "ds_read_b64 v[8:9], v6"], "gfx950", 64).values()
    write, read = (step_of(instruction, target, wave) for instruction in around)
    addresses = [layout.LDS_APERTURE + case % wave * 8 for case in range(CASES)]
    for trial, line, step in verdict.instructions(lines, target, wave):
        kind, width, total = type_of(r"(?:MEM\[(?:addr|ADDR)\]|dst)", trial.text)
        old, first, second = (samples(kind, width, position) for position in (0, 1, 2))
        second = [old[case] if case % 3 == 0 else bits for case, bits in enumerate(second)]
        joined = [a % 2**total | b % 2**total << total for a, b in zip(first, second, strict=True)]
        registers = {"v0": [bits % 2**64 for bits in joined], "v2": second, "v4": old, "v6": addresses}
        waves = Waves(target, wave, CASES // wave, registers).run(write, step)
        outcomes = [
            pseudocode.run(
                family,
                trial.text,
                {
                    "MEM": integer("b", total, cell),
                    "DATA": Number("b", 2 * total, data),
                    "DATA2": integer("b", total, other),
                    "RETURN_DATA": Number("b", total, 0),
                },
            )
            for cell, data, other in zip(old, joined, second, strict=True)
        ]
        for variable, got in (("RETURN_DATA", waves.read("v8")), ("MEM", waves.run(read).read("v8"))):
            wanted, sources = [scope[variable].bits for scope in outcomes], [(old, kind, width), (first, kind, width)]
            verdict.judge(trial.name, f"{target} {line}, {variable}", got, wanted, (kind, width, total), sources)


def judge_lane_moves(verdict, family, target, wave):
    # The pseudocode of the permlanes reads inactive lanes, as they do with the bit FI.
    forms = ["s8, v0", "s8, v0, s2", "v8, s0, m0", "v8, v0", "v8, v0, v2 offset:12"]
    forms += ["v8, v0, s2, s4 op_sel:[1,0]", "v8, v0, v2 op_sel:[1,0]"]
    lines = {
        f"{trial.name.lower()}{encoding} {form}": trial
        for trial in trials(family, MOVES_LANES)
        for encoding in ("", "_e64")
        for form in forms
        if not (trial.name == "V_PERMLANE64_B32" and wave == 32)  # it does nothing, and its result counts as undefined
    }
    rng = random.Random(0)
    for trial, line, step in verdict.instructions(lines, target, wave):
        masks = [2**wave - 1, 1 << wave - 1, 0, *(rng.getrandbits(wave) for _ in range(5))]
        for mask in masks[:1] if "SWAP" in trial.name else masks:  # a swap's pseudocode leaves EXEC out
            vectors = {name: [rng.getrandbits(32) for _ in range(wave)] for name in ("v0", "v2", "v8")}
            scalars = {name: [rng.getrandbits(32)] for name in ("s0", "s2", "s4")}
            waves = Waves(target, wave, 1, {**vectors, **scalars, "m0": scalars["s2"], "exec_lo": [mask]}).run(step)
            numbers = {f"S{index}": bits for index, (bits,) in enumerate(scalars.values())}
            numbers |= {"SRC0": 0, "ADDR": 0, "SRC1": 1, "DATA0": 1, "VDST": 2, "OFFSET": 12, "D0": 0}
            numbers |= {"WAVE64": wave == 64, "WAVE32": wave == 32, "wave32": wave == 32, "EXEC_LO": mask}
            scope = {name: integer("u", 32, bits) for name, bits in numbers.items()} | {"EXEC": Number("b", 64, mask)}
            scope["VGPR"] = [[Number("b", 32, bits) for bits in lane] for lane in zip(*vectors.values(), strict=True)]
            pseudocode.run(family, trial.text, scope)
            wanted = {name: [lane[index].bits for lane in scope["VGPR"]] for index, name in enumerate(vectors)}
            for name, column in (wanted | ({"s8": [scope["D0"].bits]} if " s8" in line else {})).items():
                where = f"{target} wave{wave} {line} under {mask:#x}, {name}"
                verdict.judge(trial.name, where, waves.read(name), column, ("u", 32, 32), [])


@pytest.fixture(scope="module")
def verdict():
    pytest.importorskip("tinygrad")
    verdict = Verdict()
    for machine in MACHINES:
        judge_arithmetic(verdict, *machine)
        judge_atomics(verdict, *machine)
    for machine in MACHINES + OTHER_SIZES:
        judge_lane_moves(verdict, *machine)
    return verdict


def rows():
    """The floating-point table serves both units."""
    return {
        *(f"V_{name}" for name in integers.VECTOR),
        *(f"S_{name}" for name in integers.SCALAR),
        *floats.float_operations(find_target()),
        *(f"atomic {name}" for name in atomics.INTEGER),
        *decoder.LANE_MOVES,
    }


def rows_of(opcode):
    name = re.sub(r"_(e32|e64|t16|nosdst|SAVEEXEC|WREXEC|gfx9|opsel)", "", opcode)
    inner = re.sub(r"^V_PK_|^[SV]_", "", name)
    atomic = re.match(r"(?:DS|FLAT_ATOMIC)_([A-Z_]+?)(_RTN|_X2|_[BIUF]\d)", opcode)
    return {opcode, name, name[2:], inner, name[:2] + inner, f"atomic {atomic and atomic[1]}"}


def unjudged(verdict):
    """The rows that no opcode reached, by reason. Those with none are under None."""
    groups = {}
    for row in sorted(rows().difference(*map(rows_of, verdict.opcodes))):
        reason = next((reason for reason, pattern in UNJUDGED.items() if re.fullmatch(pattern, row, re.VERBOSE)), None)
        groups.setdefault(reason, []).append(row)
    return groups


def test_the_simulator_agrees_with_the_pseudocode(verdict):
    assert verdict.differences == []


@pytest.mark.long
def test_compiled_code_agrees_with_the_pseudocode(monkeypatch):
    """A sample. `pytest --compiled` judges all rows that way."""
    pytest.importorskip("tinygrad")
    monkeypatch.setattr(heat, "IS_EAGER", True)
    verdict = Verdict()
    judge_arithmetic(verdict, *MACHINES[3], re.compile(r"[SV]_(MUL|BFE|MAX|LSHL|FMA|CVT_[IU]32)_(?!.*(MIX|[FB][PF]8))"))
    judge_atomics(verdict, *MACHINES[3])
    assert len(verdict.opcodes) > 100
    assert verdict.differences == []


def test_each_listed_departure_occurs(verdict):
    assert verdict.departures == set(DEPARTURES)


def test_each_row_is_judged_or_listed(verdict):
    assert unjudged(verdict).get(None) is None


def test_a_row_is_judged_in_each_family_that_has_it(verdict):
    missed = verdict.refused | verdict.offered - verdict.spelled
    assert [(family, name) for family, name in sorted(missed) if not re.fullmatch(WITHOUT_ROW, name, re.VERBOSE)] == []


def test_the_manual_has_the_numbers(verdict):
    page, groups = (Path(__file__).parents[3] / "docs/simulator.md").read_text(), unjudged(verdict)
    judged = len(rows()) - sum(map(len, groups.values()))
    page = " ".join(page.split())
    assert f"{judged} of the {len(rows())} rows" in page
    assert [reason for reason in UNJUDGED if f"| {reason} | {len(groups[reason])} |" not in page] == []


def test_the_parts_of_two_over_pi_are_those_that_llvm_folds():
    pairs = list(itertools.product([0, 1023, 1077, 1078, 1500, 1967, 1968, 2046], range(3)))
    pairs += [(1023, segment) for segment in range(3, 19)]
    source = "".join(
        f"define double @f{index}() {{\n%part = call double @llvm.amdgcn.trig.preop.f64("
        f"double 0x{exponent << 52 | index:016X}, i32 {segment})\nret double %part }}\n"
        for index, (exponent, segment) in enumerate(pairs)
    )
    command = [need("opt-22"), "-mtriple=amdgcn-amd-amdhsa", "-passes=instcombine", "-S"]
    folded = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    wanted = [int(bits, 16) for bits in re.findall(r"ret double (0x\w+)", folded)]
    (instruction,) = assemble(["v_trig_preop_f64 v[8:9], v[0:1], v2"], "gfx950", 64).values()
    exponents, segments = zip(*pairs + [(0, 0)] * (64 - len(pairs)), strict=True)
    waves = Waves("gfx950", 64, 1, {"v0": [exponent << 52 for exponent in exponents], "v2": segments})
    assert waves.run(step_of(instruction, "gfx950", 64)).read("v8")[: len(pairs)] == wanted


def test_a_new_row_is_noticed(monkeypatch, verdict):
    monkeypatch.setitem(integers.VECTOR, "NEW_U32", integers.VECTOR["ADD_U32"])
    assert unjudged(verdict)[None] == ["V_NEW_U32"]


def test_a_wrong_move_between_lanes_is_noticed(monkeypatch):
    pytest.importorskip("tinygrad")
    monkeypatch.setattr(
        model, "decode", lambda name: decoder.decode(name.replace("PERMLANE16_SWAP", "PERMLANE32_SWAP"))
    )
    verdict = Verdict()
    judge_lane_moves(verdict, *MACHINES[0])
    assert verdict.differences
    assert all("v_permlane16_swap" in difference for difference in verdict.differences)


@pytest.mark.parametrize(
    ("table", "opcode", "change"),
    [
        (integers.VECTOR, "V_SUBREV_U32", ("function", lambda a, b: a - b)),
        (integers.VECTOR, "V_ADD_CO_U32", ("flag", lambda total, a, b: total <= a)),
        (integers.SCALAR, "S_MAX_I32", ("flag", lambda result, a, b: a > b)),
        (floats.float_operations(find_target("gfx950")), "V_MIN_F32", ("function", np.fmin)),
        (floats.float_operations(find_target("gfx950")), "V_FMA_F64", ("function", lambda a, b, c: a * b + c)),
        (floats.float_operations(find_target("gfx950")), "V_RNDNE_F32", ("function", lambda x: np.floor(x + 0.5))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_row_is_noticed(monkeypatch, table, opcode, change):
    pytest.importorskip("tinygrad")
    monkeypatch.setattr(table[opcode[2:]], *change)
    verdict = Verdict()
    judge_arithmetic(verdict, *MACHINES[0], re.compile(opcode + "$"))
    assert verdict.differences
    assert all(" gives " in difference for difference in verdict.differences)
