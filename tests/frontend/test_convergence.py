"""Which lanes meet at a wave operation. As a script, with a first seed and a count, this tries more random programs."""

import sys

import numpy as np
import pytest

import wavecc
from support.devices import need_device
from support.loop_programs import MASKED, PRELUDE, UNIFORM, ending_program
from support.reductions import STAGES, TARGETS
from support.tools import need
from support.twins import twins

LEVELS = range(4)
INPUTS = np.random.default_rng(0).integers(0, 2**32, (3, 8), np.uint32)  # 8 lanes fit any device's subgroup
COUNT = f"{MASKED}add_i32(1u, ~0ull, 0)"


def disagreements(seeds, target, wave, levels):
    programs = [ending_program(seed, INPUTS) for seed in seeds]
    for level in levels:
        compiled = wavecc.compile(PRELUDE + "".join(p.source for p, _ in programs), target, wave, optimization=level)
        for program, expected in programs:
            for stage in ["mir"] if target == "vulkan" else STAGES:
                data = INPUTS.copy()
                try:
                    compiled.run(program.name, data, UNIFORM, grid=len(data), block=8, stage=stage)
                except wavecc.Error as error:
                    yield f"{program.name} on {target} wave{wave} at -O{level}, stage {stage}: {error}"
                else:
                    if data.tolist() != expected:
                        yield f"{program.name} on {target} wave{wave} at -O{level}, stage {stage}: wrong lanes meet"


@pytest.mark.parametrize("number", range(8))
def test_random_loops_agree_with_the_model(number):
    need("llc-22")
    assert not list(disagreements(range(6 * number, 6 * number + 3), *TARGETS[number + 2], [number % 4]))


@pytest.mark.long
@pytest.mark.parametrize("number", range(4))
def test_compiled_code_agrees_with_the_interpreter(number):
    need("llc-22")
    with twins() as tally:
        assert not list(disagreements(range(60 + 2 * number, 62 + 2 * number), *TARGETS[2 * number], [number]))
    assert tally.compiled > tally.instructions / 2


@pytest.mark.parametrize("level", [0, 2])
def test_random_loops_agree_with_the_model_on_vulkan(monkeypatch, level):
    need_device(monkeypatch)
    assert not list(disagreements(range(100 + 4 * level, 108 + 4 * level), "vulkan", None, [level]))


@pytest.mark.parametrize(
    ("seed", "target", "wave", "level"),
    [(1252, "gfx1030", 64, 2), (2548, "gfx942", 64, 2), (2911, "gfx1100", 32, 1), (5667, "gfx1100", 32, 2)],
)
def test_a_struct_in_a_register_tuple_keeps_its_words(seed, target, wave, level):
    need("llc-22")
    assert not list(disagreements([seed], target, wave, [level]))


def test_loops_that_share_a_header_keep_what_a_lane_left_with():
    need("llc-22")
    assert not list(disagreements([1387], "gfx1201", 32, [1]))


def kernel(body):
    return f"""#include <gpuintrin.h>
static _Bool count_if(_Bool wanted, unsigned *to) {{ if (!wanted) return 0; *to = {COUNT}; return 1; }}
static unsigned count_in_pass(unsigned due) {{ for (;;) if (!--due) return {COUNT}; }}
__gpu_kernel void k(unsigned *out, const unsigned *starts, unsigned n) {{
  unsigned t = __gpu_thread_id_x(), start = starts[t], pass = 0, done = 0, *own = out + t;
  {body}
}}"""


