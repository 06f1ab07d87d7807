from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wavecc
from support.findings import PRELUDE, WAYS, compiled, kinds, launch, lines
from support.stock_clang import clang
from wavecc.runners.simulator import launch as simulator

pytestmark = pytest.mark.findings

SOURCE = """\
#define WEAK(call, ...) __scoped_atomic_##call(__VA_ARGS__, __MEMORY_SCOPE_WRKGRP)
KERNEL(partial_sums) {
  SHARED unsigned partial[2];
  if (T % 64 == 0) partial[T / 64] = in[T] + 1;
  if (n) SYNC
  if (T == 0) out[0] = partial[0] + partial[1];
}
KERNEL(one_store) { out[T / 2] = in[T] / n; }
KERNEL(counts) { out[in[T] / n] += 1; }
KERNEL(count) { *out += 1; }
KERNEL(count_in_lds) { SHARED unsigned total; total = 0; SYNC total += 1; SYNC *out = total; }
KERNEL(raise_flag) { if (!flags[0]) flags[0] = 1; }
KERNEL(shuffled) { out[0] = SHUFFLE(out[T], 0) + 1; }
KERNEL(through_the_index) { out[out[0]] = 5; }
KERNEL(bytes) { ((char *)out)[T % 64 * n + T / 64] = T; }
KERNEL(byte_and_word) { if (T == 0) out[0] = 1; if (T == 64) flags[0] = ((char *)out)[n]; }
KERNEL(wide) { if (T == 0) *(unsigned long *)out = n; if (T == 64) out[n] = 9; }
KERNEL(byte_atomic) { char *c = (char *)out; if (T < 64) __atomic_fetch_add(c, 1, __ATOMIC_RELAXED); else c[1] = 1; }
KERNEL(float_atomic) { __atomic_fetch_max((float *)out + in[T] % 2, 1.5f * T, __ATOMIC_RELAXED); }
KERNEL(speculated) {
  SHARED unsigned own;
  if (T == 0) own = n;
  __gpu_sync_lane(~0ull);
  out[T] = T < n ? own : 0;
}
KERNEL(early_read) {
  SHARED unsigned late[128];
  if (T / 64 == n) out[T] = late[T ^ 64];
  else late[T] = T;
}
KERNEL(far_apart) { if (B == 1 && T == 0) out[0] = 1; if (B == n && T == 5) flags[0] = out[0]; }
KERNEL(two_locks) {
  if (T == 0)
    for (unsigned done = 0; !done;)
      if (!__atomic_exchange_n(flags + B % n, 1, __ATOMIC_ACQUIRE)) {
        out[0] += 1;
        __atomic_store_n(flags + B % n, 0, __ATOMIC_RELEASE);
        done = 1;
      }
}
KERNEL(narrow_release) {
  if (T % 64) return;
  out[1 + B * 2 + T / 64] = 1;
  if (WEAK(fetch_add, flags, 1, __ATOMIC_ACQ_REL) == 1) out[0] = out[1] + out[2] + out[3];
}
KERNEL(too_late) {
  if (T) return;
  if (n) out[1 + B] = 1;
  unsigned ticket = __atomic_fetch_add(flags, 1, __ATOMIC_ACQ_REL);
  if (!n) out[1 + B] = 1;
  if (ticket == __gpu_num_blocks_x() - 1)
    for (unsigned b = 0; b <= ticket; b++) out[0] += out[1 + b];
}
KERNEL(too_early) {
  if (T) return;
  out[1 + B] = 1;
  if (__atomic_fetch_add(flags, 1, __ATOMIC_ACQ_REL) == n) out[0] = out[1] + out[2] + out[3];
}
KERNEL(chain) {
  if (T) return;
  if (!B) in[0] = 7;
  while (B && !__atomic_load_n(flags + B - 1, __ATOMIC_ACQUIRE)) {}
  out[B] = in[0];
  if (B == n) __atomic_store_n(flags + B, 1, __ATOMIC_RELAXED);
  __gpu_sync_lane(~0ull);
  if (B != n) __atomic_store_n(flags + B, 1, __ATOMIC_RELEASE);
}
#define ADD(p, v) __atomic_fetch_add(p, v, __ATOMIC_RELAXED)
#define PEEK(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define COUNTER SHARED unsigned c; if (!T) c = 0; SYNC
KERNEL(sum_then_load) { COUNTER ADD(&c, in[T]); if (n == 999) SYNC if (T == n % 128) *out = c; }
KERNEL(load_then_sum) { COUNTER if (!T) *out = c; if (n) SYNC if (T >= 64) ADD(&c, in[T]); }
KERNEL(poll_a_sum) { COUNTER ADD(&c, 1); if (!T) while (PEEK(&c) < n) {} }
KERNEL(check_again) { COUNTER if (in[T] > PEEK(&c)) __atomic_fetch_max(&c, in[T], __ATOMIC_RELAXED); SYNC *out = c; }
KERNEL(add_nothing) { out[T / 2] += n; }
KERNEL(volatile_is_plain) { volatile unsigned *p = out; if (T == 0) *p = 1; if (T == 64) flags[0] = *p; }
"""
CASES = [  # the kernel, n, the grid, the block, and whether it races
    ("one_store", 1, 1, 64, True),
    ("one_store", 2, 1, 64, False),
    ("counts", 2, 1, 64, True),
    ("counts", 1, 1, 64, False),
    ("counts", 1, 2, 64, True),
    ("count", 0, 1, 2, True),
    ("count", 0, 1, 1, False),
    ("count_in_lds", 0, 1, 1, False),
    ("raise_flag", 0, 1, 64, False),
    ("raise_flag", 0, 1, 65, True),
    ("through_the_index", 0, 1, 64, False),
    ("bytes", 2, 1, 128, False),
    ("bytes", 1, 1, 128, True),
    ("byte_and_word", 3, 1, 128, True),
    ("byte_and_word", 4, 1, 128, False),
    ("wide", 1, 1, 128, True),
    ("wide", 2, 1, 128, False),
    ("byte_atomic", 0, 1, 128, False),
    ("float_atomic", 0, 2, 128, False),
    ("speculated", 1, 1, 128, False),
    ("two_locks", 1, 2, 64, False),
    ("two_locks", 2, 2, 64, True),
    ("chain", 9, 4, 64, False),
    ("too_late", 1, 3, 64, False),
    ("too_late", 0, 3, 64, True),
    ("too_early", 2, 3, 64, False),
    ("too_early", 1, 3, 64, True),
    ("sum_then_load", 0, 1, 128, True),
    ("sum_then_load", 127, 1, 128, True),
    ("sum_then_load", 999, 1, 128, False),
    ("load_then_sum", 0, 1, 128, True),
    ("load_then_sum", 1, 1, 128, False),
    ("poll_a_sum", 128, 1, 128, False),
    ("check_again", 0, 1, 128, False),
    ("add_nothing", 0, 1, 64, False),
    ("add_nothing", 1, 1, 64, True),
]
ONLY_IN_MIR = [
    ("chain", 1, 4, 64, True),
    ("count_in_lds", 0, 1, 2, True),
    ("shuffled", 0, 1, 64, False),
    ("narrow_release", 0, 1, 128, False),
    ("narrow_release", 0, 2, 64, True),
    ("volatile_is_plain", 0, 1, 128, True),
]


