"""Pieces of assembly, each run as a kernel of its own. A semicolon ends a line."""

import functools

import numpy as np

import wavecc
from support.stock_clang import clang

# At the start, s[20:21] and v[10:11] point to a buffer, and v12 and the flat address v[14:15] to LDS.
# v1 to v5 and s22 to s25 are 0, s26 is the workgroup's number, and nothing is in flight.
_START = (
    "s_mov_b64 s[20:21], %0; s_mov_b32 s26, %2; v_mov_b32 v10, s20; v_mov_b32 v11, s21; v_mov_b32 v12, %1;"
    "s_mov_b64 s[22:23], src_shared_base; v_mov_b32 v14, v12; v_mov_b32 v15, s23;"
    "s_mov_b64 s[22:23], 0; s_mov_b64 s[24:25], 0;" + "".join(f"v_mov_b32 v{n}, 0;" for n in range(1, 6)) + "s_nop 7;"
)
_USED = ", ".join(f'"{file}{n}"' for file, first in (("v", 1), ("s", 20)) for n in range(first, first + 15))
_KERNEL = """__attribute__((amdgpu_kernel)) void k{0}(int *p) {{ asm volatile("{1}"
    :: "s"(p), "s"(room), "s"(__builtin_amdgcn_workgroup_id_x()) : {2}, "vcc", "memory"); }}\n"""


@functools.cache
def _program(snippets, target):
    kernels = (_KERNEL.format(n, (_START + text).replace(";", r"\n"), _USED) for n, text in enumerate(snippets))
    room = "__attribute__((address_space(3), loader_uninitialized)) int room[64];\n"
    return wavecc.compile(clang(room + "".join(kernels), target))


def findings(text, among, target, grid=1):
    """All the snippets `among` which it is are compiled together."""
    program = _program(snippets := tuple(among), target)
    return program.run(f"k{snippets.index(text)}", np.zeros(64, np.int32), grid=grid, block=4).findings
