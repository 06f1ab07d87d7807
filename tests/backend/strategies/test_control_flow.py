"""Several calls in a function, and calls in branches and loops: each function is written in C and in NumPy."""

import numpy as np
import pytest

import wavecc
from support.reductions import PRELUDE, STAGES, assert_verifies, call, cases_for, expect, subject_of
from support.tools import need

SOURCE = """
#define R(name, value, mask) REDUCE(name##_i32, value, mask, S)
#define FOURS (0xFul << (LANE & ~3))

unsigned several(unsigned v, u64 m) {
  unsigned a = R(add, v, m), b = R(umax, v * 3, m), c = R(xor, v + 1, m);
  return a + b * c + R(add, a ^ v, FOURS) + (unsigned)REDUCE(add_i64, (u64)v << 8, m, S);
}

unsigned branches(unsigned v, u64 m) {
  unsigned r = R(umin, v, m);
  if (v & 1) r += R(add, v, m);
  else if (v & 2) r -= R(umax, v, ~0ul);
  else r ^= R(or, v, m);
  return r + R(add, r, m);
}

unsigned loops(unsigned v, u64 m) {
  unsigned r = v;
  for (unsigned i = 0; i < (v & 3); i++) {
    if (v >> 2 + i & 1) continue;
    r += R(add, r + i, m) + R(xor, r, ~0ul);
  }
  return r + R(umax, r, m);
}

unsigned after_loop(unsigned v, u64 m) {
  unsigned r = v, i = 0;
  do r += R(add, r, m); while (++i < (v & 3));
  return R(add, r, m);
}

unsigned uniform_at_first(unsigned v, u64 m) {
  unsigned trips = 0;
  while (__builtin_amdgcn_ballot_w64(1) && trips < (v & 3)) trips++;
  return R(add, trips, m) + R(add, v & 1 ? 5u : 7u, m) + R(add, 3u, m);
}

unsigned stale_exec(unsigned v, u64 m) {
  u64 odd = __builtin_amdgcn_ballot_w64(v & 1);
  if (v & 2) return R(add, v, v & 1 ? odd : ~odd);
  return 0;
}

static unsigned helper(unsigned v, u64 m) { return R(add, v, m); }
unsigned calls(unsigned v, u64 m) { return v & 1 ? helper(v, m) : helper(v, m) + 1; }

__attribute__((amdgpu_kernel)) void kernel(unsigned *out, const unsigned *values, const u64 *masks, unsigned k) {
  unsigned i = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_wavefrontsize() + __builtin_amdgcn_workitem_id_x();
  unsigned r = R(add, k, masks[i]);
  for (unsigned j = 0; j < k; j++)
    if (values[i] >> j & 1) r += R(add, values[i], masks[i]);
  out[i] = r;
}
"""
ALL = 2**64 - 1


def R(name, values, masks, active):
    return expect(f"{name}_i32", values, masks, active)


def several(v, m, on):
    a, b, c = R("add", v, m, on), R("umax", v * 3, m, on), R("xor", v + 1, m, on)
    fours = [0xF << (lane & ~3) for lane in range(v.shape[1])]
    return a + b * c + R("add", a ^ v, fours, on) + (a << 8)


def branches(v, m, on):
    r = R("umin", v, m, on) + R("add", v, m, on & (v & 1 == 1)) - R("umax", v, ALL, on & (v & 3 == 2))
    r ^= R("or", v, m, on & (v & 3 == 0))
    return r + R("add", r, m, on)


def loops(v, m, on):
    r = v
    for i in range(3):
        inside = on & (i < v & 3) & (v >> 2 + i & 1 == 0)
        r = r + R("add", r + i, m, inside) + R("xor", r, ALL, inside)
    return r + R("umax", r, m, on)


def after_loop(v, m, on):
    r = v
    for i in range(3):
        r = r + R("add", r, m, on & ((i == 0) | (i < v & 3)))
    return R("add", r, m, on)


def uniform_at_first(v, m, on):
    return R("add", (v & 3) + np.where(v & 1, 5, 7) + 3, m, on)


def stale_exec(v, m, on):
    return R("add", v, ALL, on & (v & 3 == 3)) + R("add", v, ALL, on & (v & 3 == 2))


def calls(v, m, on):
    return R("add", v, m, on & (v & 1 == 1)) + R("add", v, m, on & (v & 1 == 0)) + (~v & 1)


@pytest.fixture(
    scope="module",
    params=[
        ("gfx942", 64, 0, 2),
        ("gfx1100", 32, 0, 0),
        ("gfx1030", 64, 1, 2),
        ("gfx1201", 32, 1, 0),
        ("gfx1100", 64, 2, 3),
        ("gfx1030", 32, 2, 0),
    ],
    ids="{0[0]}-{0[1]}-strategy{0[2]}-O{0[3]}".format,
)
def program(request):
    target, wave, strategy, level = request.param
    return wavecc.compile(PRELUDE + SOURCE, target, wave, optimization=level, defines={"S": strategy})


def inputs(program):
    cases = cases_for(subject_of(program, "add_i32", 2), most_groups=5)[-40:]
    return np.random.default_rng(1).integers(0, 1 << 32, cases.masks.shape, np.uint32), cases


@pytest.mark.parametrize("stage", STAGES)
def test_functions(program, stage):
    values, cases = inputs(program)
    for model in (several, branches, loops, after_loop, uniform_at_first, stale_exec, calls):
        results = call(program, model.__name__, values, cases.masks, exec=cases.exec, stage=stage)
        expected = model(values, cases.masks, cases.active) * cases.active
        np.testing.assert_array_equal(results, expected, model.__name__)


@pytest.mark.parametrize("stage", STAGES)
def test_kernel(program, stage):
    if stage == "final":
        need("llc-22")
    values, cases = inputs(program)
    is_full = cases.active.all(axis=1)
    values, masks, on = values[is_full], cases.masks[is_full], cases.active[is_full]
    out = np.zeros_like(values)
    program.run("kernel", out, values, masks, 2, grid=len(values), stage=stage)
    expected = R("add", 2, masks, on) + sum(R("add", values, masks, values >> j & 1 == 1) for j in range(2))
    np.testing.assert_array_equal(out, expected)


def test_each_site_can_be_checked(program):
    report = program.check(cases=12)
    assert report, str(report)
    assert len(report.sites) >= 23


def test_machine_verifier(program):
    assert_verifies(program)


@pytest.mark.parametrize("level", [2, 3])
def test_a_site_is_not_specialised_to_the_lanes_that_reach_it(level):
    """The checker tries all lanes, so LLVM must not carry what a branch says of the lane number into marked code."""
    functions = (
        f"int f{n}(int v, u64 m) {{ return {condition} ? REDUCE(add_i32, v, m, 0) : 0; }}\n"
        for n, condition in enumerate(["LANE < 32", "LANE >= 32", "LANE == 5"])
    )
    report = wavecc.compile(PRELUDE + "".join(functions), "gfx1100", 64, optimization=level).check(cases=40)
    assert [site.status for site in report.sites] == ["passed"] * 3, str(report)
