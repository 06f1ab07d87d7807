"""From an opcode's pseudocode to its spellings in assembly, operands to try it on, and the results that are due."""

import functools
import itertools
import math
import random
import re
from typing import NamedTuple

from support import pseudocode
from support.errata import CORRECTIONS
from support.typed_numbers import FORMATS, Number, encode, integer

CASES = 256
LITERAL = 0x40493C01


def edges(kind, width):
    if format := FORMATS.get((kind, width)):
        infinity, normal, sign = encode(format, math.inf), 1 << format[1], 1 << width - 1
        some = [encode(format, value) for value in (0.0, -0.0, 1.0, -1.0, 2.5, math.inf, -math.inf, math.nan)]
        more = [encode(format, value) for value in (0.5, 1.5, 255.5, 32767.5, 65520.0, 2.0**31, 2.0**32, 2.0**-30)]
        more += [more[0] - 1, more[5] - 1, encode(format, 2.0 ** format[1]) + 1, normal - 1, normal, infinity - 1]
        return [*some, infinity + 1, 1, sign + normal - 1, infinity - 1], more + [bits | sign for bits in more]
    top = 1 << width - 1
    some = [0, 1, 2, 31, 32, top - 1, top, top + 1, -2, -1, 0xFF, 1 << width // 2]
    more = [3, 8, 15, 16, 63, 64, 0x7F, 0x80, 0x100, 0x7FFF, 0x8000, 0xFFFF, 0x7FFFFF, 0x800000, 0x0C0D0809, 0x0A0B0407]
    return [n % (2 * top) for n in some], [n % (2 * top) for n in more + [-n for n in more]]


@functools.cache
def samples(kind, width, position):
    """Every pair of the chief edge values in the first two sources, and then other edges, small numbers and any bits.
    A narrow type has more of its values above it."""
    rng, (chief, others) = random.Random(f"{kind}{width} {position}"), edges(kind, width)
    format = FORMATS.get((kind, width))

    def draw():
        small = encode(format, rng.gauss(0, 10)) if format else rng.randrange(-40, 70) % 2**width
        field = rng.getrandbits(width) if format else (rng.randrange(70) << 16 | rng.randrange(64)) % 2**width
        return rng.choice([rng.choice(chief), rng.choice(others), small, field, rng.getrandbits(width)])

    pairs = [pair[position] for pair in itertools.product(chief, chief)] if position < 2 else []
    column = pairs + (others if position == 0 else [])
    column += [draw() for _ in range(CASES - len(column))]
    return [bits + sum(draw() << start for start in range(width, 64, width)) & 2**64 - 1 for bits in column]


def type_of(name, text):
    """The type as which the pseudocode reads or writes a register, and the register's width."""
    text = text.replace("SCC = D0.u64", "") if "D0.i32 =" in text else text
    views = re.findall(rf"\b{name}(?:\.\w+)?(?:\[[^\]]*\])?\.(bf|[biuf])(16|32|64)\b(?!\[laneId)", text)
    kind, width = max(views, key=lambda view: ("f" in view[0], view[1]), default=("u", "32"))
    is_wide = re.search(rf"\b{name}(\.\w64(?!\[laneId)|(\.\w+)?\[(63|55|OPSEL))", text)
    return kind, int(width), 64 if is_wide else 32


def register(file, number, width):
    return f"{file}[{number}:{number + 1}]" if width == 64 else f"{file}{number}"


class Trial(NamedTuple):
    """An opcode of a manual, and the modifiers that its pseudocode looks at."""

    family: str
    name: str
    text: str
    suffix: str = ""
    settings: tuple = ()


def trials(family, pattern):
    for name, text in pseudocode.manual(family).items():
        if not pattern.match(name):
            continue
        for opcodes, slip, meant in CORRECTIONS:
            text = re.sub(slip, meant, text) if re.match(opcodes, name) else text
        if name.endswith(("_IU8", "_IU4")):
            variants = [(f"neg_lo:[{n & 1},{n >> 1},0]", (("NEG", n),)) for n in range(4)]
        elif "_MIX" in name:
            variants = [
                (
                    f"op_sel:[{a & 1},{a >> 1 & 1},{a >> 2}] op_sel_hi:[{b & 1},{b >> 1 & 1},{b >> 2}]",
                    (("OPSEL", a), ("OPSEL_HI", b)),
                )
                for a, b in ((0, 0), (1, 3), (6, 7), (2, 4))
            ]
        elif name == "V_PK_MOV_B32":
            variants = [(f"op_sel:[{n & 1},{n >> 1}]", (("OPSEL", n),)) for n in range(4)]
        elif "BITOP3" in name:
            variants = [(f"bitop3:{n}", (("TTBL", n),)) for n in (0xF0, 0xCC, 0xAA, 0x69)]
            text = text.split(";", 1)[1].replace("D.", "D0.")  # after the table is gathered from the encoding
        else:
            variants = [("", ())]
        yield from (Trial(family, name, text, *variant) for variant in variants)


def sources_of(trial):
    if "_MIX" in trial.name:
        return {f"S{i}": ("f", 16 if trial.settings[1][1] >> i & 1 else 32, 32) for i in range(3)}
    if found := re.fullmatch(r"V_CMPX?_(?:F|T|TRU)_(\w)(\d+)", trial.name):  # it looks at neither source
        return dict.fromkeys(("S0", "S1"), (found[1].lower(), int(found[2]), max(int(found[2]), 32)))
    return {name: type_of(name, trial.text) for name in ("S0", "S1", "S2") if re.search(rf"\b{name}\b", trial.text)}


def spellings(trial, wave):
    """The ways in which the opcode might be written. The assembler says which exist."""
    name, text, file = trial.name, trial.text, "s" if re.match("S_|V_S_", trial.name) else "v"
    sources = [register(file, 2 * int(source[1]), type[2]) for source, type in sources_of(trial).items()]
    if "SIMM" in text:
        is_whole = "SIMM32.f32" in text
        sources.insert(1 if "MK_F" in name else len(sources), hex(LITERAL if is_whole else short_literal(name)))
    result = [register(file, 8, type_of("D0", text)[2])] if re.search(r"\bD0\b(?!.u64\[laneId)", text) else []
    vcc = "vcc" if wave == 64 else "vcc_lo"
    for encoding, mask_out, mask_in in (("_e32", vcc, vcc), ("_e64", register("s", 10, wave), register("s", 12, wave))):
        for outs, ins in itertools.product(([], [mask_out]), ([], [mask_in])):
            if (ins and "VCC" not in text) or (outs and not re.search("VCC|D1|CMP", text + name)):
                continue
            if file == "v" or not (outs or ins):
                operands = ", ".join(result + outs + sources + ins)
                for suffix in (encoding, "") if encoding == "_e64" else (encoding,):
                    yield f"{name.lower()}{suffix} {operands} {trial.suffix}"


def short_literal(name):
    return 0xC248 if name.endswith("F16") else 0x8000


def columns_of(trial):
    types = {"D0": type_of("D0", trial.text), **sources_of(trial)}
    columns = {name: samples(*type[:2], 3 if name == "D0" else int(name[1])) for name, type in types.items()}
    if "DIV_SCALE" in trial.name:  # its first source must be one of the others
        pairs = list(zip(columns["S0"], columns["S1"], strict=True))
        columns |= {"S0": [pair[flag] for pair, flag in zip(pairs, FLAGS, strict=True)], "S2": columns["S0"]}
    return columns


FLAGS = [random.Random(index).getrandbits(1) for index in range(CASES)]


@functools.cache
def interpreted(trial, wave):
    """Each case's variables after the pseudocode has run."""
    columns, outcomes = columns_of(trial), []
    widths = {name: type[2] for name, type in {"D0": type_of("D0", trial.text), **sources_of(trial)}.items()}
    settings = {"OPSEL": 0, "ROUND_MODE": 0, "SIMM16": short_literal(trial.name), **dict(trial.settings)}
    settings["SIMM32"] = LITERAL if "SIMM32.f32" in trial.text else settings["SIMM16"]
    fixed = {name: Number("b", 32, bits) for name, bits in settings.items()}
    fixed |= {"D1": Number("b", 1, 0), "EXEC": Number("b", 64, 0)}
    for case, flag in enumerate(FLAGS):
        lane = case % wave
        scope = {name: integer("b", widths[name], column[case]) for name, column in columns.items()}
        scope["S"] = [scope.get(f"S{index}") for index in range(3)]
        scope |= fixed | {"laneId": Number("i", 32, lane), "SCC": Number("u", 1, flag)}
        scope["VCC"] = Number("b", 64, flag << lane)
        if "EXEC" in trial.name:
            scope["EXEC"] = integer("b", wave, samples("u", wave, 1)[case])
        outcomes.append(pseudocode.run(trial.family, trial.text, scope))
    return outcomes


def result_type(name, text):
    """The type of the result's elements, and how many bits of the register it fills."""
    found = re.search(r"_(BF|[BIUF])(16|32|64)", name)
    kind, width = (found[1].lower(), int(found[2])) if found else ("u", 32)
    is_short = re.search(r"D0\.\w+16 =|16'0, tmp|D0\[15 : 0\] = tmp", text)
    return kind, width, 16 if is_short else type_of("D0", text)[2]
