"""Generated C programs give gcc's results on a Vulkan device. With a first seed and a count, this runs more of them."""

import random

import numpy as np
import pytest

from support.c_frontend import gcc_results
from support.c_generator import generate
from support.spirv import compiled, sweep_seeds

KERNEL = """
__attribute__((amdgpu_kernel)) void kernel(unsigned long *results, const int *inputs) {
  results[__builtin_amdgcn_workitem_id_x()] = checksum(inputs[__builtin_amdgcn_workitem_id_x()]);
}
"""


def check(seed, level):
    source, rng = generate(seed), random.Random(seed)
    inputs = [0, -1, 2**31 - 1, -(2**31), *(rng.randrange(-(2**31), 2**31) >> rng.randrange(26) for _ in range(28))]
    expected = gcc_results(source, ["checksum"], inputs)["checksum"]
    results = np.zeros(len(inputs), np.uint64)
    program = compiled(source.replace("unsigned long checksum", "static unsigned long checksum") + KERNEL, level)
    program.run("kernel", results, np.array(inputs, np.int32), block=len(inputs))
    assert results.tolist() == expected


@pytest.mark.parametrize("seed", range(4))
def test_generated_program_gives_gcc_results(seed, device):
    check(seed, level=seed % 4)


if __name__ == "__main__":
    sweep_seeds(check)
