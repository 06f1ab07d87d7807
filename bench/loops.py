"""Times the simulator beside Oclgrind, which seeks races too, and pocl, which runs native code and checks nothing.

    python bench/loops.py [--target T] [--stage S] [KERNEL...]

It needs clang 22, Debian's `oclgrind`, pyopencl, and pocl in OCL_ICD_VENDORS. Each contender gets a new process for
each kernel. Only runs are timed, and not the compilation of the source. NumPy judges every result.
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).with_suffix(".cl")
OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"


def primes(count, data):
    return np.array([sum(all(n % d for d in range(2, n)) for n in range(2, count))])


def chase(count, data):
    at = np.arange(64)
    for _ in range(count):
        at = data[at]
    return at


def rotate_sum(count, data):
    values = data[:256]
    for _ in range(count):
        values = values + np.roll(values, -1)
    return values


def product(count, data):
    left, right = data[: 512 * count].reshape(2, -1)
    return (left.reshape(256, count) @ right.reshape(count, 256)).ravel()


KERNELS = {  # the model, the count, and the threads of a workgroup
    "primes": (primes, 3_000, 1),
    "chase": (chase, 20_000, 64),
    "rotate_sum": (rotate_sum, 1_000, 256),
    "product": (product, 64, 256),
}


def simulator(name, count, data, threads, block, target, stage):
    import wavecc

    program = wavecc.compile(SOURCE, target=target)
    program.run(name, np.zeros(threads, np.uint32), data, 0, block=block, stage=stage)  # which runs no loop

    def run(out):
        assert not program.run(name, out, data, count, grid=threads // block, block=block, stage=stage).findings

    return run


def pocl(name, count, data, threads, block):
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue, kernel = cl.CommandQueue(context), cl.Kernel(cl.Program(context, SOURCE.read_text()).build(), name)

    def run(out):
        buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in (out, data)]
        kernel(queue, (threads,), (block,), *buffers, np.uint32(count))
        cl.enqueue_copy(queue, out, buffers[0])

    return run


def oclgrind(*job):
    os.environ.update(OCL_ICD_VENDORS=OCLGRIND, OCLGRIND_DATA_RACES="1", PYOPENCL_NO_CACHE="1")
    return pocl(*job)


def times(contender, name, *settings):
    """The seconds of four runs in a row."""
    model, count, block = KERNELS[name]
    data = np.random.default_rng(0).permutation(1 << 16).astype(np.uint32)
    expected, seconds = model(count, data), []
    run = contender(name, count, data, len(expected), block, *settings)
    for _ in range(4):
        out, start = np.zeros(len(expected), np.uint32), time.perf_counter()
        run(out)
        seconds.append(time.perf_counter() - start)
        np.testing.assert_array_equal(out, expected)
    return seconds


def alone(*job):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(times, *job).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("kernels", nargs="*", metavar="|".join(KERNELS))
    parser.add_argument("--target", default="gfx1100")
    parser.add_argument("--stage", default="mir")
    given = parser.parse_args()
    print("| Kernel | First run | Second run | Oclgrind | pocl | Times as fast as Oclgrind | Times as slow as pocl |")
    for name in given.kernels or KERNELS:
        first, second, *_ = alone(simulator, name, given.target, given.stage)
        theirs, native = (min(alone(peer, name)) for peer in (oclgrind, pocl))
        shown = " | ".join(f"{1000 * each:,.1f} ms" for each in (first, second, theirs, native))
        print(f"| `{name}` | {shown} | {theirs / second:.1f} | {second / native:.0f} |")
