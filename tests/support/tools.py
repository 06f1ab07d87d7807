"""Outside programs that some tests need."""

import os
import shutil
from pathlib import Path

import pytest


def need(program):
    """The program's path. Without it, the test is skipped."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def need_rocm():
    """The ROCm folder that ROCM_PATH names, for clang 22. `.ci/install-hip` makes one."""
    need("clang-22")
    folder = Path(os.environ.get("ROCM_PATH") or "/opt/rocm")
    return folder if (folder / "include/hip/hip_runtime.h").exists() else pytest.skip("HIP is not installed")
