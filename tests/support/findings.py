"""Kernels that are written one after another in a source, and the findings that they give."""

import functools
import re

import numpy as np

import wavecc
from support.stock_clang import clang
from support.tools import need

PRELUDE = """\
#include <gpuintrin.h>
#ifdef __clang__
#define SHARED static __gpu_local __attribute__((loader_uninitialized))
#else
#define SHARED static __gpu_local
#endif
#define KERNEL(name) __gpu_kernel void name(unsigned *out, unsigned *in, unsigned *flags, unsigned n)
#define T __gpu_thread_id_x()
#define B __gpu_block_id_x()
#define SYNC __gpu_sync_threads();
#define SHUFFLE(value, lane) __builtin_amdgcn_ds_bpermute(4 * (lane), value)
"""
# How a source is compiled and run. Stock clang's code object comes with no MIR.
WAYS = ("mir", "final", "clang")


@functools.cache
def compiled(source, target="gfx942", way="mir", wave=None):
    if way != "mir":
        need("ld.lld-22")
    if way == "clang":
        return wavecc.compile(clang(PRELUDE + source, target, "-gline-tables-only"))
    return (
        compiled(source, target, "mir", wave) if way == "final" else wavecc.compile(PRELUDE + source, target, wave=wave)
    )


def launch(source, name, n=0, target="gfx942", way="mir", wave=None, size=1024, **settings):
    """Runs a `KERNEL` with `in` counting from 0. Returns `out` and the findings."""
    out, flags = np.zeros((2, size), np.uint32)
    stage = "mir" if way == "mir" else "final"
    arguments = out, np.arange(size, dtype=np.uint32), flags, n
    return out, compiled(source, target, way, wave).run(
        name, *arguments, stage=stage, max_steps=20_000, **settings
    ).findings


def kinds(findings):
    return [re.search(r"(?:warning|error): ([^:]+):", finding)[1] for finding in findings]


def lines(finding, source):
    """The source's lines that a finding names, in its order."""
    numbers = re.findall(r"(?m)^(?:<source>|k\.c):(\d+):", finding)
    return [(PRELUDE + source).split("\n")[int(number) - 1].strip() for number in numbers]
