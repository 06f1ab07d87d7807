"""Chooses an expansion for each call."""

from dataclasses import dataclass
from enum import StrEnum

from wavecc.backend.calls import Call, find_calls
from wavecc.backend.ir import model as ir
from wavecc.common.targets import Target


class Method(StrEnum):
    LOOP = "loop"


@dataclass(frozen=True)
class Choice:
    method: Method
    reason: str
    lane_bits: int | None = None  # as in sites.Site
    uniform_value: bool = False


@dataclass(frozen=True)
class Batch:
    """Calls on one mask that one expansion serves. They stand next to each other in their block."""

    calls: tuple[Call, ...]
    choice: Choice


def plan(module: ir.Module, file: str, target: Target) -> list[Batch]:
    return [Batch((call,), Choice(Method.LOOP, "strategy 1 asks for it")) for call in find_calls(module, file)]
