"""Compares what a module and a launch need with what a device has, and refuses by name what is missing."""

import math

from wavecc.backend.spirv.code import SpirvCode
from wavecc.backend.spirv.environment import DeviceModes
from wavecc.backend.spirv.expansions import WORKGROUP_PREFIX
from wavecc.backend.spirv.interface import EntryPoint
from wavecc.common.diagnostics import Location, SimulationError
from wavecc.common.targets import PROCESSORS
from wavecc.runners.arguments import Dimensions
from wavecc.runners.vulkan.jobs import PARTITIONED, RECONVERGENCE, Device

_SIZES = sorted(PROCESSORS["vulkan"].wave_sizes)
_WIDEST_LAVAPIPE = 16
_NEWEST_SPIRV = {(1, 1): (1, 3), (1, 2): (1, 5), (1, 3): (1, 6)}  # by the version of Vulkan
# The float widths that must treat subnormals alike, by denormBehaviorIndependence.
_TIED_WIDTHS = {"ALL": ((16,), (32,), (64,)), "32_BIT_ONLY": ((32,), (16, 64)), "NONE": ((16, 32, 64),)}

# Vulkan's feature behind each of SPIR-V's that needs one, and what in the source asks for it.
_FEATURES = {
    "Int8": ("shaderInt8", "8-bit integers"),
    "Int16": ("shaderInt16", "16-bit integers"),
    "Int64": ("shaderInt64", "64-bit integers"),
    "Float16": ("shaderFloat16", "16-bit floats"),
    "Float64": ("shaderFloat64", "64-bit floats"),
    "64-bit atomics on a buffer": ("shaderBufferInt64Atomics", "64-bit atomics on a buffer"),
    "64-bit atomics on shared memory": ("shaderSharedInt64Atomics", "64-bit atomics on shared memory"),
    "StorageBuffer8BitAccess": ("storageBuffer8BitAccess", "8-bit values in buffers"),
    "StorageBuffer16BitAccess": ("storageBuffer16BitAccess", "16-bit values in buffers"),
    "SignedZeroInfNanPreserve": ("shaderSignedZeroInfNanPreserveFloat32", "float arithmetic that keeps NaN and -0"),
    "GroupNonUniform": ("VK_SUBGROUP_FEATURE_BASIC_BIT", "subgroups"),
    "GroupNonUniformVote": ("VK_SUBGROUP_FEATURE_VOTE_BIT", "subgroup votes"),
    "GroupNonUniformBallot": ("VK_SUBGROUP_FEATURE_BALLOT_BIT", "subgroup ballots"),
    "GroupNonUniformShuffle": ("VK_SUBGROUP_FEATURE_SHUFFLE_BIT", "subgroup shuffles"),
    "GroupNonUniformArithmetic": ("VK_SUBGROUP_FEATURE_ARITHMETIC_BIT", "subgroup reductions"),
    "GroupNonUniformClustered": ("VK_SUBGROUP_FEATURE_CLUSTERED_BIT", "clustered reductions"),
}
# And behind a pair of them.
_JOINT_FEATURES = {
    ("Float16", "SignedZeroInfNanPreserve"): ("shaderSignedZeroInfNanPreserveFloat16", "NaN and -0 in 16-bit floats"),
    ("Float64", "SignedZeroInfNanPreserve"): ("shaderSignedZeroInfNanPreserveFloat64", "NaN and -0 in 64-bit floats"),
    **{
        (narrow_or_wide, operation): ("shaderSubgroupExtendedTypes", "subgroup operations on 8, 16 or 64 bits")
        for narrow_or_wide in ("Int8", "Int16", "Int64", "Float16")
        for operation in ("GroupNonUniformArithmetic", "GroupNonUniformClustered", "GroupNonUniformShuffle")
    },
}


def why_unusable(device: Device) -> str | None:
    if device.version < (1, 1):
        return "it has only Vulkan 1.0, and subgroups came with 1.1"
    if device.is_lavapipe and device.subgroup_size > _WIDEST_LAVAPIPE:
        return "lavapipe gives wrong results with vectors of more than 512 bits: lower LP_NATIVE_VECTOR_WIDTH"
    if not set(device.subgroup_sizes) & set(_SIZES):
        return f"its subgroups have {device.subgroup_size} lanes, and wavecc needs {_SIZES[0]} to {_SIZES[-1]}"
    return None


def lacking_features(device: Device) -> list[str]:
    """Of those that some module may need."""
    wanted = dict.fromkeys(feature for feature, _ in (*_FEATURES.values(), *_JOINT_FEATURES.values()))
    return [feature for feature in wanted if feature not in device.features]


