"""Compiled loops give NumPy's results, and the interpreter's counts and reports."""

import logging
import re

import numpy as np
import pytest

import wavecc
from support.tools import need
from support.twins import twins
from wavecc.backend.llvm import process
from wavecc.runners.simulator import effort, engine
from wavecc.runners.simulator.native import compiler
from wavecc.runners.simulator.schedule import Schedule

SOURCE = """#include <gpuintrin.h>
#define KERNEL(name) __gpu_kernel void name(unsigned *out, const unsigned *in, unsigned n)
#define THREAD __gpu_thread_id_x()
#define GLOBAL (__gpu_block_id_x() * __gpu_num_threads_x() + THREAD)
#define LOOP for (unsigned i = 0; i < n; i++)
static __gpu_local unsigned cells[128] __attribute__((loader_uninitialized));

KERNEL(chase) { unsigned at = GLOBAL; LOOP at = in[at]; out[GLOBAL] = at; }
KERNEL(diverge) {
  unsigned x = in[GLOBAL];
  LOOP if (x & 1) x = 3 * x + 1; else for (unsigned j = 0; j < (in[x % 256] & 3); j++) x = x / 2 + j;
  out[GLOBAL] = x;
}
KERNEL(rotate) {
  unsigned value = in[GLOBAL];
  LOOP { cells[THREAD] = value; __gpu_sync_threads(); value += cells[(THREAD + 1) % 128]; __gpu_sync_threads(); }
  out[GLOBAL] = value;
}
KERNEL(count) { LOOP __atomic_fetch_add(&out[in[(GLOBAL + i) % 256]], i, __ATOMIC_RELAXED); }
KERNEL(on_stack) {
  unsigned char own[40];
  for (unsigned i = 0; i < 40; i++) own[i] = 0;
  LOOP own[in[(GLOBAL + i) % 256] % 40] += i;
  out[GLOBAL] = own[in[GLOBAL] % 40];
}
KERNEL(sum_pairs) {
  unsigned long total = 0, pair = 3ul << (__gpu_lane_id() & ~1);
  LOOP total += __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(in[GLOBAL] * i, pair, 0);
  out[GLOBAL] = total;
}

KERNEL(overrun) { unsigned total = 0; LOOP total += in[GLOBAL + (i == n - 2)]; out[GLOBAL] = total; }
KERNEL(unset) {
  if (THREAD < 127) cells[THREAD] = 1;
  __gpu_sync_threads();
  LOOP out[GLOBAL] += cells[i == n - 2 ? (THREAD + in[0]) % 128 : 0];
}
KERNEL(race) {
  cells[THREAD] = 0;
  LOOP {
    if (i != n - 2) __gpu_sync_threads();
    out[GLOBAL] += cells[127 - THREAD];
    __gpu_sync_threads();
    cells[THREAD] = i;
  }
}
KERNEL(leaves) { LOOP { if (i == n - 2 && THREAD >= 64) return; out[GLOBAL] += i; __gpu_sync_threads(); } }
KERNEL(shifts) { LOOP out[GLOBAL] += in[GLOBAL] << (i == n - 2 ? in[THREAD] : i % 32); }

KERNEL(relay) { // each workgroup waits for the next, with a barrier in its loop
  unsigned block = __gpu_block_id_x();
  if (block == 3) LOOP out[GLOBAL] += i;
  else do {
    __gpu_sync_threads();
    if (THREAD == 0) cells[0] = __atomic_load_n(&out[block + 1], __ATOMIC_ACQUIRE);
    __gpu_sync_threads();
  } while (!cells[0]);
  if (THREAD == 0) __atomic_store_n(&out[block], 1, __ATOMIC_RELEASE);
}

KERNEL(generator) { unsigned x = in[0]; LOOP x = x * 1664525 + 1013904223 ^ x >> 7; *out = x; }
KERNEL(endless) { for (unsigned x = 1; x != n; x = x * 5 + 2) *(volatile unsigned *)&out[GLOBAL] = x; }
KERNEL(endless_barriers) { for (unsigned x = 1; x != n; x += 2 * in[0]) __gpu_sync_threads(); }
"""
DATA, PASSES = np.random.default_rng(1).permutation(256).astype(np.uint32), 60
THREADS = np.arange(256)


def chase():
    at = THREADS
    for _ in range(PASSES):
        at = DATA[at]
    return at


def diverge():
    def one(x):
        for _ in range(PASSES):
            if x & 1:
                x = (3 * x + 1) % 2**32
                continue
            j = 0
            while j < DATA[x % 256] & 3:
                x, j = x // 2 + j, j + 1
        return x

    return list(map(one, DATA.tolist()))


def rotate():
    values = DATA.reshape(2, 128)
    for _ in range(PASSES):
        values = values + np.roll(values, -1, axis=1)
    return values.ravel()


def count():
    return np.full(256, sum(range(PASSES)))  # in each pass, every cell is hit once


def on_stack():
    return sum(i * (DATA[(THREADS + i) % 256] % 40 == DATA % 40) for i in range(PASSES)) % 256


def sum_pairs():
    return (DATA + DATA[THREADS ^ 1]) * sum(range(PASSES))


def run(program, name, passes=PASSES, **settings):
    out = np.zeros(256, np.uint32)
    return out, program.run(name, out, DATA, passes, **{"grid": 2, "block": 128, **settings})


