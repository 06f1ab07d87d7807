"""What a module may use: everything that its API has, or what an MLIR `spirv.target_env` lists."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from wavecc.backend.ir import model as ir
from wavecc.backend.spirv.grammar import APIS, FEATURES, NEVER_IN_CORE, Api, Version
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import Target

METADATA_NAME = "!wavecc.spirv.env"


class Limits(NamedTuple):
    version: Version
    capabilities: frozenset[str]  # with those that they imply
    extensions: frozenset[str]


class Requirements(NamedTuple):
    version: Version
    capabilities: frozenset[str]
    extensions: frozenset[str]
    features: frozenset[str]  # all that is used of grammar.FEATURES, whether the header shows it or not


class DeviceModes(NamedTuple):
    """The execution modes and optional instructions that one device offers."""

    denormals: tuple[tuple[int, ...], ...] = ()  # sets of float widths: each can keep subnormals, but only as a whole
    reconverges: bool = False
    partitions: bool = False  # it has NVIDIA's instruction that finds equal values


class Environment(NamedTuple):
    target: Target
    limits: Limits | None

    @property
    def api(self) -> Api:
        return APIS[self.target.name]

    @property
    def is_vulkan(self) -> bool:
        return self.target.name == "vulkan"

    def allows(self, *features: str) -> bool:
        """Whether the features are there to choose. Unasked, one that no version has in core is not."""
        if self.limits is None:
            return all(FEATURES[name].version != NEVER_IN_CORE for name in features)
        return not any(map(self.lack, features))

    def lack(self, name: str) -> str | None:
        """What the `target_env` would have to add for the feature, in words."""
        feature, limits = FEATURES[name], self.limits
        if limits is None:
            return None
        if feature.number is not None and name not in limits.capabilities:
            return f"the capability {name}"
        if feature.version <= limits.version or feature.extension in limits.extensions:
            return None
        ways = [f"the extension {feature.extension}"] if feature.extension else []
        if feature.version != NEVER_IN_CORE:
            ways.append("SPIR-V {}.{}".format(*feature.version))
        return f"{' or '.join(ways)} (for {name})"

    def requirements(self, used: Iterable[str]) -> Requirements:
        """What the module's header declares. An extension is preferred to a newer version."""
        limits = self.limits
        names = _with_implied([*used, *self.api.capabilities])
        version = min(self.api.version, limits.version) if limits else self.api.version
        for feature in map(FEATURES.__getitem__, names):
            by_version_alone = limits and feature.extension not in limits.extensions
            if not feature.extension or (limits and by_version_alone and feature.version <= limits.version):
                version = max(version, feature.version)
        extensions = {FEATURES[name].extension for name in names if FEATURES[name].version > version}
        capabilities = {name for name in names if FEATURES[name].number is not None}
        return Requirements(version, frozenset(capabilities), frozenset(extensions), names)


def _with_implied(names: Iterable[str]) -> frozenset[str]:
    return frozenset(names := list(names)) | {FEATURES[n].implies for n in names if n in FEATURES} - {""}


def read_environment(module: ir.Module, target: Target, file: str) -> Environment:
    node = re.search(r"!\d+", module.metadata.get(METADATA_NAME, ""))
    if not node:
        return Environment(target, None)
    match module.strings(node[0]):
        case [version, capabilities, extensions] if re.fullmatch(r"1\.\d", version):
            limits = Limits((1, int(version[2])), _with_implied(capabilities.split()), frozenset(extensions.split()))
            return Environment(target, limits)
    raise CompileError(f"{METADATA_NAME} must hold a version, the capabilities and the extensions", Location(file))
