"""Replaces the calls in the IR with what instruction selection can take."""

from dataclasses import replace
from enum import Enum, auto
from itertools import count, groupby

from wavecc.backend import pseudo
from wavecc.backend.calls import Call
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.builder import Builder
from wavecc.backend.ir.names import Names
from wavecc.backend.ir.types import Type
from wavecc.backend.mir import sites
from wavecc.backend.plan import Expansion
from wavecc.backend.strategies.choice import Method
from wavecc.backend.strategies.library import Library
from wavecc.common.operations import INTRINSIC_PREFIXES, SCALARS, Reduction

# Touching no memory that the kernel can see leaves LLVM free to keep uniform loads scalar.
_ASSEMBLY_ATTRIBUTES = ("convergent", "nounwind", "memory(inaccessiblemem: readwrite)")


class Form(Enum):
    PSEUDO = auto()  # every call becomes a placeholder for its pseudo; a match has none, and is as in MARKED
    MARKED = auto()  # loops become placeholders; the others are expanded here, between marks
    PLAIN = auto()  # the same without marks, which would keep LLVM from folding across a call
    STOCK = auto()  # every call is expanded here


def rewrite(module: ir.Module, expansions: list[Expansion], form: Form, library: Library) -> ir.Module:
    """A module with the calls replaced. It may call functions that this adds to the library.

    The given one stays as it is, since it is planned once and rewritten in several forms. They share what is unchanged.
    """
    kept = {name: function for name, function in module.functions.items() if not name.startswith(INTRINSIC_PREFIXES)}
    rewritten = replace(module, functions=kept)
    names, site_numbers = Names(module.global_names()), count()
    for function, own in groupby(expansions, key=lambda expansion: expansion.calls[0].function):
        function = kept[function.name]
        writer = _Writer(Builder(rewritten, function), form, library, names, site_numbers)
        new: dict[ir.Instruction, list[ir.Instruction]] = {}
        for expansion in own:
            new.update({call.instruction: [] for call in expansion.calls})
            new[expansion.calls[0].instruction] = writer.replacement(expansion)
        blocks = [ir.Block(b.name, [i for old in b.instructions for i in new.get(old, [old])]) for b in function.blocks]
        kept[function.name] = function.with_blocks(blocks)
    return rewritten


def _widened(reduction: Reduction, keep: bool) -> tuple[Reduction, str, str]:
    """Registers have 32 bits, so a narrower type is reduced in that width. Also returns the casts there and back."""
    if keep or reduction.scalar.bits >= 32:
        return reduction, "", ""
    if reduction.scalar.is_float:
        return reduction._replace(scalar=SCALARS["f32"]), "fpext", "fptrunc"
    extension = "sext" if reduction.operation.name in ("smin", "smax") else "zext"
    return reduction._replace(scalar=SCALARS["i32"]), extension, "trunc"


class _Writer:
    def __init__(
        self, builder: Builder, form: Form, library: Library, names: Names, site_numbers: "count[int]"
    ) -> None:
        self._builder = builder
        self._form = form
        self._library = library
        self._names = names
        self._site_numbers = site_numbers

    def _at(self, call: Call) -> Builder:
        self._builder.debug = call.instruction.debug
        return self._builder

    def _assembly(self, call: Call, type: Type, text: str, constraints: str, *operands: ir.Value) -> ir.Value:
        callee = ir.Assembly(types.Pointer(), text, constraints, ("sideeffect",))
        return self._at(call).add("call", type, *operands, callee=callee, attributes=_ASSEMBLY_ATTRIBUTES)

    def replacement(self, expansion: Expansion) -> list[ir.Instruction]:
        calls, reductions, values = expansion.calls, [], []
        keep_width = self._library.takes_narrow_types(expansion.choice)
        for call in calls:
            reduction, widen, _ = _widened(call.reduction, keep_width)
            type = types.of_scalar(reduction.scalar)
            values.append(self._at(call).add(widen, type, call.value) if widen else call.value)
            reductions.append(reduction)
        mask = calls[0].mask

        is_loop = expansion.choice.method == Method.LOOP and self._form != Form.STOCK
        if is_loop or (self._form == Form.PSEUDO and not reductions[0].is_match):
            results = []
            for call, reduction, value in zip(calls, reductions, values, strict=True):
                text = pseudo.placeholder_text(reduction, call.strategy)
                results.append(self._assembly(call, value.type, text, pseudo.PLACEHOLDER_CONSTRAINTS, value, mask))
        elif self._form in (Form.MARKED, Form.PSEUDO):
            results = self._between_marks(expansion, reductions, values, mask)
        else:
            results = self._from_library(expansion, reductions, values, mask)

        for call, result in zip(calls, results, strict=True):
            cast = _widened(call.reduction, keep_width)[2] or "bitcast"
            self._at(call).add(cast, call.instruction.type, result, result=call.instruction.result)
        return self._builder.take()

    def _from_library(
        self, expansion: Expansion, reductions: list[Reduction], values: list[ir.Value], mask: ir.Value
    ) -> list[ir.Value]:
        name = self._library.function(expansion.choice, reductions, self._names)
        type = types.Struct(tuple(types.of_scalar(reduction.result) for reduction in reductions))
        results = self._at(expansion.calls[0]).call(name, type, mask, *values, declared=("convergent", "nounwind"))
        return [self._at(call).extract(results, index) for index, call in enumerate(expansion.calls)]

    def _between_marks(
        self, expansion: Expansion, reductions: list[Reduction], values: list[ir.Value], mask: ir.Value
    ) -> list[ir.Value]:
        choice, marked_values, marks = expansion.choice, list[ir.Value](), []
        for call, reduction, value in zip(expansion.calls, reductions, values, strict=True):
            number = next(self._site_numbers)
            site = sites.Site(number, reduction, call.strategy, choice.lane_bits, choice.uniform_value, choice.key_bits)
            type = types.Struct((value.type, mask.type))
            pair = self._assembly(call, type, site.begin_text, "=v,=v,0,1", value, mask)
            marked_values.append(self._builder.extract(pair, 0))
            mask = self._builder.extract(pair, 1)
            marks.append(site)
        results = self._from_library(expansion, reductions, marked_values, mask)
        for call, site, result in zip(expansion.calls, marks, results, strict=True):
            self._assembly(call, types.VOID, site.end_text, "v", result)
        return results
