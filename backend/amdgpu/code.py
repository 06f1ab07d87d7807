"""The outputs of the AMDGPU back end, from IR, MIR or a code object. Each is made on first use."""

import copy
import logging
from functools import cached_property

from wavecc.backend.amdgpu import assembly, resources, stages
from wavecc.backend.amdgpu.stages import Draft
from wavecc.backend.expansion import plan
from wavecc.backend.expansion.rewrite import Form
from wavecc.backend.ir.printer import print_module as print_ir
from wavecc.backend.llvm import tools
from wavecc.backend.mir import model as mir
from wavecc.backend.mir import parser, printer
from wavecc.backend.mir.verifier import Verifier
from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.common.targets import Target, find_target, processor_in, runs_code_for


class Code:
    _STAGES = stages.FROM_IR

    def __init__(self, text: str, file: str, target: Target, level: int) -> None:
        self.file = file
        self.target = target
        self.level = level
        self._text = text
        self._codegen_level = stages.codegen_level(level)

    @cached_property
    def expansions(self) -> list[plan.Expansion]:
        """The calls, with the expansion that was chosen for each. In MIR there is nothing left to choose."""
        return []

    def _new_draft(self) -> Draft:
        return Draft(self._STAGES, self._text, self.file, self.target, self.level)

    def _draft(self, form: Form) -> Draft:
        draft = self._new_draft()
        draft.form = form
        return draft

    def dump_after(self, stage: str) -> str:
        """Of the code that becomes the assembly."""
        return self._new_draft().after(stage).dump()

    def pseudo_mir(self) -> mir.Module:
        return self._draft(Form.PSEUDO).after("complete").mir

    def _expanded(self, marked: bool) -> mir.Module:
        return self._draft(Form.MARKED if marked else Form.PLAIN).after(list(self._STAGES)[-1]).mir

    @cached_property
    def marked_mir(self) -> mir.Module:
        """Expanded, with its call sites marked."""
        return self._expanded(marked=True)

    @cached_property
    def final(self) -> mir.Module:
        """The code object, read back."""
        from wavecc.backend.objects.code import CodeObject

        return CodeObject(self._code_object, self.file, self._plain_mir)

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
                return assembly.text(self._plain_mir, self.file, self._codegen_level)
            case "hsaco":
                return self._code_object
        return self.stock_ir()

    @cached_property
    def _plain_mir(self) -> mir.Module:
        return self._expanded(marked=False)

    @cached_property
    def _code_object(self) -> bytes:
        return assembly.code_object(self._plain_mir, self.file, self._codegen_level)


class CodeFromIR(Code):
    @cached_property
    def _planned(self) -> Draft:
        return self._new_draft().after("plan")

    @cached_property
    def expansions(self) -> list[plan.Expansion]:
        return self._planned.expansions

    def _draft(self, form: Form) -> Draft:
        draft = copy.copy(self._planned)
        draft.form = form
        return draft

    def stock_ir(self) -> str:
        draft = self._draft(Form.STOCK).after("link")
        draft.ir = draft.text  # parsed anew, as it may still share its functions with the other forms
        stages.pin(draft)
        stages.hide_zeros(draft)
        return print_ir(draft.module)


class CodeFromMIR(Code):
    """A user's file: with pseudos, expanded, or already after register allocation."""

    _STAGES = stages.FROM_MIR

    def __init__(self, text: str, file: str, name: str | None, wave: int | None, level: int) -> None:
        module = parser.parse_module(text, file, None if name is None else find_target(name, wave, Location(file)))
        super().__init__(text, file, module.target, level)
        if not module.functions:
            raise CompileError("the file has no machine function", Location(file, 1))
        processor = processor_in(str(name or self.target.name).lower())
        if not runs_code_for(processor, self.target.name) or wave not in (None, self.target.wave):
            raise CompileError(f"this MIR was selected for {self.target}, which cannot be changed", Location(file))
        resources.check_functions(module, file)
        self._is_final = module.is_allocated
        self._is_verified = False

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

    @cached_property
    def final(self) -> mir.Module:
        return self.marked_mir if self._is_final else super().final

    @cached_property
    def _plain_mir(self) -> mir.Module:
        if self._is_final:
            raise CompileError(
                "this MIR is past register allocation: it can be run, but not compiled", Location(self.file)
            )
        self._verifier.require_compilable()
        return super()._plain_mir


class CodeFromObject(Code):
    """Machine code from any compiler, which can only be run."""

    def __init__(self, data: bytes, file: str, name: str | None, wave: int | None) -> None:
        from wavecc.backend.objects.code import CodeObject

        self.final, self._code_object = CodeObject(data, file), data
        super().__init__("", file, self.final.target, 0)
        processor = processor_in(str(name or self.target.name).lower())
        if not runs_code_for(processor, self.target.name) or wave not in (None, self.target.wave):
            raise CompileError(f"this code is for {self.target}, which cannot be changed", Location(file))

    def _new_draft(self) -> Draft:
        raise CompileError(
            "this is machine code: its kernels can be run, but not compiled or checked", Location(self.file)
        )

    def stock_ir(self) -> str:
        return self._new_draft().text
