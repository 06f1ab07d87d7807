"""Checks SPIR-V with the Khronos tools."""

import subprocess
import sys

import wavecc
from support.tools import need

_ENVIRONMENTS = {
    "vulkan": ["vulkan1.0", "vulkan1.1", "vulkan1.1", "vulkan1.1", "vulkan1.1spv1.4", "vulkan1.2", "vulkan1.3"],
    # spirv-val has no OpenCL environment past SPIR-V 1.2.
    "opencl": ["opencl2.0", "opencl2.2", "opencl2.2", "spv1.3", "spv1.4", "spv1.5", "spv1.6"],
}


def _run(tool, data, *options):
    done = subprocess.run([need(tool), *options, "-"], input=data, capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout


def validate(binary, target="vulkan"):
    """Fails unless spirv-val accepts the module for the target, at the module's own version. Returns the module."""
    _run("spirv-val", binary, "--target-env", _ENVIRONMENTS[target][binary[5]])
    return binary


def disassemble(binary):
    return _run("spirv-dis", binary, "--no-color").decode()


def assemble(text, minor_version):
    return _run("spirv-as", text.encode(), "--target-env", f"spv1.{minor_version}", "-o", "-")


def compiled(source, optimization=2, target="vulkan", **options):
    """A program whose module is valid."""
    program = wavecc.compile(source, target, optimization=optimization, **options)
    validate(program.emit("spv"), target)
    return program


def sweep_seeds(check):
    """For a test file that is run as a script, with a first seed and a count."""
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        for level in (0, 2):
            try:
                check(seed, level)
            except (AssertionError, wavecc.Error) as fault:
                print(f"seed {seed}, -O{level}: {str(fault) or 'the results differ'}", flush=True)
