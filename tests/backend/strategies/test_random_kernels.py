"""Reductions of every method, nested in random divergent branches and loops. The oracle steps all lanes in NumPy."""

import random

import numpy as np
import pytest

import wavecc
from support.tools import need

TARGETS = [("gfx900", 64), ("gfx942", 64), ("gfx1030", 64), ("gfx1100", 32), ("gfx1100", 64), ("gfx1201", 32)]
OPERATIONS = {"add": np.add, "mul": np.multiply, "xor": np.bitwise_xor, "umin": np.minimum, "or": np.bitwise_or}
# Each mask in C, and the group of each lane under it.
MASKS = {
    "masks[t]": lambda state: state["groups"],
    "~0ull": lambda state: state["t"] * 0,
    "__builtin_amdgcn_read_exec()": lambda state: state["t"] * 0,
    "3ull << (t & 62)": lambda state: state["t"] // 2,
    "0xFFull << (t & 56)": lambda state: state["t"] // 8,
    "0x5555555555555555ull << (t & 1)": lambda state: state["t"] % 2,
}
KERNEL = """__attribute__((amdgpu_kernel)) void k(unsigned *as, unsigned *bs, const unsigned long *masks, unsigned n) {{
  unsigned t = __builtin_amdgcn_workitem_id_x(), a = as[t], b = bs[t];
  {}
  as[t] = a, bs[t] = b;
}}"""


def block(rng, depth):
    """Returns C text, and a function that applies it to the state in the lanes that are on."""
    texts, steps = zip(*(statement(rng, depth) for _ in range(rng.randint(1, 3))), strict=True)
    return "{\n" + "\n".join(texts) + "\n}", lambda state, on: [step(state, on) for step in steps]


def statement(rng, depth):
    name, kind = rng.choice("ab"), rng.random() if depth else 1
    if kind < 0.25:
        (yes, run_yes), (no, run_no), bit = block(rng, depth - 1), block(rng, depth - 1), rng.randrange(6)

        def branch(state, on):
            taken = state[name] >> bit & 1 == 1
            run_yes(state, on & taken)
            run_no(state, on & ~taken)

        return f"if ({name} >> {bit} & 1) {yes} else {no}", branch
    if kind < 0.45:
        body, run_body = block(rng, depth - 1)

        def loop(state, on):
            passes = state[name] % 3
            for done in (0, 1):
                run_body(state, on & (passes > done))

        return f"for (unsigned i = {name} % 3; i; i--) {body}", loop
    operation, value, mask = rng.choice(list(OPERATIONS)), rng.choice("aabn"), rng.choice(["masks[t]", *MASKS])

    def reduce(state, on):
        groups, totals = MASKS[mask](state), np.zeros_like(state[name])
        for lane in np.flatnonzero(on):
            totals[lane] = OPERATIONS[operation].reduce(state[value][on & (groups == groups[lane])], dtype=np.uint32)
        state[name] = np.where(on, state[name] * 5 + totals + state["t"], state[name])

    builtin = f"__builtin_amdgcn_wave_reduce_wrt_divergent_mask_{operation}_i32"
    return f"{name} = {name} * 5 + {builtin}({value}, {mask}, {rng.choice([0, 0, 1, 2])}) + t;", reduce


@pytest.mark.parametrize("seed", range(12))
def test_random_kernel(seed):
    need("llc-22")
    rng, (target, wave) = random.Random(seed), TARGETS[seed % len(TARGETS)]
    text, run = block(rng, 3)
    groups = np.array([rng.randrange(rng.choice([1, 3, 40])) for _ in range(wave)])
    masks = np.array([sum(1 << int(lane) for lane in np.flatnonzero(groups == group)) for group in groups], np.uint64)
    a, b = np.random.default_rng(seed).integers(0, 2**32, (2, wave), np.uint32)
    state = {"a": a, "b": b, "n": np.full(wave, 77, np.uint32), "t": np.arange(wave, dtype=np.uint32), "groups": groups}
    run(state, np.ones(wave, bool))
    program = wavecc.compile(KERNEL.format(text), target, wave, optimization=rng.choice([0, 2, 2, 3]))
    stock = wavecc.compile(program.emit("stock-ll"), language="ll", optimization=0)  # which keeps our names
    for code, stage in [(program, "mir"), (program, "final"), (stock, "mir")]:
        got = a.copy(), b.copy()
        code.run("k", *got, masks, 77, stage=stage)
        np.testing.assert_array_equal(got, [state["a"], state["b"]])
