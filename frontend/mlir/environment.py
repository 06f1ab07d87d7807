"""What a part's `spirv.target_env` says, and the target that follows from it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.frontend.mlir.parts import Part
from wavecc.frontend.mlir.tree import Op

_TARGET_ENV = re.compile(r"#spirv\.target_env<#spirv\.vce<v(\d\.\d), \[(.*?)\], \[(.*?)\]>(.*)")
_SUBGROUP_SIZE = re.compile(r"\bsubgroup_size\s*=\s*(\d{1,9})")
_SPELLED_DEFAULT = re.compile(r"resource_limits\s*<[^<>]*?\bsubgroup_size\s*=\s*(32)\b")  # MLIR does not print it
_TARGETS = {"Kernel": "opencl", "Shader": "vulkan"}


class Environment(NamedTuple):
    version: str
    capabilities: tuple[str, ...]
    extensions: tuple[str, ...]
    subgroup_size: int | None  # only where the file spells it out
    target: str

    def to_strings(self) -> list[str]:
        return [self.version, " ".join(self.capabilities), " ".join(self.extensions)]

    @property
    def has_subgroup_arithmetic(self) -> bool:
        return self.version >= "1.3" and "GroupNonUniformArithmetic" in self.capabilities


def find_environment(part: Part, scopes: Iterable[tuple[Op, ...]]) -> Environment | None:
    """Each scope is a function, after the modules around it. The innermost `target_env` counts."""
    holders: dict[str, Op] = {}
    for scope in scopes:
        if holder := next((op for op in reversed(scope) if _attribute(op)), None):
            holders.setdefault(_attribute(holder), holder)
    if len(holders) > 1:
        first, second, *_ = holders.values()
        message = "this 'spirv.target_env' differs from another; put a '// -----' line between them for two outputs"
        raise CompileError(Diagnostic("error", message, second.at, notes=(Diagnostic("note", "the other", first.at),)))
    return next((_read(text, part, holder.at) for text, holder in holders.items()), None)


def _attribute(op: Op) -> str:
    targets = op.attributes.get("targets", []) if op.name == "gpu.module" else []
    attached = next((target for target in targets if _TARGET_ENV.match(str(target))), "")
    return str(op.attributes.get("spirv.target_env", attached))


def _read(text: str, part: Part, at: Location) -> Environment:
    found = _TARGET_ENV.match(text)
    if not found:
        raise CompileError("'spirv.target_env' must be a #spirv.target_env attribute", at)
    capabilities, extensions = (tuple(re.findall(r"\w+", names)) for names in found.group(2, 3))
    size = _SUBGROUP_SIZE.search(found[4]) or _SPELLED_DEFAULT.search(part.code)
    implied = "opencl" if "api=OpenCL" in found[4] or "Addresses" in capabilities else "vulkan"
    target = next((_TARGETS[name] for name in capabilities if name in _TARGETS), implied)
    return Environment(found[1], capabilities, extensions, int(size[1]) if size else None, target)