@pytest.fixture(scope="module", params=[("gfx1100", "mir"), ("gfx942", "final")], ids="-".join)
def launch(request):
    target, stage = request.param
    if stage == "final":
        need("ld.lld-22")
    program = wavecc.compile(SOURCE, target)
    return lambda name: run(program, name, stage=stage)


@pytest.mark.parametrize("model", [chase, diverge, rotate, count, on_stack, sum_pairs])
def test_a_loop_gives_its_result(launch, model):
    with twins() as tally:
        out, _ = launch(model.__name__)
    np.testing.assert_array_equal(out, model())
    assert tally.compiled > 0.8 * tally.instructions


@pytest.mark.findings
@pytest.mark.parametrize(
    ("name", "code", "report"),
    [
        ("overrun", "KERNEL(overrun)", "out-of-bounds"),
        ("unset", "(THREAD + in[0]) % 128", "undefined value"),
        ("race", "cells[127 - THREAD]", "data race"),
        ("leaves", "KERNEL(leaves)", "never reaches this barrier"),
        ("shifts", "KERNEL(shifts)", "oversized shift"),
    ],
)
def test_a_fault_in_a_late_pass_is_reported_at_its_line(launch, name, code, report):
    with twins() as tally:
        try:
            text = "\n".join(launch(name)[1].findings)
        except wavecc.SimulationError as error:
            text = str(error)
    line = SOURCE[: SOURCE.index(code)].count("\n") + 1
    assert report in text
    assert re.search(rf":{line}:\d+: ", text)
    assert tally.compiled > 4 * PASSES


@pytest.fixture
def scouts(monkeypatch):
    """Has an entry for each scout. One is sent after a few passes."""
    sent, send = [], Schedule.send_scout
    monkeypatch.setattr(engine, "_SCOUT_AFTER", 800)
    monkeypatch.setattr(Schedule, "send_scout", lambda schedule: sent.append(send(schedule)))
    return sent


@pytest.mark.parametrize("model", [chase, diverge, count, sum_pairs])
def test_a_workgroup_that_runs_ahead_changes_no_result(scouts, model):
    with twins():
        out, _ = run(wavecc.compile(SOURCE), model.__name__, grid=4, block=64)
    np.testing.assert_array_equal(out, model())
    assert scouts


@pytest.mark.findings
@pytest.mark.parametrize(("name", "races"), [("rotate", 0), ("race", 1)])
def test_barriers_keep_their_meaning_when_a_workgroup_runs_ahead(scouts, name, races):
    out, data = np.zeros(512, np.uint32), np.tile(DATA, 2)
    with twins():
        findings = wavecc.compile(SOURCE).run(name, out, data, PASSES, grid=4, block=128).findings
    assert scouts
    assert ["data race" in finding for finding in findings] == [True] * races
    assert races or out.tolist() == 2 * rotate().tolist()


def test_no_workgroup_runs_ahead_if_it_may_wait_for_another(scouts):
    out, _ = run(wavecc.compile(SOURCE), "relay", grid=4, block=64)
    assert out[:4].tolist() == [1] * 4
    assert not scouts


def generated(passes):
    x = int(DATA[0])
    for _ in range(passes):
        x = (x * 1664525 + 1013904223 ^ x >> 7) % 2**32
    return x


def test_a_long_loop_needs_no_setting():
    out, report = run(wavecc.compile(SOURCE), "generator", 2_000_000, grid=1, block=1)
    assert out[0] == generated(2_000_000)
    assert report.instructions > 10_000_000


def test_a_limit_that_the_user_gives_is_exact():
    program, shape = wavecc.compile(SOURCE), {"grid": 1, "block": 1}
    needed = run(program, "generator", 50_000, **shape)[1].instructions
    run(program, "generator", 50_000, max_steps=needed, **shape)
    with pytest.raises(wavecc.SimulationError, match=f"the step limit of {needed - 1:,} instructions"):
        run(program, "generator", 50_000, max_steps=needed - 1, **shape)


@pytest.mark.parametrize(("name", "shape"), [("endless", (2, 128)), ("endless_barriers", (16, 1024))])
def test_an_endless_loop_still_meets_the_default_limit(monkeypatch, name, shape):
    monkeypatch.setattr(effort, "PATIENCE", effort.PATIENCE // 10)
    with pytest.raises(wavecc.SimulationError, match=r"the step limit of [\d,]+ instructions is passed"):
        run(wavecc.compile(SOURCE), name, 0, grid=shape[0], block=shape[1])


def test_a_short_run_compiles_nothing(monkeypatch):
    monkeypatch.delattr(compiler.Compiler, "compile_due")
    np.testing.assert_array_equal(run(wavecc.compile(SOURCE), "rotate")[0], rotate())


def test_the_interpreter_goes_on_if_the_compiler_fails(monkeypatch, caplog):
    def refuse(*_):
        raise process.Refusal("no code today")

    program = wavecc.compile(SOURCE)
    run(program, "generator", 1, grid=1, block=1)
    monkeypatch.setattr(process, "run", refuse)
    with caplog.at_level(logging.DEBUG, "wavecc"):
        assert run(program, "generator", 10_000, grid=1, block=1)[0][0] == generated(10_000)
    assert "a loop could not be compiled" in caplog.text
