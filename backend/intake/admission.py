"""Takes a user's IR in: checked, optimised, and with every function set to the target."""

import re
from typing import NamedTuple

from wavecc.backend.expansion.calls import find_calls
from wavecc.backend.intake import device_library, shorthand, unmasked
from wavecc.backend.ir import model as ir
from wavecc.backend.ir.parser import parse_module
from wavecc.backend.ir.printer import print_module
from wavecc.backend.llvm import jobs
from wavecc.backend.printf import hostcall, messages, rocm
from wavecc.common.diagnostics import CompileError, Location, diagnostics_of, did_you_mean
from wavecc.common.operations import (
    INTRINSIC_ATTRIBUTES,
    INTRINSIC_PREFIXES,
    KINDS,
    MATCH_PREFIX,
    MATCHES,
    OPERATIONS,
    SCALARS,
    SUBGROUP_SIZE,
    SUBGROUP_SIZE_ATTRIBUTES,
    WAVE_SIZE,
    parse_intrinsic,
)
from wavecc.common.targets import DATA_LAYOUT, DEFAULT_TARGET, TRIPLE, Target, find_target


class Settings(NamedTuple):
    level: int
    # The folder of ROCm's device libraries, if code that prints is to use their transport rather than wavecc's.
    libraries: str | None = None


def from_user(
    source: str | bytes, file: str, name: str | None, wave: int | None, settings: Settings
) -> tuple[str, Target]:
    """Reads `.ll` text or `.bc` bytes. The target is the one asked for, or else the one that the IR names."""
    module = parse_module(jobs.normalize(shorthand.spell_out(source) if isinstance(source, str) else source, file))
    _require_amdgpu(module, source, file)
    _require_text_names(module, file)
    target = _agreed_target(module, file, name, wave)
    return _take_in(module, source, file, target, settings), target


def from_front_end(text: str, file: str, target: Target, settings: Settings) -> str:
    """For IR that the user has not seen, so that its lines mean nothing. It has not been optimised."""
    module = parse_module(jobs.transform(text, file, target, 0, ["global_dead_code_eliminate"]))
    _require_amdgpu(module, "", file)
    _require_text_names(module, file)
    _agreed_target(module, file, target.name, target.wave)
    messages.lower(module, file, target, keeps_transport=settings.libraries is not None)
    return _take_in(module, "", file, target, settings)


def _take_in(module: ir.Module, source: str | bytes, file: str, target: Target, settings: Settings) -> str:
    module = _with_device_library(module, file, target, settings.libraries)
    unmasked.add_masks(module, lambda pattern: _line_of(pattern, source, file))
    if target.is_spirv:
        _hide_wave_size(module)
    _set_target(module, target)
    for function in module.functions.values():
        if function.name.startswith(INTRINSIC_PREFIXES):
            _check_declaration(function, place_of(function.name, source, file))
            function.tail = INTRINSIC_ATTRIBUTES.split()
        elif function.body is not None:
            # Without `convergent`, calls to a helper merge across a branch. clang -O0 adds the other two to all.
            set_attributes(module, function, add=["convergent"], remove={"optnone", "noinline"})
    text = print_module(module)
    optimized = jobs.optimize(text, file, target, settings.level)
    _check_strategies(optimized, source, file)
    return optimized


def _require_text_names(module: ir.Module, file: str) -> None:
    for name in module.global_names():
        if "\ufffd" in name:
            raise CompileError(f"the name '{name}' is not UTF-8", Location(file))


def _hide_wave_size(module: ir.Module) -> None:
    if WAVE_SIZE in module.functions:
        for call in module.calls_to(WAVE_SIZE):
            call.words = tuple(word for word in call.words if not word.startswith("range("))
        module.redirect_calls(WAVE_SIZE, SUBGROUP_SIZE, SUBGROUP_SIZE_ATTRIBUTES)


def _with_device_library(module: ir.Module, file: str, target: Target, libraries: str | None) -> ir.Module:
    supplied = hostcall.supply(module, with_transport=libraries is None) + device_library.supply(module, target)
    if not supplied:
        return module
    for function in supplied:
        set_attributes(module, function, add=["alwaysinline", "convergent", "nounwind"], remove=set())
    for name, group in module.attribute_groups.items():  # the new bodies read inputs that clang saw no use for
        module.attribute_groups[name] = [word for word in group if not word.startswith('"amdgpu-no-')] or ["nounwind"]
    module = parse_module(jobs.transform(print_module(module), file, target, 0, ["global_dead_code_eliminate"]))
    transport = module.functions.get(hostcall.TRANSPORT)
    return rocm.link(module, libraries, file, target) if libraries and transport and transport.body is None else module


def place_of(name: str, source: str | bytes, file: str) -> Location:
    """The line of a user's IR that declares or defines the function, or else the first that calls it."""
    declared = _line_of(rf'^[ \t]*de(fine|clare)\s.*@"?{re.escape(name)}"?\(', source, file)
    return declared if declared.line else _line_of(rf"^[^;\n]*@{re.escape(name)}\b", source, file)