@pytest.mark.parametrize("way", WAYS)
def test_both_lines_and_both_threads(way):
    out, (finding,) = launch(SOURCE, "partial_sums", 0, way=way, block=128)
    assert "data race: nothing orders this load by thread 0 with the store by thread 64" in finding
    assert ("offset 4 of shared memory" if way == "clang" else "offset 4 of 'partial'") in finding
    assert "in lane 0 of wave 1 in workgroup 0" in finding
    assert [line[:11] for line in lines(finding, SOURCE)] == ["if (T == 0)", "if (T % 64 "]
    assert out[0] == 66
    assert launch(SOURCE, "partial_sums", 1, way=way, block=128)[1] == []


@pytest.mark.parametrize("way", ["mir", "clang"])
def test_cases(way):
    cases = CASES + ONLY_IN_MIR * (way == "mir")
    found = [kinds(launch(SOURCE, name, n, way=way, grid=grid, block=block)[1]) for name, n, grid, block, _ in cases]
    assert [
        case for case, given in zip(cases, found, strict=True) if set(given) != ({"data race"} if case[-1] else set())
    ] == []


UNOPTIMISED = """
typedef unsigned long u64;
static u64 swap(u64 *p, u64 old, u64 next) { __atomic_compare_exchange_n(p, &old, next, 0, 0, 0); return old; }
static unsigned peek(unsigned *p) { return __scoped_atomic_load_n(p, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP); }
KERNEL(own_loop) {
  u64 *p = (u64 *)out + T % 4, old = *p, was;
  do old = swap(p, was = old, 3 * old + T); while (old != was);
}
KERNEL(llvms_loop) { __atomic_fetch_nand(out, in[T], __ATOMIC_RELAXED); }
KERNEL(poll_in_helper) { COUNTER ADD(&c, 1); while (peek((unsigned *)&c) < n) {} }
"""


@pytest.mark.parametrize("target", ["gfx90a", "gfx1100"])
def test_unoptimised_code_whose_values_pass_through_the_stack(target):
    program = wavecc.compile(clang(PRELUDE + SOURCE + UNOPTIMISED, target, "-O0", "-gline-tables-only"))

    def found(name, n):
        arguments = np.zeros(128, np.uint32), np.arange(128, dtype=np.uint32), None, n
        return kinds(program.run(name, *arguments, block=128).findings)

    right = "own_loop llvms_loop byte_atomic poll_a_sum poll_in_helper check_again".split()
    assert {name: found(name, 128) for name in right} == {name: [] for name in right}
    assert found("load_then_sum", 0) == ["data race"]


