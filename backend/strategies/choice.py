"""The ways to expand a call."""

from enum import StrEnum
from typing import NamedTuple


class Method(StrEnum):
    LOOP = "loop"
    LOG_STEP = "log-step"
    CLUSTERS = "clusters"
    UNIFORM = "uniform"
    PER_GROUP = "per-group"
    TWO_GROUPS = "two-groups"  # on SPIR-V
    RUNS = "runs"  # of `match_run`, and of the reductions on its mask
    # Of matches
    BALLOTS = "ballots"
    HASH = "hash"


class Reach(NamedTuple):
    """What is known of the lanes that a native SPIR-V reduction would span."""

    least_wave: int = 0
    all_active: bool = False
    is_workgroup: bool = False


class Choice(NamedTuple):
    method: Method
    reason: str
    lane_bits: int | None = None  # as in sites.Site
    uniform_value: bool = False
    reach: Reach = Reach()
    key_bits: int | None = None  # as in sites.Site
    by_ends: bool = False  # a match also returns the ends of its runs, and a reduction takes those for its mask
