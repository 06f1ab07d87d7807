"""Random structs have clang's sizes, alignments, offsets and bit positions, and random enums its values and types."""

import random
import re
import subprocess

import pytest

from support.c_frontend import translate, verified
from support.tools import need

INTEGERS = {"char": 8, "unsigned short": 16, "int": 32, "unsigned long": 64, "_Bool": 1, "enum tiny": 8}
OTHERS = ["float", "double", "_Float16", "void *", "__attribute__((address_space(3))) int *", "loose", "__int128"]
PRELUDE = "enum __attribute__((packed)) tiny { one = 1 }; typedef int loose __attribute__((aligned(2)));\n"


def random_records(rng, count):
    """The declarations, and constant expressions about them."""
    lines, facts, types = [PRELUDE], [], []
    for index in range(count):
        name, members = f"{rng.choice(['struct', 'struct', 'union'])} r{index}", []
        for member in (f"m{i}" for i in range(rng.randint(1, 6))):
            attribute = rng.choice([""] * 8 + [" __attribute__((packed))", " __attribute__((aligned(8)))"])
            if rng.random() < 0.45:
                type = rng.choice(list(INTEGERS))
                width = rng.randint(0, INTEGERS[type])
                members.append(f"{type} {member if width and rng.random() < 0.8 else ''} : {width}{attribute};")
            else:
                type = rng.choice([*INTEGERS, *OTHERS, *types[-3:]])
                members.append(f"{type} {member}{rng.choice(['', '', '[3]'])}{attribute};")
                facts += [f"__builtin_offsetof({name}, {member})", f"__alignof__((({name} *)0)->{member})"]
        attribute = rng.choice([""] * 4 + ["__attribute__((packed))", "__attribute__((aligned(16)))"])
        lines.append(f"{name} {{ {' '.join(members)} char end; }} {attribute};\n")
        facts += [f"sizeof({name})", f"_Alignof({name})", f"__builtin_offsetof({name}, end)"]
        types.append(name)
    return "".join(lines), facts


def random_enums(rng, count):
    """Each enumerator builds on the one before, whose type may change at the closing brace."""
    lines, facts = [], []
    starts = ["1", "1u", "-1", "1u << 31", "0x7fffffff", "0xffffffff", "1L << 31", "1L << 40", "1ull << 40", "'a'"]
    for index in range(count):
        a, b, c = (f"{letter}{index}" for letter in "abc")
        step = rng.choice(["", f"= {a} + 1u", f"= sizeof {a}", f"= {a} - {a} - 1 < 0", f"= (long)~{a}", "= -1"])
        fixed = rng.choice(["", "", "", ": long"])
        lines.append(f"enum e{index} {fixed} {{ {a} = {rng.choice(starts)}, {b} {step}, {c} = sizeof {b} }};\n")
        facts += [b, c, f"sizeof {a}", f"sizeof {c}", f"{c} - 9 < 0", f"sizeof(enum e{index})"]
    return "".join(lines), facts


@pytest.mark.parametrize("generate", [random_records, random_enums])
def test_layouts_match_clang(generate):
    declarations, facts = generate(random.Random(1), 300)
    source = declarations + f"long facts[] = {{{', '.join(facts)}}};"
    command = [need("clang-22"), "--target=amdgcn-amd-amdhsa", "-nogpulib", "-w", "-S", "-emit-llvm", "-xc", "-", "-o-"]
    theirs = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout

    def values(ir):
        return dict(zip(facts, re.findall(r"i64 (-?\d+)", re.search(r"@facts.*", ir)[0]), strict=True))

    assert values(verified(translate(source)[0])) == values(theirs)
