"""Measures wavecc itself: compile time beside clang's, simulation beside a Python loop, and the sanitizer's share.

    python bench/speed.py [compile] [simulate] [sanitize]

Run it from an ordinary install on an idle machine: an editable install adds to every process's start. Needs clang 22.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import wavecc

HISTOGRAM = Path(__file__).parent.parent / "examples" / "histogram.c"
CLANG = ["clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib", "-O2", "-S", "-emit-llvm"]
SNIPPET = "int f{n}(int v, int m) {{ return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_smax_i32(v, m, 1); }}\n"
LONGER = """
unsigned g{n}(const unsigned *rows, unsigned count, unsigned long long mask) {{
  unsigned total = {n};
  for (unsigned i = 0; i < count; i++)
    total += rows[i] > {n} ? rows[i] * 3 : rows[i] >> 1;
  return __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(total, mask, 0);
}}
"""
SWEEPS = """
#include <gpuintrin.h>
__gpu_kernel void sweep(volatile unsigned *cells, unsigned rounds) {
  for (unsigned i = 0; i < rounds; i++) {
    cells[__gpu_block_id_x() * 256 + (__gpu_thread_id_x() + 64 * i) % 256] += 1;
    __gpu_sync_threads();
  }
}
"""


def best_times(rounds, *jobs):
    """The shortest time of each job. They take turns, so that a busy spell hurts them alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def small_and_large(small, large):
    """The small job runs ten times in a row. Alone it could fit into a quiet spell, which the large one cannot."""
    ten, once = best_times(4, lambda: [small() for _ in range(10)], large)
    return ten / 10, once


def show(what, ours, baseline, against):
    print(f"{what}: {ours * 1000:,.1f} ms, {ours / baseline:.2f} times {against} ({baseline * 1000:,.1f} ms)")


def process(*command):
    return lambda: subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def compile_time():
    snippet = SNIPPET.format(n=0)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.c"), Path(folder, "theirs.c")
        ours.write_text(snippet)
        # Clang gets the intrinsic from one declaration, which is the least that it can be given.
        name, intrinsic = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_smax_i32", "divergent.mask.smax.i32"
        theirs.write_text(f'int {name}(int, int, int) __asm__("llvm.amdgcn.wave.reduce.wrt.{intrinsic}");\n{snippet}')
        command = Path(sys.executable).with_name("wavecc")
        jobs = process(*CLANG, theirs, "-o", "-"), process(command, "compile", ours)
        clang, as_process, in_process = best_times(30, *jobs, lambda: wavecc.compile(snippet).emit("ll"))
    show("C to .ll, as a process", as_process, clang, "clang 22")
    show("C to .ll, through the API", in_process, clang, "clang 22")
    small, large = ("".join(LONGER.format(n=n) for n in range(count)) for count in (100, 1000))
    short, long = small_and_large(lambda: wavecc.compile(small), lambda: wavecc.compile(large))
    show("1,000 functions", long, short, "100")


class Histogram:
    THREADS, BINS, BLOCK = 1 << 20, 16, 256

    def __init__(self):
        random = np.random.default_rng(0)
        self.keys, self.weights = (random.integers(0, top, 10 * self.THREADS, np.uint32) for top in (self.BINS, 100))
        self.program = wavecc.compile(HISTOGRAM)

    def job(self, times=1, sanitize="warn"):
        count = times * self.THREADS
        rows = self.keys[:count], self.weights[:count]
        expected, settings = np.bincount(*rows), {"grid": count // self.BLOCK, "block": self.BLOCK}

        def run():
            totals = np.zeros(self.BINS, np.uint32)
            assert not self.program.run("histogram", totals, *rows, count, sanitize=sanitize, **settings).findings
            np.testing.assert_array_equal(totals, expected)

        return run


def simulation_time():
    histogram = Histogram()
    keys, weights = (rows[: histogram.THREADS].tolist() for rows in (histogram.keys, histogram.weights))

    def plain():
        totals = [0] * histogram.BINS
        for key, weight in zip(keys, weights, strict=True):
            totals[key] += weight

    loop, small = best_times(5, plain, histogram.job())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    show(f"histogram of 2^20 threads in {histogram.BINS} bins", small, loop, "a plain Python loop")
    print(f"peak memory so far, with the rows for the next run: {peak} MiB")
    small, large = small_and_large(histogram.job(), histogram.job(10))
    show("ten times the threads", large, small, "2^20")


def sanitizer_cost():
    histogram = Histogram()
    off, warn = best_times(5, histogram.job(sanitize="off"), histogram.job())
    show("histogram of 2^20 threads with 'warn'", warn, off, "'off'")
    program, cells = wavecc.compile(SWEEPS), np.zeros(1 << 23, np.uint32)

    def sweep(count, rounds, sanitize):
        return lambda: program.run("sweep", cells[:count], rounds, grid=count // 256, block=256, sanitize=sanitize)

    off, warn = best_times(3, *(sweep(1 << 20, 4, sanitize) for sanitize in ("off", "warn")))
    show("a kernel of nothing but loads, stores and barriers with 'warn'", warn, off, "'off'")

    def peak_bytes(job):
        tracemalloc.start()
        job()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    few, many, larger = (peak_bytes(sweep(*size, "warn")) for size in ((1 << 22, 3), (1 << 22, 30), (1 << 23, 3)))
    print(f"its peak memory: {few / cells[: 1 << 22].nbytes:.1f} times a buffer of 16 MiB")
    print(f"with ten times the accesses: {many / few:.2f} times that; with twice the buffer: {larger / few:.2f} times")


if __name__ == "__main__":
    parts = {"compile": compile_time, "simulate": simulation_time, "sanitize": sanitizer_cost}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    for part in parser.parse_args().parts or parts:
        parts[part]()
