"""Waves that wait for each other make progress, and a deadlock says who waits where."""

import numpy as np
import pytest

import wavecc
from support.reductions import STAGES
from support.tools import need
from wavecc.runners.simulator import engine, launch

SOURCE = """#include <gpuintrin.h>
#include <stdio.h>
#define GET(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define SET(p, v) __atomic_store_n(p, v, __ATOMIC_RELEASE)
#define GROUP __gpu_block_id_x()
#define THREAD __gpu_thread_id_x()

// Each workgroup adds its number to its neighbour's sum: the one before it, or with a step of 1 the one after.
__gpu_kernel void chain(int *done, int *sums, int step) {
  int other = GROUP + step, sum = 0;
  if (other >= 0 && other < __gpu_num_blocks_x()) {
    while (!GET(&done[other])) {}
    sum = sums[other];
  }
  if (THREAD == 0) {
    sums[GROUP] = sum + GROUP;
    SET(&done[GROUP], 1);
  }
}

// The same, but a loop that counts its attempts might end by itself.
__gpu_kernel void counting_chain(int *done, int *attempts) {
  int count = 0;
  while (GROUP + 1 < __gpu_num_blocks_x() && !GET(&done[GROUP + 1]))
    count++;
  if (THREAD == 0)
    attempts[GROUP] = count, SET(&done[GROUP], 1);
}

__gpu_kernel void timeout(int *flag, int *attempts) {
  int count = 0;
  while (count < 3000 && !GET(flag))
    count++;
  attempts[GROUP] = count;
}

// One thread waits for the whole grid, and its workgroup for that thread.
__gpu_kernel void grid_barrier(int *arrived, int *values, int *results) {
  static __gpu_local int own[128] __attribute__((loader_uninitialized));
  int threads = __gpu_num_threads_x(), groups = __gpu_num_blocks_x();
  values[GROUP * threads + THREAD] = own[THREAD] = GROUP + THREAD;
  __gpu_sync_threads();
  if (THREAD == 0) {
    __atomic_fetch_add(arrived, 1, __ATOMIC_ACQ_REL);
    while (GET(arrived) < groups) {}
  }
  __gpu_sync_threads();
  results[GROUP * threads + THREAD] = values[(groups - 1 - GROUP) * threads + THREAD] + own[threads - 1 - THREAD];
}

__gpu_kernel void lock(int *held, int *total) {
  if (THREAD == 0) {
    while (__atomic_exchange_n(held, 1, __ATOMIC_ACQUIRE)) {}
    *total += GROUP;
    SET(held, 0);
  }
}

__gpu_kernel void stuck(int *flags) {
  if (THREAD == 3)
    while (!GET(&flags[GROUP + 1])) {} // spin
  __gpu_sync_threads(); // barrier
}

// The barrier of another workgroup orders nothing here.
__gpu_kernel void race_beside_a_barrier(int *flag, int *cell) {
  if (GROUP == 0 && THREAD == 0)
    *cell = 1;
  if (GROUP == 0 && THREAD == 64) {
    while (!__atomic_load_n(flag, __ATOMIC_RELAXED)) {}
    *cell = 2;
  }
  __gpu_sync_threads();
  if (GROUP == 1 && THREAD == 0)
    __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
}

__gpu_kernel void lines(unsigned count) {
  for (unsigned line = 0; line != count; line++)
    printf("line %u\\n", line);
}
"""


def line_of(text):
    return 1 + SOURCE[: SOURCE.index(text)].count("\n")


@pytest.fixture(scope="module", params=["gfx942", "gfx1100"])
def program(request):
    need("llc-22")
    return wavecc.compile(SOURCE, request.param)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(launch, "BATCH_LANES", 512)


def zeros(*shape):
    return np.zeros(shape, np.int32)


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("step", [-1, 1])
def test_a_chain_in_either_direction_across_batches(program, small_batches, step, stage):
    done, sums = zeros(2, 40)
    program.run("chain", done, sums, step, grid=40, max_steps=2000, stage=stage)
    assert sums.tolist() == np.arange(40)[::-step].cumsum()[::-step].tolist()


def test_the_work_of_a_chain_grows_with_its_length(program):
    short, long = (program.run("chain", *zeros(2, n), -1, grid=n, stage="final").instructions for n in (100, 1024))
    assert long < 12 * short


def test_a_loop_that_counts_its_attempts_waits_too(program, small_batches):
    done, attempts = zeros(2, 40)
    program.run("counting_chain", done, attempts, grid=40, max_steps=2000)
    assert done.all()


def test_a_loop_that_gives_up_does(program, small_batches):
    program.run("timeout", zeros(1), attempts := zeros(20), grid=20, block=1)
    assert attempts.tolist() == [3000] * 20


@pytest.mark.parametrize("stage", STAGES)
def test_a_barrier_over_the_grid(program, small_batches, stage):
    values, results = zeros(2, 30, 128)
    program.run("grid_barrier", zeros(1), values, results, grid=30, block=128, stage=stage)
    assert results.tolist() == [[29 + 127] * 128] * 30


def test_a_lock(program):
    program.run("lock", zeros(1), total := zeros(1), grid=100)
    assert total == sum(range(100))


@pytest.mark.parametrize("stage", STAGES)
def test_a_deadlock_says_who_waits_where(program, stage):
    with pytest.raises(wavecc.Error) as error:
        program.run("stuck", zeros(6), grid=5, block=128, stage=stage)
    first, waves = str(error.value).splitlines()[0], 5 * (128 // program.wave - 1)
    assert first.startswith(f"<source>:{line_of('// spin')}:") and "error: deadlock" in first
    assert "lane 3 of wave 0 in workgroup 0 waits for a change at offset 4 of argument 1 ('flags'); 5 waves" in first
    assert f"wave 1 in workgroup 0 waits at this barrier; {waves} waves wait here in all" in str(error.value)


def test_no_gpu_holds_every_grid_at_once(program, small_batches, monkeypatch):
    monkeypatch.setattr(engine, "RESIDENT_WAVES", 32)
    with pytest.raises(wavecc.Error, match=r"(?s)deadlock.*later workgroups have not started: at most 32 waves"):
        program.run("chain", *zeros(2, 100), 1, grid=100)


@pytest.mark.findings
def test_a_barrier_orders_only_its_own_workgroup(program):
    (finding,) = program.run("race_beside_a_barrier", zeros(1), zeros(1), grid=2, block=128).findings
    assert "data race" in finding and f":{line_of('*cell = 2')}:" in finding


def test_printing_raises_the_step_limit_but_not_for_ever(program):
    assert program.run("lines", 50, block=1, max_steps=3000).output.splitlines() == [f"line {n}" for n in range(50)]
    with pytest.raises(wavecc.Error, match="step limit"):
        program.run("lines", 2**32 - 1, block=1, max_steps=3000)
