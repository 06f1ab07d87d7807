"""Rough costs of the simulator's work, in nanoseconds. They are counted and never timed, so a run repeats exactly."""

from typing import Any

ACCESS = 15  # an instruction that uses memory counts as so many others
ENTRY, ENTRY_FOR_SLOT = 250_000, 5_000  # to hand waves to compiled code, and to take them back
FIRST_COMPILATION, COMPILATION = 200_000_000, 15_000_000
COMPILING_INSTRUCTION = 1_500_000
PATIENCE = 3_000_000_000  # up to which a batch gets twice the default step limit
LANE_ACCESS, NUMPY_CALL = 12, 1_000  # in compiled code


def interpreted(instructions: Any, waves: Any) -> Any:
    return instructions * (4_000 + 40 * waves)


def saving(instructions: Any, waves: Any) -> Any:
    """By compiled code."""
    return instructions * (4_000 + 10 * waves)


def saving_of_access(lanes: Any) -> Any:
    """NumPy takes long to start, and is then the quicker."""
    return saving(ACCESS, 0) - 3 * lanes


def compiled(instructions: Any, waves: Any) -> Any:
    return 10 + (2 + 3 * instructions) * waves
