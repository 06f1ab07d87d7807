"""In divergent programs, ballots and reductions see the same lanes on a device as on simulated AMDGPU."""

import random

import numpy as np
import pytest

import wavecc
from support.c_frontend import MASKED
from support.spirv import compiled, sweep_seeds

LANES = 8  # lavapipe's default, and no more than any GPU has


class Generator:
    """Writes a function whose result depends on which lanes were active at each of its observations."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.labels = 0

    def function(self):
        body = self.statements(3, in_loop=False, labels=[])
        return f"#include <gpuintrin.h>\nunsigned f(unsigned x) {{\nunsigned h = 0;\n{body}\nreturn h;\n}}\n"

    def condition(self):
        test = f"((x >> {self.rng.randrange(28)}) & {self.rng.choice([1, 3])})"
        return self.rng.choice([test, f"!{test}", test, f"({test} {self.rng.choice(['&&', '||'])} x % 3)"])

    def observation(self):
        seen = self.rng.choice(
            [
                "(unsigned)__gpu_lane_mask()",
                f"(unsigned)__gpu_ballot(-1, {self.condition()})",
                f"{MASKED}add_i32(x, -1ull, {self.rng.randrange(2)})",
                f"{MASKED}umax_i32(x, 0x5555555555555555ull << (__gpu_lane_id() & 1), 0)",
            ]
        )
        return f"h = h * {self.rng.randrange(3, 999, 2)} + {seen}; x = x * 69069 + 1;"

    def statements(self, depth, in_loop, labels):
        return "\n".join(self.statement(depth, in_loop, labels) for _ in range(self.rng.randint(1, 2)))

    def statement(self, depth, in_loop, labels):
        def inner(in_loop=in_loop, labels=labels):
            return f"{{\n{self.statements(depth - 1, in_loop, labels)}\n}}"

        kind = self.rng.choice(["if", "else", "for", "do", "switch", "label", "jump"] if depth else ["see", "jump"])
        after = self.observation()
        if kind == "label":
            self.labels += 1
            label = f"out{self.labels}"
            return f"{inner(labels=[*labels, label])}\n{label}: {after}"
        jumps = ["return h", *(f"goto {label}" for label in labels * 2), *["break", "continue"] * in_loop]
        return {
            "see": lambda: "",
            "jump": lambda: f"if ({self.condition()}) {{ {self.observation()} {self.rng.choice(jumps)}; }}",
            "if": lambda: f"if ({self.condition()}) {inner()}",
            "else": lambda: f"if ({self.condition()}) {inner()} else {inner()}",
            "for": lambda: f"for (unsigned i = x >> 30; i; i--) {inner(True)}",
            "do": lambda: f"{{ unsigned i = x >> 30; do {inner(True)} while (i--); }}",
            "switch": lambda: f"switch (x >> 30) {{ case 0: {inner()} case 1: {inner()} break; case 3: {inner()} }}",
        }[kind]() + f"\n{after}"


def check(seed, level):
    source = Generator(seed).function()
    inputs = np.random.default_rng(seed).integers(0, 2**32, (16, LANES), np.uint32)
    expected = wavecc.compile(source, "gfx1100", optimization=level).call("f", inputs)
    assert compiled(source, level).call("f", inputs).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(4))
def test_lanes_meet_where_they_do_on_amdgpu(seed, device):
    check(seed, level=seed % 2 * 2)


def test_a_jump_into_a_loop(device):
    source = """
    unsigned f(unsigned x) {
      unsigned n = 0;
      if (x & 1) goto middle;
      do { n += 10; middle: n += 1; } while (n < x);
      return n * 256 + __builtin_amdgcn_read_exec();
    }"""
    for level in (0, 2):
        results = compiled(source, level).call("f", np.array([0, 1, 12, 13], np.uint32))
        assert results.tolist() == [n * 256 + 15 for n in (11, 1, 22, 23)]


if __name__ == "__main__":
    sweep_seeds(check)
