"""An OpenCL kernel takes its parameters in order, and runs on pocl."""

import os

import numpy as np
import pytest

from support.spirv import compiled

SOURCE = """
#include <gpuintrin.h>
struct Row { char small; double real; };
static const short table[4] = {1, -2, 3, -4};
__gpu_kernel void k(signed char shift, struct Row *rows, float factor, unsigned *zeros) {
  static __gpu_local int shared[8];
  unsigned own = __gpu_thread_id_x(), row = __gpu_block_id_x() * __gpu_num_threads_x() + own;
  shared[own] = rows[row].small;
  __gpu_sync_threads();
  rows[row].real = shared[7 - own] * factor + table[own & 3] + shift;
  __atomic_fetch_add(zeros, __builtin_clz(row + 1) + __builtin_ctz(row + 1), __ATOMIC_RELAXED);
}"""


def test_a_c_kernel_on_pocl():
    cl = pytest.importorskip("pyopencl")
    if "OCL_ICD_VENDORS" not in os.environ:
        pytest.skip("OCL_ICD_VENDORS does not name pocl")
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    rows, zeros = np.zeros(16, np.dtype([("small", "i1"), ("real", "f8")], align=True)), np.zeros(1, np.uint32)
    rows["small"] = np.arange(16) - 8
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in (rows, zeros)]
    program = cl.Program(context, compiled(SOURCE, target="opencl").emit("spv")).build(cache_dir=False)
    cl.Kernel(program, "k")(queue, (16,), (8,), np.int8(-3), buffers[0], np.float32(0.5), buffers[1])
    for array, buffer in zip((rows, zeros), buffers, strict=True):
        cl.enqueue_copy(queue, array, buffer)
    assert rows["real"].tolist() == [((row ^ 7) - 8) / 2 + [1, -2, 3, -4][row & 3] - 3 for row in range(16)]
    assert zeros[0] == sum(32 - n.bit_length() + (n & -n).bit_length() - 1 for n in range(1, 17))
