"""The ways to run one of the benchmark's kernels. Each updates the first array, and returns the median seconds."""

import ctypes
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import wavecc
from wavecc.runners.vulkan import jobs, launch, process

HERE = Path(__file__).parent
BLOCK = 256


class Launch(NamedTuple):
    kernel: str
    arguments: list[Any]  # arrays of uint32, and then numbers
    threads: int
    device: jobs.Device
    repeats: int


Contender = Callable[[Launch], float]


def ours(program: wavecc.Program, job: Launch) -> float:
    """Without the runner's checks, which the others do not make either."""
    runner = launch.Vulkan(program._compilation.spirv, job.device.number, checked=False, repeats=job.repeats)
    seconds = runner.run(job.kernel, job.arguments, job.threads // BLOCK, BLOCK).seconds
    return seconds if seconds is not None else sys.exit("the device has no timestamps")


class Cuda:
    def __init__(self, folder: str) -> None:
        library = f"{folder}/rivals.so"
        flags = "-O3 -arch=native -shared -Xcompiler -fPIC".split()
        subprocess.run(["nvcc", *flags, HERE / "rivals.cu", "-o", library], check=True)
        self.library = ctypes.CDLL(library)
        self.library.measure.restype = self.library.device_name.restype = ctypes.c_char_p
        self.name = self.library.device_name().decode()

    def measure(self, form: str, job: Launch) -> float:
        arrays = [np.asarray(argument, np.uint32) for argument in job.arguments]
        addresses = np.array([array.ctypes.data for array in arrays], np.uintp)
        lengths = np.array([array.size if array.ndim else 0 for array in arrays], np.uint32)
        name, times = f"{form}_{job.kernel}", np.zeros(job.repeats, np.float32)
        shape = (job.threads // BLOCK, BLOCK, job.repeats)
        if error := self.library.measure(name.encode(), addresses.ctypes, lengths.ctypes, *shape, times.ctypes):
            sys.exit(f"CUDA failed in {name}: {error.decode()}")
        return statistics.median(times.tolist()) / 1000


@cache
def _from_glsl(folder: str, kernel: str) -> bytes:
    output = Path(folder, f"{kernel}.spv")
    flags = ["--quiet", "--target-env", "vulkan1.1", f"-D{kernel}", "-o", output]
    subprocess.run(["glslang", *flags, HERE / "partitioned.comp"], check=True)
    return output.read_bytes()


def partitioned(folder: str, job: Launch) -> float:
    arrays = [argument for argument in job.arguments if isinstance(argument, np.ndarray)]
    dispatch = jobs.Dispatch(
        job.device.number,
        jobs.Pipeline(_from_glsl(folder, job.kernel), "main"),
        groups=(job.threads // BLOCK, 1, 1),
        buffers=[array.tobytes() for array in arrays],
        bindings=[jobs.Binding(0, number, number, 0, array.nbytes) for number, array in enumerate(arrays)],
        outputs=[0],
        push_constants=np.array(job.arguments[len(arrays) :], np.uint32).tobytes(),
        robust=False,
        repeats=job.repeats,
    )
    outcome = process.run(dispatch)
    arrays[0].flat = np.frombuffer(outcome.outputs[0], np.uint32)
    return statistics.median(outcome.seconds)