def _line_of(pattern: str, source: str | bytes, file: str) -> Location:
    found = isinstance(source, str) and re.search(pattern, source, re.MULTILINE)
    return Location(file, found.string.count("\n", 0, found.start()) + 1 if found else 0)


def set_attributes(module: ir.Module, function: ir.Function, add: list[str], remove: set[str]) -> None:
    """Gives the function a group with these changes. An added attribute replaces one of the same name."""
    groups = module.attribute_groups
    dropped = remove | {attribute.partition("=")[0] for attribute in add}
    old = [attribute for word in function.tail for attribute in groups.get(word, [])]
    new = [attribute for attribute in old if attribute.partition("=")[0] not in dropped] + add
    name = next((name for name, group in groups.items() if group == new), f"#{len(groups)}")
    groups[name] = new
    # The grammar wants `unnamed_addr` and an address space before the group, and `section` or `comdat` after it.
    words = [word for word in function.tail if word not in groups]
    before = [word for word in words if word.endswith("unnamed_addr") or word.startswith("addrspace")]
    function.tail = [*before, name, *words[len(before) :]]


def _set_target(module: ir.Module, target: Target) -> None:
    for function in module.functions.values():
        if function.body is not None and not target.is_spirv:
            features = module.attributes(function).get("target-features", "").split(",")
            kept = [feature for feature in features if feature and not re.search("wavefrontsize|real-true16", feature)]
            attributes = [f'"target-cpu"="{target.name}"', f'"target-features"="{",".join([*kept, target.features])}"']
            set_attributes(module, function, attributes, set())


def _require_amdgpu(module: ir.Module, source: str | bytes, file: str) -> None:
    for line in module.lines:
        if (found := re.fullmatch(r'target triple = "(.*)"', line)) and not found[1].startswith("amdgcn"):
            advice = f"compile it with --target={TRIPLE}, or for HIP with --offload-device-only"
            raise CompileError(f"this IR is for {found[1]}; {advice}", _line_of(r"^[ \t]*target triple", source, file))
    others = [line for line in module.lines if not line.startswith("target ")]
    module.lines = [f'target datalayout = "{DATA_LAYOUT}"', f'target triple = "{TRIPLE}"', *others]


def _agreed_target(module: ir.Module, file: str, name: str | None, wave: int | None) -> Target:
    """Clang has already folded the processor's macros and wave size into the code, so they cannot be changed."""
    for function in module.functions.values():
        attributes = module.attributes(function) if function.body is not None else {}
        if cpu := attributes.get("target-cpu"):
            if name is not None and name.lower() != cpu:
                raise CompileError(f"'{function.name}' was compiled for {cpu}, not for {name}", Location(file))
            name = cpu
        if found := re.search(r"\+wavefrontsize(32|64)", attributes.get("target-features", "")):
            if wave not in (None, int(found[1])):
                raise CompileError(f"'{function.name}' was compiled for wave{found[1]}, not wave{wave}", Location(file))
            wave = int(found[1])
    return find_target(name or DEFAULT_TARGET, wave, Location(file))


def _check_strategies(text: str, source: str | bytes, file: str) -> None:
    """This follows the optimiser, so that a helper which is inlined may pass its strategy on."""
    try:
        find_calls(parse_module(text), file)
    except CompileError as error:
        (diagnostic,) = diagnostics_of(error)
        if diagnostic.location == Location(file):  # without debug information, the IR's own line is the best there is
            names = "|".join(re.escape(kind.intrinsic_prefix) for kind in KINDS)
            call = rf"^[^;\n]*\bcall\s.*@({names})[\w.]+\((?!.*\s[012]\s*\))"
            diagnostic = diagnostic._replace(location=_line_of(call, source, file))
        raise CompileError(diagnostic) from None


def _check_declaration(function: ir.Function, location: Location) -> None:
    if not (reduction := parse_intrinsic(function.name)):
        if function.name.startswith(MATCH_PREFIX):
            names = ", ".join(match.intrinsic.removeprefix(MATCH_PREFIX) for match in MATCHES)
            raise CompileError(f"there is no '{function.name}'; the matches are {names}", location)
        kind = next(kind for kind in KINDS if function.name.startswith(kind.intrinsic_prefix))
        suffix = function.name.removeprefix(kind.intrinsic_prefix)
        known = (f"{operation}.{scalar}" for operation in OPERATIONS for scalar in SCALARS)
        hint = did_you_mean(suffix, (name for name in known if parse_intrinsic(kind.intrinsic_prefix + name)))
        noun = "reduction" if kind.is_shared else "scan"
        raise CompileError(f"there is no masked {noun} '{suffix}'{hint}", location)
    expected = f"{reduction.result.llvm} ({', '.join(reduction.parameters)})"
    found = f"{function.result} ({', '.join(str(parameter.value.type) for parameter in function.parameters)})"
    if found != expected:
        raise CompileError(f"'{function.name}' must have the type '{expected}', not '{found}'", location)