def test_a_lost_update_names_its_lanes_and_its_load():
    _, (finding,) = launch(SOURCE, "counts", 3, block=3)
    assert "in lanes 0-2 of wave 0" in finding
    assert "each computed its value from this load" in finding


@pytest.mark.parametrize("reader", [0, 1])
def test_a_read_that_runs_first_is_a_race_as_well_as_undefined(reader):
    with pytest.raises(wavecc.SimulationError, match="data race"):
        launch(SOURCE, "early_read", reader, block=128, sanitize="error")


def test_across_batches():
    groups = 2 * simulator.BATCH_LANES // 1024
    for reader in (0, groups - 1):
        _, (finding,) = launch(SOURCE, "far_apart", reader, grid=groups, block=1024)
        assert "of another workgroup" in finding
        assert f"in workgroup {reader}\n" in finding
    assert launch(SOURCE, "far_apart", 1, grid=groups, block=1024)[1] == []


def test_release_and_acquire_among_more_waves_than_a_clock_has_entries():
    out, findings = launch(SOURCE, "too_late", 1, grid=2500, block=64, size=4096)
    assert (out[0], findings) == (2500, [])
    assert kinds(launch(SOURCE, "too_late", 0, grid=100, block=64)[1]) == ["data race"]


def test_the_modes(caplog):
    off, none = launch(SOURCE, "counts", 2, block=64, sanitize="off")
    assert none == caplog.messages == []
    out, findings = launch(SOURCE, "counts", 2, block=64)
    assert out.tolist() == off.tolist()
    assert caplog.messages == findings
    with pytest.raises(wavecc.SimulationError, match="error: data race"):
        launch(SOURCE, "counts", 2, block=64, way="final", sanitize="error")


def test_a_kernel_with_inline_assembly_is_judged_by_its_machine_code():
    source = (
        'KERNEL(k) { SHARED unsigned s[128]; s[T] = T; __asm__ volatile("s_nop 0"); if (n) SYNC out[T] = s[T ^ 64]; }'
    )
    program = wavecc.compile(clang(PRELUDE + source, "gfx942", "-S", "-emit-llvm").decode(), language="ll")
    for n, expected in enumerate((["data race"], [])):
        report = program.run("k", np.zeros(128, np.uint32), None, None, n, block=128, stage="final")
        assert kinds(report.findings) == expected


# Each wave follows a script of its own. A script's step is 16 * the operation + 4 * the value + the cell.
NOTHING, LOAD, STORE, ADD = range(4)
SCRIPTED = """
__gpu_kernel void k(volatile unsigned *cells, const unsigned *scripts, const unsigned *barriers, unsigned steps) {
  for (unsigned i = 0; i < steps; i++) {
    unsigned step = scripts[(B * 3 + T / 64) * steps + i], operation = T % 64 ? 0 : step / 16;
    if (operation == 1) cells[step % 4];
    if (operation == 2) cells[step % 4] = step / 4 % 4;
    if (operation == 3) __atomic_fetch_add(cells + step % 4, 8, __ATOMIC_RELAXED);
    if (barriers[i]) SYNC
  }
}"""


def races_by_the_definition(accesses, barriers):
    for (wave, i, operation, value, cell), (other, j, second, other_value, other_cell) in combinations(accesses, 2):
        is_ordered = wave == other or (wave // 3 == other // 3 and any(barriers[min(i, j) : max(i, j)]))
        is_harmless = operation == second and (operation != STORE or value == other_value)
        if cell == other_cell and not is_ordered and not is_harmless:
            return True
    return False


@settings(max_examples=80)
@given(
    st.dictionaries(
        st.tuples(st.sampled_from([0, 0, 1, 1, 2, 3, 4]), st.integers(0, 3)),
        st.tuples(st.sampled_from([LOAD, LOAD, STORE, STORE, ADD]), st.integers(0, 1), st.integers(0, 1)),
        min_size=2,
        max_size=5,
    ),
    st.lists(st.booleans(), min_size=4, max_size=4),
    st.booleans(),
)
def test_random_scripts_against_the_definition(steps, barriers, one_group_a_batch):
    scripts = np.full((6, 4), 16 * NOTHING, np.uint32)
    for place, (operation, value, cell) in steps.items():
        scripts[place] = 16 * operation + 4 * value + cell
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(simulator, "BATCH_LANES", 192 if one_group_a_batch else 384)
        report = compiled(SCRIPTED).run("k", np.zeros(4, np.uint32), scripts, np.uint32(barriers), 4, grid=2, block=192)
    assert bool(report.findings) == races_by_the_definition([place + step for place, step in steps.items()], barriers)
