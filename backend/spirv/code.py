"""The SPIR-V back end: its stages on IR, and the module that is then translated, laid out and written."""

import copy
from functools import cached_property

from wavecc.backend import stages
from wavecc.backend.expansion import plan
from wavecc.backend.expansion.rewrite import Form, rewrite
from wavecc.backend.ir import model as ir
from wavecc.backend.llvm import jobs
from wavecc.backend.spirv import entries, expansions, layout, output
from wavecc.backend.spirv.builder import Globals
from wavecc.backend.spirv.environment import DeviceModes, Environment, read_environment
from wavecc.backend.spirv.grammar import Version
from wavecc.backend.spirv.interface import EntryPoint
from wavecc.backend.spirv.sizing import fix_subgroup_size
from wavecc.common.diagnostics import CompileError, Location, diagnostics_of
from wavecc.common.targets import Target, find_target

DEFAULT_WORKGROUP = (64, 1, 1)
_CLEAN_UP = ("instruction_combine", "aggressive_dce", "simplify_cfg")


class _Draft(stages.Draft):
    library: expansions.SubgroupLibrary  # from `rewrite` on
    partitions = False  # as in DeviceModes


def _rewrite(draft: _Draft) -> None:
    environment = read_environment(draft.module, draft.target, draft.file)
    draft.library = expansions.SubgroupLibrary(environment, draft.partitions)
    refined = expansions.refine(draft.module, draft.expansions, environment, draft.file)
    draft.ir = rewrite(draft.module, refined, Form.STOCK, draft.library)


def _link(draft: _Draft) -> None:
    """Even at -O0 variables leave memory, since a pointer that is loaded from it could point anywhere."""
    passes = ["always_inliner", "sroa", *(_CLEAN_UP if draft.level else ()), "global_dead_code_eliminate"]
    draft.ir = jobs.transform(draft.text, draft.file, draft.target, draft.level, passes, draft.library.text())


STAGES: stages.Stages = {
    "fix-size": fix_subgroup_size,
    "inline": stages.inline,
    "plan": stages.plan_calls,
    "rewrite": _rewrite,
    "link": _link,
}


class SpirvCode:
    def __init__(self, text: str, file: str, target: Target, level: int) -> None:
        self.file = file
        self.target = target
        self.level = level
        self.uncallable: dict[str, CompileError] = {}  # why a function is not among `entry_points`, once those are made
        self._text = text
        self._draft = _Draft(STAGES, text, file, target, level)  # goes no further than the plan
        self._device: DeviceModes | None = None
        self._specialized: dict[tuple[int, DeviceModes], SpirvCode] = {}

    def specialized(self, subgroup_size: int, device: DeviceModes) -> "SpirvCode":
        """The same program for one device."""
        key = subgroup_size, device
        if key not in self._specialized:
            target = find_target(self.target.name, subgroup_size, Location(self.file))
            code = self._specialized[key] = SpirvCode(self._text, self.file, target, self.level)
            code._device, code._draft.partitions = device, device.partitions and subgroup_size <= 32
        return self._specialized[key]

    def dump_after(self, stage: str) -> str:
        return _Draft(STAGES, self._text, self.file, self.target, self.level).after(stage).text

    def binary(self) -> bytes:
        return self._binary

    def assembly(self) -> str:
        return output.to_text(self._listing)

    @cached_property
    def entry_points(self) -> dict[str, EntryPoint]:
        return {made.entry.name: made.interface for made in self._entries}

    @property
    def capabilities(self) -> frozenset[str]:
        return self._listing.requirements.capabilities

    @property
    def features(self) -> frozenset[str]:
        return self._listing.requirements.features

    @property
    def extensions(self) -> frozenset[str]:
        return self._listing.requirements.extensions

    @property
    def version(self) -> Version:
        return self._listing.requirements.version

    @cached_property
    def ir_module(self) -> ir.Module:
        return self._draft.after("inline").module

    @cached_property
    def _environment(self) -> Environment:
        return read_environment(self.ir_module, self.target, self.file)

    @cached_property
    def expansions(self) -> list[plan.Expansion]:
        return self._draft.after("plan").expansions

    @cached_property
    def _expanded(self) -> ir.Module:
        return copy.copy(self._draft.after("plan")).after("link").module

    @cached_property
    def _globals(self) -> Globals:
        return Globals(self._environment)

    @cached_property
    def _entries(self) -> list[entries.Made]:
        module = self._expanded
        functions = [function for function in module.functions.values() if function.is_exported]
        sizes = [module.required_block(function) if function.is_kernel else () for function in functions]
        if self._environment.is_vulkan and not all(sizes):
            self._globals.specialize_size(next(filter(None, sizes), DEFAULT_WORKGROUP))
        made = []
        for function in functions:
            try:
                made.append(entries.EntryMaker(self._globals, module, function, self.level, self._locate).make())
            except entries.Uncallable as error:
                self.uncallable[function.name] = CompileError(diagnostics_of(error))
        if not made:
            nothing = CompileError(
                "SPIR-V needs an entry point, but there is no function to export", Location(self.file)
            )
            raise next(iter(self.uncallable.values()), nothing)
        return made

    def _locate(self, debug: str) -> Location:
        return self._expanded.own_location(debug) or Location(self.file)

    @cached_property
    def _listing(self) -> layout.Listing:
        return layout.lay_out(self._globals, [made.entry for made in self._entries], self._device, self._locate)

    @cached_property
    def _binary(self) -> bytes:
        return output.to_binary(self._listing)
