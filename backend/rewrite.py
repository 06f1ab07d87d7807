"""Replaces the calls in the IR with what instruction selection can take."""

from enum import Enum, auto
from itertools import count

from wavecc.backend.calls import Call
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import text as ir_text
from wavecc.backend.mir import pseudo, sites
from wavecc.backend.plan import Expansion
from wavecc.backend.strategies.choice import Method
from wavecc.backend.strategies.library import Library
from wavecc.common.operations import INTRINSIC_PREFIXES, SCALARS, Reduction


class Form(Enum):
    PSEUDO = auto()  # every call becomes a placeholder for its pseudo
    MARKED = auto()  # loops become placeholders; the others are expanded here, between marks
    PLAIN = auto()  # the same without marks, which would keep LLVM from folding across a call
    STOCK = auto()  # every call is expanded here


def rewrite(module: ir.Module, batches: list[Expansion], form: Form, library: Library) -> str:
    """The module's text with the calls replaced. It may call functions that this adds to the library."""
    writer = _Writer(form, library)
    replacements: dict[ir.Instruction, list[str]] = {}
    for batch in batches:
        replacements.update({call.instruction: [] for call in batch.calls})
        replacements[batch.calls[0].instruction] = writer.replacement(batch)

    # The module is planned once and printed in several forms, so the calls are put back afterwards.
    originals = {instruction: instruction.text for instruction in replacements}
    for instruction, lines in replacements.items():
        instruction.text = "\n  ".join(lines)
    functions = {name: f for name, f in module.functions.items() if not name.startswith(INTRINSIC_PREFIXES)}
    lines = [*module.lines, *library.declarations()]
    text = ir_text.print_module(ir.Module(lines, {}, functions, module.attribute_groups, module.metadata))
    for instruction, original in originals.items():
        instruction.text = original
    return text


def _widened(reduction: Reduction, keep: bool) -> tuple[Reduction, str, str]:
    """Registers have 32 bits, so a narrower type is reduced in that width. Also returns the casts there and back."""
    if keep or reduction.scalar.bits >= 32:
        return reduction, "", ""
    if reduction.scalar.is_float:
        return reduction._replace(scalar=SCALARS["f32"]), "fpext", "fptrunc"
    extension = "sext" if reduction.operation.name in ("smin", "smax") else "zext"
    return reduction._replace(scalar=SCALARS["i32"]), extension, "trunc"


class _Writer:
    def __init__(self, form: Form, library: Library) -> None:
        self._form = form
        self._library = library
        self._names = count()
        self._site_numbers = count()
        self._lines: list[str] = []

    def _emit(self, call: Call, type: str, text: str, name: str = "") -> str:
        """Appends an instruction at the call's source position, and returns its result with the type."""
        name = "" if type == "void" else name or f"%wavecc.{next(self._names)}"
        debug = call.instruction.debug and f", !dbg {call.instruction.debug}"
        self._lines.append(f"{name and name + ' = '}{text}{debug}")
        return f"{type} {name}"

    def _assembly(self, call: Call, type: str, text: str, constraints: str, *operands: str) -> str:
        # Touching no memory that the kernel can see leaves LLVM free to keep uniform loads scalar.
        attributes = "convergent nounwind memory(inaccessiblemem: readwrite)"
        callee = f'asm sideeffect "{text}", "{constraints}"'
        return self._emit(call, type, f"call {type} {callee}({', '.join(operands)}) {attributes}")

    def replacement(self, batch: Expansion) -> list[str]:
        self._lines = []
        reductions, values = [], []
        keep_width = self._library.takes_narrow_types(batch.choice)
        for call in batch.calls:
            reduction, widen, _ = _widened(call.reduction, keep_width)
            value, type = ir_text.print_value(call.value), reduction.scalar.llvm
            values.append(self._emit(call, type, f"{widen} {value} to {type}") if widen else value)
            reductions.append(reduction)
        mask = ir_text.print_value(batch.calls[0].mask)

        if self._form == Form.PSEUDO or (batch.choice.method == Method.LOOP and self._form != Form.STOCK):
            results = [
                self._assembly(
                    call,
                    r.scalar.llvm,
                    pseudo.placeholder_text(r, call.strategy),
                    pseudo.PLACEHOLDER_CONSTRAINTS,
                    v,
                    mask,
                )
                for call, r, v in zip(batch.calls, reductions, values, strict=True)
            ]
        elif self._form == Form.MARKED:
            results = self._marked_expansion(batch, reductions, values, mask)
        else:
            results = self._expansion(batch, reductions, values, mask)

        for call, result in zip(batch.calls, results, strict=True):
            cast, type = _widened(call.reduction, keep_width)[2] or "bitcast", call.reduction.scalar.llvm
            self._emit(call, type, f"{cast} {result} to {type}", call.instruction.result)
        return self._lines

    def _expansion(self, batch: Expansion, reductions: list[Reduction], values: list[str], mask: str) -> list[str]:
        name, type = self._library.function(batch.choice, reductions)
        results = self._emit(batch.calls[0], type, f"call {type} @{name}({', '.join([mask, *values])})")
        return [
            self._emit(call, reduction.scalar.llvm, f"extractvalue {results}, {index}")
            for index, (call, reduction) in enumerate(zip(batch.calls, reductions, strict=True))
        ]

    def _marked_expansion(
        self, batch: Expansion, reductions: list[Reduction], values: list[str], mask: str
    ) -> list[str]:
        choice, marked_values, marks = batch.choice, [], []
        for call, reduction, value in zip(batch.calls, reductions, values, strict=True):
            site = sites.Site(
                next(self._site_numbers), reduction, call.strategy, choice.lane_bits, choice.uniform_value
            )
            value_type, mask_type = reduction.scalar.llvm, f"i{reduction.mask_bits}"
            pair = self._assembly(call, f"{{{value_type}, {mask_type}}}", site.begin_text, "=v,=v,0,1", value, mask)
            marked_values.append(self._emit(call, value_type, f"extractvalue {pair}, 0"))
            mask = self._emit(call, mask_type, f"extractvalue {pair}, 1")
            marks.append(site)
        results = self._expansion(batch, reductions, marked_values, mask)
        for call, site, result in zip(batch.calls, marks, results, strict=True):
            self._assembly(call, "void", site.end_text, "v", result)
        return results
