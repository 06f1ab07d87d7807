"""CUDA sources, run on the host by warp_model.hpp, or with WAVECC_GPU=1 on an NVIDIA GPU through CuPy."""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from support.stock import Refused
from support.tools import need
from wavecc.driver.commands.include_dir import INCLUDE_DIR

HAS_GPU = bool(os.environ.get("WAVECC_GPU"))
QUICKLY = "--Ofast-compile=max"


def nvcc(*arguments):
    return _compile(need("nvcc"), "-std=c++17", "--Werror=all-warnings", "-x", "cu", *arguments)


def _compile(*command):
    done = subprocess.run([*map(str, command), f"-I{INCLUDE_DIR}"], capture_output=True, text=True)
    if done.returncode:
        raise Refused(done.stdout + done.stderr)
    return done.stdout


def _three(size):
    return (*np.atleast_1d(size).tolist(), 1, 1)[:3]


class _Dim3(ctypes.Structure):
    _fields_ = tuple((axis, ctypes.c_uint) for axis in "xyz")


class OnHost:
    """Like a `wavecc.Program`. A broken rule raises `RuntimeError`."""

    wave = 32

    def __init__(self, source, architecture=900, *flags):
        model = Path(__file__).with_name("warp_model.hpp")
        options = ["-std=c++17", "-shared", "-fPIC", "-fno-gnu-unique", f"-D__CUDA_ARCH__={architecture}", *flags]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "cuda_fp16.h").write_text("using __half = _Float16;")
            _compile(
                need("g++"),
                *options,
                f"-I{folder}",
                "-include",
                model,
                "-x",
                "c++",
                source,
                "-o",
                f"{folder}/kernels.so",
            )
            self._library = ctypes.CDLL(f"{folder}/kernels.so")
        self._library.launch.restype = ctypes.c_char_p
        self.seed, self.may_scatter = int(os.environ.get("WAVECC_SWEEP") or 0), True

    def run(self, name, *arguments, grid=1, block=32, **settings):
        given = (ctypes.c_size_t * 6)(*(x.ctypes.data if isinstance(x, np.ndarray) else x for x in arguments))
        kernel, sizes = getattr(self._library, name), (_Dim3(*_three(size)) for size in (grid, block))
        if failure := self._library.launch(kernel, given, *sizes, self.seed, self.may_scatter):
            raise RuntimeError(failure.decode())


class OnGpu:
    wave = 32

    def __init__(self, source, *flags):
        import cupy

        with tempfile.TemporaryDirectory() as folder:
            nvcc(
                "-cubin", f"-arch=sm_{cupy.cuda.Device().compute_capability}", *flags, source, "-o", f"{folder}/k.cubin"
            )
            self._module = cupy.RawModule(path=f"{folder}/k.cubin")
            self._module.compile()

    def run(self, name, *arguments, grid=1, block=32, **settings):
        import cupy

        cupy.cuda.set_allocator(None)  # so that compute-sanitizer knows each array's bounds
        raw = [x.reshape(-1).view(np.uint8) if isinstance(x, np.ndarray) else np.int32(x) for x in arguments]
        copies = [cupy.asarray(x) if x.ndim else x for x in raw]
        self._module.get_function(name)(_three(grid), _three(block), tuple(copies))
        for array, copy in zip(raw, copies, strict=True):
            if array.ndim:
                array[:] = copy.get()
