"""Outside programs that some tests need."""

import shutil

import pytest


def need(program):
    """The program's path. Without it, the test is skipped."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")