def specialize(code: SpirvCode, device: Device, entry: EntryPoint | None = None) -> tuple[SpirvCode, int]:
    """The module for this device, and the subgroup size that it will run with."""
    if problem := why_unusable(device):
        raise SimulationError(f"{device} cannot be used: {problem}")
    size = _subgroup_size(code, device, entry)
    return code.specialized(size, _modes(device)), size


def widths_with_subnormals(device: Device) -> set[int]:
    return {bits for tied in _modes(device).denormals for bits in tied}


def _modes(device: Device) -> DeviceModes:
    able = {bits for bits in (16, 32, 64) if f"shaderDenormPreserveFloat{bits}" in device.features}
    denormals = tuple(filter(able.issuperset, _TIED_WIDTHS[device.denormal_independence]))
    return DeviceModes(denormals, RECONVERGENCE in device.features, PARTITIONED in device.features)


def _subgroup_size(code: SpirvCode, device: Device, entry: EntryPoint | None) -> int:
    sizes = [size for size in device.subgroup_sizes if size in _SIZES]
    if code.target.exact_wave:
        if code.target.wave not in sizes:
            message = f"the program was compiled for subgroups of {code.target.wave} lanes, but {_offer(device, sizes)}"
            raise SimulationError(message, Location(code.file))
        return code.target.wave
    sizes = check_subgroup(entry, sizes, device) if entry else sizes
    return device.subgroup_size if device.subgroup_size in sizes else sizes[0]


def check_subgroup(entry: EntryPoint, sizes: list[int], device: Device) -> list[int]:
    """Keeps the sizes that are large enough for the entry point. There must be one."""
    if (need := entry.subgroup) and need.lanes > max(sizes):
        message = f"{need.reason} needs subgroups of at least {need.lanes} lanes, but {_offer(device, sizes)}"
        raise SimulationError(message, need.location)
    return [size for size in sizes if not need or size >= need.lanes]


def _offer(device: Device, sizes: list[int]) -> str:
    hint = "; LP_NATIVE_VECTOR_WIDTH=128, 256 or 512 gives it 4, 8 or 16" if device.is_lavapipe else ""
    return f"{device} has subgroups of {' or '.join(map(str, sizes))} lanes{hint}"


def check_module(code: SpirvCode, device: Device, place: Location | None) -> None:
    if any(name.startswith(WORKGROUP_PREFIX) for name in code.ir_module.functions):
        message = "Vulkan does not allow a reduction of Workgroup scope: leave out --workgroup-scope to run this"
        raise SimulationError(message, place)
    needed = dict(row for name, row in _FEATURES.items() if name in code.features)
    needed |= dict(row for pair, row in _JOINT_FEATURES.items() if code.features.issuperset(pair))
    if missing := [f"{feature} (for {use})" for feature, use in needed.items() if feature not in device.features]:
        raise SimulationError(f"the module needs {' and '.join(missing)}, which {device} lacks", place)
    if code.version > _NEWEST_SPIRV[device.version]:
        given, newest = (".".join(map(str, version)) for version in (code.version, _NEWEST_SPIRV[device.version]))
        raise SimulationError(f"the module is SPIR-V {given}, and {device} takes {newest} at most", place)


def check_launch(
    entry: EntryPoint, groups: Dimensions, block: Dimensions, sizes: dict[str, int], device: Device
) -> None:
    """`sizes` has the bytes of each buffer, by its name in messages."""
    demands = [
        ("maxComputeWorkGroupInvocations", math.prod(block), "threads in a block"),
        *((f"maxComputeWorkGroupSize[{n}]", block[n], f"threads along a block's {'xyz'[n]} axis") for n in range(3)),
        *((f"maxComputeWorkGroupCount[{n}]", groups[n], f"workgroups along the {'xyz'[n]} axis") for n in range(3)),
        ("maxComputeSharedMemorySize", entry.shared_bytes, "bytes of shared memory"),
        ("maxPerStageDescriptorStorageBuffers", len(entry.bindings) + 1, "buffers"),  # one is for the guards
        *(("maxStorageBufferRange", size, f"bytes for {name}") for name, size in sizes.items()),
    ]
    for limit, amount, unit in demands:
        if amount > device.limits[limit]:
            allowed = f"{device} allows {device.limits[limit]:,} ({limit})"
            raise SimulationError(f"'{entry.name}' needs {amount:,} {unit}, and {allowed}", entry.location)
