"""Chooses an expansion for each call, and which calls share one."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import groupby

from wavecc.backend.analysis.exec_copies import find_exec_copies
from wavecc.backend.analysis.gathering import MAX_TOGETHER, Gatherer
from wavecc.backend.analysis.keys import find_key_bits, find_run_match, has_two_values
from wavecc.backend.analysis.shapes import find_lane_bits
from wavecc.backend.analysis.uniformity import Uniformity
from wavecc.backend.expansion.calls import Call, find_calls
from wavecc.backend.ir import model as ir
from wavecc.backend.strategies import clusters, matches, runs, uniform
from wavecc.backend.strategies.choice import Choice, Method
from wavecc.common.diagnostics import counted
from wavecc.common.operations import Reduction, Strategy
from wavecc.common.targets import Target


@dataclass(frozen=True)
class Expansion:
    """Calls on one mask that one expansion serves. They stand next to each other in their block."""

    calls: tuple[Call, ...]
    choice: Choice
    may_take_exec: bool = False  # a word of a value that enters a whole-wave region may be a copy of EXEC
    run_match: ir.Instruction | None = None  # the `match_run` that made the mask, if the same lanes ran it


def plan(module: ir.Module, file: str, target: Target) -> list[Expansion]:
    """Reorders instructions in the module, where that brings calls together."""
    expansions = []
    for function, calls in groupby(find_calls(module, file), key=lambda call: call.function):
        uniformity = Uniformity(function)
        exec_copies = set() if target.is_spirv else find_exec_copies(function)
        gatherer = Gatherer(module, function, uniformity.definitions, _most_words(module, function, target))
        for block, block_calls in groupby(calls, key=lambda call: call.block):
            by_instruction = {call.instruction: call for call in block_calls}
            masks = {call.mask for call in by_instruction.values() if call.strategy != Strategy.LOOP}
            shapes = {mask: find_lane_bits(mask, block, uniformity, target.wave) for mask in masks}
            choices = {
                i: _choose(call, shapes.get(call.mask), uniformity, target) for i, call in by_instruction.items()
            }
            keys = {i: _sharing_key(by_instruction[i], choice) for i, choice in choices.items()}
            for run in gatherer.gather(block, keys):
                together, choice = tuple(by_instruction[instruction] for instruction in run), choices[run[0]]
                names = {call.value.name for call in together if isinstance(call.value, ir.Local)}
                may_take_exec = _may_have_region(together[0], choice, target) and not names.isdisjoint(exec_copies)
                match = find_run_match(together[0].mask, uniformity, target.wave)
                match = match if match in by_instruction and choice.method == Method.RUNS else None
                expansions.append(Expansion(together, choice, may_take_exec, match))
    return expansions


def _may_have_region(call: Call, choice: Choice, target: Target) -> bool:
    if call.reduction.is_match:  # it needs one only to fetch a key from the other half
        return choice.method == Method.HASH and target.split_bpermute
    return choice.method not in (Method.LOOP, Method.UNIFORM)


def _most_words(module: ir.Module, function: ir.Function, target: Target) -> int:
    """A word that is combined takes about four VGPRs. LLVM cannot spill those of whole-wave mode, and may crash."""
    if target.is_spirv:
        return 2 * MAX_TOGETHER  # the driver allocates its registers
    attributes = module.attributes(function)

    def numbers(name: str, default: int) -> list[int]:
        return [int(text) for text in re.findall(r"[1-9]\d{0,8}", attributes.get(name, ""))] or [default]

    threads = numbers("amdgpu-flat-work-group-size", 1024)[-1]
    waves = max(numbers("amdgpu-waves-per-eu", 1)[0], -(-threads // (4 * target.wave)))  # a workgroup has four SIMDs
    vgprs = min(target.processor.vgpr_bytes // (4 * target.wave * waves), numbers("amdgpu-num-vgpr", 256)[0])
    return vgprs // 4


def _choose(call: Call, lane_bits: int | None, uniformity: Uniformity, target: Target) -> Choice:
    if call.reduction.is_match:
        return _choose_match(call, find_key_bits(call.value, call.block, uniformity))
    if call.strategy == Strategy.LOOP:
        return Choice(Method.LOOP, "strategy 1 asks for the loop")
    operation = call.reduction.operation
    fastest = call.strategy == Strategy.FASTEST or target.is_spirv  # which has no DPP
    is_native = target.is_spirv and lane_bits is not None and call.reduction.kind.is_shared
    if fastest and not is_native and uniform.handles(operation) and uniformity.is_uniform(call.value, call.block):
        how = "it is its own result" if operation.idempotent else "the result follows from the group's size"
        return Choice(Method.UNIFORM, f"the value is the same in every lane, so {how}", uniform_value=True)

    why = "the groups are known only at run time"
    if lane_bits is not None:
        why = f"the mask is {_describe(lane_bits, target.wave)}"
        if clusters.handles(lane_bits, target):
            return Choice(Method.CLUSTERS, why, lane_bits)
        why += f", whose lanes {target} cannot pair across its halves"
    if fastest and not target.is_spirv and runs.handles(target) and find_run_match(call.mask, uniformity, target.wave):
        return Choice(Method.RUNS, "the mask comes from match_run")
    if target.is_spirv and _is_one_instruction(call.reduction) and has_two_values(call.mask, call.block, uniformity):
        return Choice(Method.TWO_GROUPS, "the mask makes at most two groups")
    return Choice(Method.LOG_STEP if fastest else Method.PER_GROUP, why)


def _is_one_instruction(reduction: Reduction) -> bool:
    """Over a whole subgroup, on NVIDIA's GPUs. A float minimum or maximum runs on integers."""
    is_cheap = not reduction.operation.rounds and reduction.operation.name != "mul"
    return is_cheap and reduction.kind.is_shared and reduction.scalar.bits == 32


def _choose_match(call: Call, key_bits: int) -> Choice:
    if not key_bits:
        return Choice(Method.UNIFORM, "the key is the same in every lane", uniform_value=True)
    count, is_run = key_bits.bit_count(), call.reduction.operation.name == "run"
    if count <= matches.MOST_BALLOTS and not is_run:
        return Choice(Method.BALLOTS, f"the keys differ in {counted(count, 'bit')}", key_bits=key_bits)
    method = Method.RUNS if is_run else Method.HASH
    if call.reduction.scalar.bits > 32 >= key_bits.bit_length():
        return Choice(method, "the keys differ only in their low words", key_bits=0xFFFFFFFF)
    return Choice(method, "the keys are known only at run time")


def _describe(lane_bits: int, wave: int) -> str:
    if lane_bits == wave - 1:
        return "the whole wave"
    size, stride = 1 << lane_bits.bit_count(), lane_bits & -lane_bits or 1
    if lane_bits != (size - 1) * stride:
        return f"groups of {size} lanes whose numbers differ in the bits {lane_bits:#x}"
    return f"clusters of {counted(size, 'lane')}" + (f" with stride {stride}" if stride > 1 else "")


def _sharing_key(call: Call, choice: Choice) -> Hashable:
    is_alone = call.reduction.is_match or choice.method in (Method.LOOP, Method.UNIFORM)
    return call if is_alone else (call.mask, choice)
