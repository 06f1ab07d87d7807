"""Times `wavecc exec` beside `wavecc run` and `Program.run`: python bench/exec.py. It needs clang 22 and ROCM_PATH."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

import wavecc

SOURCE = Path(__file__).with_suffix(".hip")
WAVECC = [sys.executable, "-m", "wavecc"]


def seconds(*command: object) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        return time.perf_counter() - start

    return min(once() for _ in range(7))


def under_exec(program: Path, *arguments: object) -> tuple[float, int]:
    """The seconds of a round, and the peak memory of the largest process, in KiB."""
    with subprocess.Popen([*WAVECC, "exec", program, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        assert process.stdout
        printed, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    assert status == 0
    return float(printed), usage.ru_maxrss


def main(folder: Path) -> None:
    program, code = folder / "program", folder / "code.hsaco"
    clang = ["clang++-22", "-x", "hip", "-O2", "--offload-arch=gfx942", SOURCE]
    library = [
        "-x",
        "none",
        "-no-hip-rt",
        f"{os.environ['ROCM_PATH']}/lib/libamdhip64.so",
        "-Wl,--allow-shlib-undefined",
    ]
    subprocess.run([*clang, *library, "-o", program], check=True)
    subprocess.run([*clang, "--offload-device-only", "-o", code], check=True)

    whole = seconds(*WAVECC, "exec", program, "launch", 0)
    parts = seconds(sys.executable, "-c", "import numpy") + seconds(*WAVECC, "run", code, "f32:zeros:64", "1.0")
    print(f"one launch, as a process: {whole:.3f} s, {whole / parts:.2f} times importing NumPy and `wavecc run`")

    compiled, array = wavecc.compile(code), np.ones(64, np.float32)
    run = min(timeit.repeat(lambda: compiled.run("scale", array, np.float32(1)), number=300, repeat=5)) / 300
    small, large = (min(under_exec(program, "launch", 1000, size)[0] for _ in range(3)) for size in (256, 1 << 30))
    print(f"a launch and a copy: {1000 * small:.3f} ms, {small / run:.2f} times `Program.run`")
    print(f"the same in an allocation of 1 GiB: {large / small:.2f} times as long")

    few, many = (under_exec(program, "allocate", rounds)[1] for rounds in (10_000, 100_000))
    print(f"peak memory after 100,000 rounds of allocating and freeing: {many / few:.2f} times that after 10,000")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
