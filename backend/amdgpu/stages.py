"""The stages from optimised IR, or from a user's MIR, to the instructions of the assembly."""

from collections.abc import Callable
from functools import partial

from wavecc.backend import stages
from wavecc.backend.amdgpu import division, hoisting, labels, resources, scalar_dpp, shared_variables, zeros
from wavecc.backend.expansion import pseudo
from wavecc.backend.expansion.rewrite import Form, rewrite
from wavecc.backend.intake import device_library
from wavecc.backend.ir import model as ir
from wavecc.backend.llvm import jobs
from wavecc.backend.mir import model as mir
from wavecc.backend.mir import parser, printer, restart, sites
from wavecc.backend.strategies.library import Library
from wavecc.common.targets import Feature

# What a marked expansion needs. LLVM's whole pipeline could unroll a loop again, and copy the marks in it.
_CLEAN_UP = ("sroa", "instruction_combine", "aggressive_dce", "simplify_cfg")


class Draft(stages.Draft):
    form = Form.PLAIN
    library: Library  # from `rewrite` on
    mir: mir.Module  # from `select` on

    @property
    def selection_level(self) -> int:
        # Level 3 specialises an expansion to the lanes that can reach it, and the checker tries it on all of them.
        return min(codegen_level(self.level), 2 if self.form == Form.MARKED else 3)

    def dump(self) -> str:
        return printer.print_module(self.mir) if hasattr(self, "mir") else self.text


def codegen_level(level: int) -> int:
    """At level 0 LLVM 22 leaves divisions of every width to the faulty shortcut that division.py describes."""
    return max(level, 1)


def _rewrite(draft: Draft) -> None:
    if draft.form != Form.STOCK:
        device_library.require_defined(draft.module, draft.file)
    draft.library = Library(draft.target)
    draft.ir = rewrite(draft.module, draft.expansions, draft.form, draft.library)


def _link(draft: Draft) -> None:
    """Only now can LLVM's pipeline see which kernel inputs go unused: it must assume that an unknown call reads all."""
    if draft.expansions:
        optimize = () if not draft.level else _CLEAN_UP if draft.form == Form.MARKED else ("default",)
        passes = ["always_inliner", *optimize, "global_dead_code_eliminate"]
        draft.ir = jobs.transform(draft.text, draft.file, draft.target, draft.level, passes, draft.library.text())


def _prepare(draft: Draft) -> None:
    keeps_variables = draft.form == Form.MARKED and "addrspace(3) global" in draft.text
    if keeps_variables:
        draft.ir = draft.text  # parsed anew, as it may still share its functions with the other forms
        shared_variables.tag_accesses(draft.module)
    draft.ir = jobs.prepare_selection(draft.text, draft.file, draft.target, draft.selection_level)
    if keeps_variables:
        shared_variables.locate_variables(draft.module)


def _work_around(change: Callable[[ir.Module, ir.Function], None], signs: tuple[str, ...], draft: Draft) -> None:
    """Changes the functions that have one of the signs. The others stay unparsed."""
    if not isinstance(draft.ir, str) or any(sign in draft.ir for sign in signs):
        for function in list(draft.module.functions.values()):
            if function.may_have(*signs):
                change(draft.module, function)


def _select(draft: Draft) -> None:
    text = jobs.select_instructions(draft.text, draft.file, draft.target, draft.selection_level)
    draft.mir = parser.parse_module(text)
    draft.mir.target = draft.target  # a module without functions names none
    resources.check_functions(draft.mir, draft.file)
    pseudo.form_pseudos(draft.mir)


def _hide_scalars(draft: Draft) -> None:
    if draft.target.has(Feature.GFX11_INSTS):
        for function in draft.mir.functions.values():
            scalar_dpp.hide_scalars(draft.mir, function)


def _read(draft: Draft) -> None:
    draft.mir = parser.parse_module(draft.text, draft.file, draft.target)


def _complete(draft: Draft) -> None:
    restart.complete_kernels(draft.mir)


def _expand(draft: Draft) -> None:
    pseudo.expand_pseudos(draft.mir, draft.form == Form.MARKED)


def _unmark(draft: Draft) -> None:
    if draft.form != Form.MARKED:
        sites.remove_marks(draft.mir)


pin = partial(_work_around, hoisting.prevent_hoisting, hoisting.SIGNS)
hide_zeros = partial(_work_around, zeros.hide_zeros, zeros.SIGNS)

FROM_IR: stages.Stages = {
    "inline": stages.inline,
    "plan": stages.plan_calls,
    "rewrite": _rewrite,
    "link": _link,
    "prepare": _prepare,
    "pin": pin,
    "hide-divisors": partial(_work_around, division.hide_divisors, division.SIGNS),
    "hide-zeros": hide_zeros,
    "relabel": partial(_work_around, labels.relabel, labels.SIGNS),
    "select": _select,
    "hide-scalars": _hide_scalars,
    "complete": _complete,
    "expand": _expand,
}
FROM_MIR: stages.Stages = {"read": _read, "complete": _complete, "expand": _expand, "unmark": _unmark}
