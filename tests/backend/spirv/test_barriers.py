"""Threads may return before a barrier, as on AMDGPU, although SPIR-V wants all of them there."""

import numpy as np
import pytest

from support.spirv import compiled

THREADS = 24
VALUES = np.arange(1, THREADS + 1, dtype=np.int32) ** 2


def kernel(body):
    return f"""#include <gpuintrin.h>
    __gpu_kernel void k(int *out, const int *in, int n) {{
      static __gpu_local int s[{THREADS}];
      int t = __gpu_thread_id_x();
      {body}
    }}"""


TREE = """
    if (t >= n) return;
    s[t] = in[t];
    __gpu_sync_threads();
    for (int d = 16; d; d >>= 1) {
      if (t < d && t + d < n) s[t] += s[t + d];
      __gpu_sync_threads();
    }
    out[t] = s[0];"""

# Thread t adds its right neighbour's running sum, 2 * (n - 1 - t) times, so the threads leave one by one.
STAIRS = """
    s[t] = in[t];
    __gpu_sync_threads();
    for (int i = t + 1; i < n; i++)
      for (int j = 0; j < in[0] + 1; j++) {
        int right = s[t + 1];
        __gpu_sync_threads();
        out[t] = s[t] = (s[t] + right) % 1000;
        __gpu_sync_threads();
      }"""


def stairs(n):
    sums = VALUES[:n].copy()
    for left in np.repeat(range(n - 1, 0, -1), 2):
        sums[:left] = (sums[:left] + sums[1 : left + 1]) % 1000
    return sums[:-1].tolist()


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize(("body", "expected"), [(TREE, lambda n: [VALUES[:n].sum()] * n), (STAIRS, stairs)])
def test_the_threads_that_are_left_wait_for_each_other(body, expected, level, device):
    program = compiled(kernel(body), level)
    compiled(kernel(body), level, "opencl")
    for n in (3, 13, THREADS):
        out = np.zeros(THREADS, np.int32)
        program.run("k", out, VALUES, n, block=THREADS)
        assert out.tolist() == (expected(n) + [0] * THREADS)[:THREADS]


@pytest.mark.parametrize(
    ("start", "barriers"),
    [
        ("if (t < n) out[t] = 0;", 1),
        ("if (__gpu_block_id_x() >= n || !in[0]) return;", 1),
        ("if (t >= n) return;", 2),
        ("if (!in[t]) return;", 2),
        ("if (t & 1) { out[t] = 0; n = in[0]; }", 2),
        ("n = __atomic_fetch_add(out, 1, 0);", 2),
        ("n = __gpu_read_first_lane_u32(-1, t);", 2),
    ],
)
def test_only_a_loop_that_threads_may_leave_apart_takes_a_vote(start, barriers):
    loop = "\n#pragma nounroll\nfor (int i = 0; i < n; i++) { if (in[t] > i) out[t]++; __gpu_sync_threads(); }"
    assert compiled(kernel(start + loop)).emit("spvasm").count("OpControlBarrier") == barriers
