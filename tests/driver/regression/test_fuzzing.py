"""Damaged regression files end in a verdict or a located error. `python THIS_FILE COUNT` tries more of them."""

import random
import re
import sys

from support import ROOT
from wavecc.common.diagnostics import Error, diagnostics_of
from wavecc.driver.regression import reader, runner, update

SAMPLE = (ROOT / "tests/files" / "version_1.c").read_bytes()
PIECES = [
    *b"( ) [ ] {{ }} [[ ]] , : = * + - _ << . \\ ' \" /* // # nan None wave 1e999 0.5 -1 0 [] () (1,) 1<<64".split(),
    *b"approx( bits( range( int8( float32([1]) CHECK: CHECK-NOT: CHECK-LABEL: EXPECT: FAULT: exec= [[#".split(),
    *(b"\n", b"\r", b"\t", b"\xe9", b"\x00", b"\xc2\xb2", b"\x0c", b"\n// ", b"9" * 5000),
]


def damaged(seed):
    """The sample's code with a few of its steps, and a few of their words replaced."""
    dice = random.Random(seed)
    head, *blocks = SAMPLE.split(b"\n\n")
    kept = [block for block in blocks if b";" in block or b"#define" in block or dice.random() < 0.2]
    lines = b"\n\n".join([head, *kept]).split(b"\n")
    for _ in range(dice.randint(1, 2)):
        number = dice.choice([number for number, line in enumerate(lines) if number > 1 and line.startswith(b"//")])
        words = re.findall(rb"\w+|.", lines[number], re.DOTALL)
        start = dice.randrange(len(words))
        words[start : start + dice.choice([0, 1, 1, 1, 2, 5])] = dice.choices(PIECES, k=dice.choice([0, 1, 1, 2]))
        lines[number] = b"".join(words)
    return b"\n".join(lines)


def read(data):
    try:
        return reader.read("fuzzed.c", data)
    except Error as error:
        assert diagnostics_of(error)[0].location.line, error
        return None


def run_and_update(seed):
    if not (file := read(data := damaged(seed))):
        return False
    file.stages = ["mir"]
    outcome = runner.run(file, file.configurations[0])
    outcome.report()
    read(update.updated(file, data, [outcome]))
    return True


def test_the_reader_survives():
    assert 100 < sum(read(damaged(seed)) is not None for seed in range(1_500)) < 1_400


def test_the_runner_and_the_updater_survive():
    assert sum(map(run_and_update, range(100))) > 20


if __name__ == "__main__":
    for seed in range(100, int(sys.argv[1])):
        try:
            run_and_update(seed)
        except Exception:
            print(f"seed {seed}")
            raise
