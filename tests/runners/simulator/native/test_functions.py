import subprocess
import sys

SCATTERED = """
import ctypes, mmap
import numpy as np
from wavecc.runners.simulator.native.functions import Function, Library

def multiplier():
    code = Function("f", 1)
    lanes = code.pointer(code.parameters[0], np.dtype("u4"), 32)
    lanes[0] = lanes[0] * np.arange(32, dtype="u4")
    return Library([code])

def reserve(size):
    return libc.mmap(None, ctypes.c_size_t(size), 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)

libc, first = ctypes.CDLL(None), multiplier()
libc.mmap.restype = ctypes.c_size_t
start = reserve(48 << 30)
while reserve(mmap.PAGESIZE) > start:
    pass
for hole in range(start + (3 << 30), start + (48 << 30), 3 << 30):
    libc.munmap(ctypes.c_size_t(hole), mmap.PAGESIZE)

second, values = multiplier(), np.full(32, 3, "u4")
ctypes.CFUNCTYPE(None, ctypes.c_void_p)(second["f"])(values.ctypes.data)
print(*values)
"""


def test_code_finds_its_constants_where_free_pages_lie_gigabytes_apart():
    done = subprocess.run([sys.executable, "-c", SCATTERED], capture_output=True, text=True, check=False)
    assert done.stdout.split() == [str(3 * lane) for lane in range(32)], done.stderr
