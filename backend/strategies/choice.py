"""The ways to expand a call."""

from enum import StrEnum
from typing import NamedTuple


class Method(StrEnum):
    LOOP = "loop"
    LOG_STEP = "log-step"
    CLUSTERS = "clusters"
    UNIFORM = "uniform"
    PER_GROUP = "per-group"


class Choice(NamedTuple):
    method: Method
    reason: str
    lane_bits: int | None = None  # as in sites.Site
    uniform_value: bool = False
