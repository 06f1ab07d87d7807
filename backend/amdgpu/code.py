"""The AMDGPU back end, from IR or from a user's MIR. Each output is a short list of stages, run on first use."""

import logging
from functools import cached_property

from wavecc.backend import device_library, inlining, plan
from wavecc.backend.amdgpu import division, hoisting, resources
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import text as ir_text
from wavecc.backend.llvm import jobs, tools
from wavecc.backend.mir import model as mir
from wavecc.backend.mir import parser, printer, pseudo, restart, sites
from wavecc.backend.mir.verifier import Verifier
from wavecc.backend.rewrite import Form, rewrite
from wavecc.backend.strategies.library import Library
from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.common.targets import Target

# What a marked expansion needs. LLVM's whole pipeline could unroll a loop again, and copy the marks in it.
_CLEAN_UP = ("sroa", "instruction_combine", "aggressive_dce", "simplify_cfg")


class Code:
    """The stages from expanded MIR on."""

    def __init__(self, file: str, target: Target, level: int) -> None:
        self.file = file
        self.target = target
        self.level = level
        # At level 0 LLVM 22 leaves divisions of every width to the faulty shortcut that division.py describes.
        self._codegen_level = max(level, 1)

    @cached_property
    def batches(self) -> list[plan.Expansion]:
        """The calls, with the expansion that was chosen for each. In MIR there is nothing left to choose."""
        return []

    def pseudo_mir(self) -> mir.Module:
        raise NotImplementedError

    def _expanded(self, marked: bool) -> mir.Module:
        raise NotImplementedError

    @cached_property
    def marked_mir(self) -> mir.Module:
        """Expanded, with its call sites marked."""
        return self._expanded(marked=True)

    @cached_property
    def final_mir(self) -> mir.Module:
        """After register allocation: the instructions of the assembly."""
        return parser.parse_module(self._llc("-stop-after=branch-relaxation").decode(errors="replace"))

    def verify(self) -> None:
        """Refuses illegal MIR, which only a user can have written."""

    def stock_ir(self) -> str:
        raise CompileError("MIR cannot be turned back into IR", Location(self.file))

    def emit(self, kind: str) -> str | bytes:
        match kind:
            case "pseudo-mir":
                return printer.print_module(self.pseudo_mir())
            case "mir":
                return printer.print_module(self.marked_mir)
            case "asm":
                return self._llc().decode(errors="replace")
            case "hsaco":
                return tools.link(self._llc("-filetype=obj"), self.file)
        return self.stock_ir()

    @cached_property
    def _llc_input(self) -> str:
        return printer.print_module(self._expanded(marked=False))

    def _llc(self, *options: str) -> bytes:
        return tools.llc(self._llc_input, self.file, self.target, self._codegen_level, *options)


class CodeFromIR(Code):
    def __init__(self, text: str, file: str, target: Target, level: int) -> None:
        super().__init__(file, target, level)
        self._text = text

    @cached_property
    def _module(self) -> ir.Module:
        module = ir_text.parse_module(inlining.inline_all(self._text, self.file, self.target, self.level))
        inlining.check_variables(module, self.file)
        return module

    @cached_property
    def batches(self) -> list[plan.Expansion]:
        return plan.plan(self._module, self.file, self.target)

    def stock_ir(self) -> str:
        module = ir_text.parse_module(self._rewritten(Form.STOCK))
        hoisting.prevent_hoisting(module)
        return ir_text.print_module(module)

    def _rewritten(self, form: Form) -> str:
        library = Library(self.target)
        text = rewrite(self._module, self.batches, form, library)
        if not self.batches:
            return text
        # Only now can LLVM's pipeline see which kernel inputs go unused: it must assume that an unknown call reads all.
        optimize = () if not self.level else _CLEAN_UP if form == Form.MARKED else ("default",)
        passes = ["always_inliner", *optimize, "global_dead_code_eliminate"]
        return jobs.transform(text, self.file, self.target, self.level, passes, library.text())

    def pseudo_mir(self, form: Form = Form.PSEUDO) -> mir.Module:
        device_library.require_defined(self._module, self.file)
        # Level 3 specialises an expansion to the lanes that can reach it, and the checker tries it on all of them.
        level = min(self._codegen_level, 2) if form == Form.MARKED else self._codegen_level
        prepared = ir_text.parse_module(jobs.prepare_selection(self._rewritten(form), self.file, self.target, level))
        hoisting.prevent_hoisting(prepared)
        division.hide_divisors(prepared)
        text = ir_text.print_module(prepared)
        module = parser.parse_module(jobs.select_instructions(text, self.file, self.target, level))
        module.target = self.target  # a module without functions names none
        resources.check_functions(module, self.file)
        pseudo.form_pseudos(module)
        restart.complete_kernels(module)
        return module

    def _expanded(self, marked: bool) -> mir.Module:
        module = self.pseudo_mir(Form.MARKED if marked else Form.PLAIN)
        pseudo.expand_pseudos(module, marked)
        return module


class CodeFromMIR(Code):
    """A user's file: with pseudos, expanded, or already after register allocation."""

    def __init__(self, text: str, file: str, name: str | None, wave: int | None, level: int) -> None:
        self._text = text
        module = parser.parse_module(text, file)
        super().__init__(file, module.target, level)
        if not module.functions:
            raise CompileError("the file has no machine function", Location(file, 1))
        if str(name or self.target.name).lower() != self.target.name or wave not in (None, self.target.wave):
            raise CompileError(f"this MIR was selected for {self.target}, which cannot be changed", Location(file))
        resources.check_functions(module, file)
        self._is_final = module.is_allocated
        self._is_verified = False

    def pseudo_mir(self) -> mir.Module:
        module = parser.parse_module(self._text, self.file)
        restart.complete_kernels(module)
        return module

    @cached_property
    def _verifier(self) -> Verifier:
        return Verifier(self._expanded(marked=False), self._text, self._codegen_level)

    def verify(self) -> None:
        if self._is_verified:
            return
        if tools.has_llc():
            self._verifier.require_legal()
        else:
            message = f"this MIR was not verified, since that needs llc {tools.VERSION}"
            logging.getLogger("wavecc").warning("%s", Diagnostic("warning", message, Location(self.file)))
        self._is_verified = True

    def _expanded(self, marked: bool) -> mir.Module:
        module = self.pseudo_mir()
        pseudo.expand_pseudos(module, marked)
        if not marked:
            sites.remove_marks(module)
        return module

    @cached_property
    def final_mir(self) -> mir.Module:
        return self.marked_mir if self._is_final else super().final_mir

    @cached_property
    def _llc_input(self) -> str:
        if self._is_final:
            raise CompileError(
                "this MIR is past register allocation: it can be run, but not compiled", Location(self.file)
            )
        self._verifier.require_compilable()
        return super()._llc_input