# Lanes are due in the passes 1, 3, 3, 2 and 3.
@pytest.mark.parametrize(
    ("body", "counts"),
    [
        (f"for (;;) {{ if (++pass < start) continue; *own = {COUNT}; if (*own) break; }}", [1, 3, 3, 1, 3]),
        (f"top: if (++pass < start) goto top; *own = {COUNT}; if (!__gpu_lane_mask()) goto top;", [1, 3, 3, 1, 3]),
        (f"for (;;) {{ if (++pass == start) *own = {COUNT}, done = 1; if (done) break; }}", [1, 3, 3, 1, 3]),
        ("while (!count_if(++pass == start, own)) {}", [1, 3, 3, 1, 3]),
        (f"for (;;) if (++pass == start) {{ *own = {COUNT}; break; }}", [1, 3, 3, 1, 3]),
        (f"for (;;) {{ if (++pass < start) continue; *own = {COUNT}; return; }}", [1, 3, 3, 1, 3]),
        ("do if (++pass == start) { count_if(1, own); goto out; } while (pass < 9); out:;", [1, 3, 3, 1, 3]),
        (f"for (;;) if (++pass == start) goto out; out: *own = {COUNT};", [5] * 5),
        (f"top: if (++pass == start) {{ *own = {COUNT}; return; }} goto top;", [1, 3, 3, 1, 3]),
        (f"top: if (++pass < start) goto top; *own = {COUNT};", [5] * 5),
        ("*own = count_in_pass(start);", [1, 3, 3, 1, 3]),
        (
            f"for (;;) for (pass = 0; pass < n; pass++) if (++done == start) {{ *own = {COUNT}; return; }}",
            [1, 3, 3, 1, 3],
        ),
        ("for (;;) if (++pass == 4 - start) { *own += __sync_fetch_and_add(out + 5, 1) > 2; break; }", [1, 0, 0, 1, 0]),
        (f"do {{ do pass++; while (pass < start); *own += {COUNT}; }} while (++done < n);", [10] * 5),
        (f"if (t & 1) goto in; do {{ pass = 0; in: *own += {COUNT}; }} while (++done < start);", [5, 12, 12, 9, 12]),
    ],
    ids="continue goto flag helper break return label after-label goto-arm after-goto returned-value two-loops atomic "
    "inner-loop-first goto-into-loop".split(),
)
@pytest.mark.parametrize(("target", "level"), [("gfx1100", 0), ("gfx1100", 2), ("gfx942", 3)])
def test_lanes_meet_by_the_passes_of_the_source(body, counts, target, level):
    need("llc-22")
    program = wavecc.compile(kernel(body), target, optimization=level)
    for each, stage in [(program, "mir"), (program, "final"), (wavecc.compile(program.emit(), language="ll"), "mir")]:
        out = np.zeros(6, np.uint32)
        each.run("k", out, [1, 3, 3, 2, 3], 2, block=5, stage=stage)
        assert out[:5].tolist() == counts


@pytest.mark.parametrize("rest", ["for (int f = 1;;) if (!f) break;", "stop();", "stop_if(1);", "wait_if(1);"])
@pytest.mark.parametrize("leave", ["break", "goto end"])
@pytest.mark.parametrize("level", [0, 2])
def test_lanes_meet_in_their_pass_though_the_rest_of_it_never_ends(rest, leave, level):
    helpers = """static void stop(void) { __builtin_trap(); }
    static void stop_if(int wanted) { if (wanted) stop(); }
    static void wait_if(int wanted) { while (wanted) __builtin_amdgcn_s_sleep(1); }\n"""
    body = f"for (;;) {{ if (++pass < start) continue; done = {COUNT}; if (n) {leave}; {rest} }} end: *own = done;"
    out = np.zeros(5, np.uint32)
    wavecc.compile(helpers + kernel(body), optimization=level).run("k", out, [1, 3, 3, 2, 3], 2, block=5)
    assert out.tolist() == [1, 3, 3, 1, 3]


def test_a_lock_is_released_in_the_pass_that_took_it():
    """Were the arm run after the loop, the lane with the lock would wait there for those that spin."""
    source = """__attribute__((amdgpu_kernel)) void k(int *lock, int *total) {
      for (;;) if (!__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE)) {
        *total += 2;
        __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
        break;
      }
    }"""
    total = np.zeros(1, np.int32)
    wavecc.compile(source).run("k", np.zeros(1, np.int32), total, block=5)
    assert total == 10


def test_a_loop_whose_lanes_work_alone_is_left_to_the_optimiser():
    source = "void f(int *p, int n) { for (int i = 0; i < n; i++) if (p[i] == n) { p[0] = i; break; } }"
    assert "sideeffect" not in wavecc.compile(source).emit()


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for start in range(first, first + count, 10):
        for machine in (TARGETS[start // 10 % len(TARGETS)], ("vulkan", None)):
            for line in disagreements(range(start, start + 10), *machine, LEVELS):
                print(line)
        print(f"{start + 10 - first} programs tried", flush=True)
