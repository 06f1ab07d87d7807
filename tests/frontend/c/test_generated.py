"""Generated programs give gcc's results in the simulator, at -O0 and -O2.

pytest runs a few seeds. For a longer run, or to see one program:

    PYTHONPATH=tests python tests/frontend/c/test_generated.py 2000 [--first SEED]
    PYTHONPATH=tests python tests/frontend/c/test_generated.py --show SEED
"""

import argparse
import random
import sys

import numpy as np
import pytest

import wavecc
from support.c_frontend import gcc_results
from support.c_generator import generate

TARGETS = [("gfx1100", 32), ("gfx942", 64), ("gfx1201", 32), ("gfx900", 64), ("gfx1030", 64)]
KERNEL = """
__attribute__((amdgpu_kernel)) void kernel(unsigned long *results, const int *inputs) {
  results[__builtin_amdgcn_workitem_id_x()] = checksum(inputs[__builtin_amdgcn_workitem_id_x()]);
}
"""


def faults_of(seed):
    """Even seeds run as a plain function and odd ones in a kernel, on the targets in turn."""
    source, (target, wave) = generate(seed), TARGETS[seed % len(TARGETS)]
    rng = random.Random(seed)
    inputs = [
        0,
        -1,
        2**31 - 1,
        -(2**31),
        *(rng.randrange(-(2**31), 2**31) >> rng.randrange(26) for _ in range(wave - 4)),
    ]
    expected = gcc_results(source, ["checksum"], inputs)["checksum"]
    if seed % 2:
        source = source.replace("unsigned long checksum", "static unsigned long checksum") + KERNEL
    faults = []
    for level in (0, 2):
        results = np.zeros(wave, np.uint64)
        try:
            program = wavecc.compile(source, target=target, wave=wave, optimization=level)
            if seed % 2:
                program.run("kernel", results, np.array(inputs, np.int32), block=wave)
            else:
                results = program.call("checksum", np.array(inputs, np.int32))
            wrong = [value for value, got, want in zip(inputs, results.tolist(), expected, strict=True) if got != want]
            fault = f"{len(wrong)} lanes differ from gcc, such as for the input {wrong[0]}" if wrong else None
        except wavecc.Error as error:
            fault = str(error)
        if fault:
            faults.append(f"seed {seed}, {target} wave{wave}, -O{level}: {fault}")
    return faults


# With the seeds that exposed faults in LLVM 22: unsigned divisions, and hoisting in StructurizeCFG.
@pytest.mark.parametrize("seed", [*range(10), 35, 65, 146, 196, 749, 776, 1356, 1606])
def test_generated_program_gives_gcc_results(seed):
    assert faults_of(seed) == []


def main():
    parser = argparse.ArgumentParser(description="Compare generated C programs with gcc.")
    parser.add_argument("count", type=int, nargs="?", default=100)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--show", type=int, metavar="SEED", help="print this seed's program")
    options = parser.parse_args()
    if options.show is not None:
        print(generate(options.show))
        return 0
    failed = 0
    for seed in range(options.first, options.first + options.count):
        faults = faults_of(seed)
        failed += bool(faults)
        for fault in faults:
            print(fault, flush=True)
    print(f"{options.count - failed} of {options.count} programs gave gcc's results at -O0 and -O2")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
