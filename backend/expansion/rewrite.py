"""Replaces the calls in the IR with what instruction selection can take."""

from dataclasses import replace
from enum import Enum, auto
from itertools import count, groupby

from wavecc.backend.expansion import pseudo
from wavecc.backend.expansion.calls import Call
from wavecc.backend.expansion.plan import Expansion
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.builder import IrBuilder
from wavecc.backend.ir.names import Names
from wavecc.backend.ir.types import Type
from wavecc.backend.mir import sites
from wavecc.backend.strategies.choice import Method
from wavecc.backend.strategies.library import Library
from wavecc.common.operations import INTRINSIC_PREFIXES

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
        writer = _Writer(IrBuilder(rewritten, function), form, library, names, site_numbers)
        new: dict[ir.Instruction, list[ir.Instruction]] = {}
        for expansion in own:
            new.update({call.instruction: [] for call in expansion.calls})
            new[expansion.calls[0].instruction] = writer.replacement(expansion)
        blocks = [ir.Block(b.name, [i for old in b.instructions for i in new.get(old, [old])]) for b in function.blocks]
        kept[function.name] = function.with_blocks(blocks)
    return rewritten


class _Writer:
    def __init__(
        self, builder: IrBuilder, form: Form, library: Library, names: Names, site_numbers: "count[int]"
    ) -> None:
        self._builder = builder
        self._form = form
        self._library = library
        self._names = names
        self._site_numbers = site_numbers
        self._ends: dict[ir.Instruction, ir.Value] = {}  # of the runs that each `match_run` found

    def _at(self, call: Call) -> IrBuilder:
        self._builder.debug = call.instruction.debug
        return self._builder

    def _assembly(self, call: Call, type: Type, text: str, constraints: str, *operands: ir.Value) -> ir.Value:
        callee = ir.Assembly(types.Pointer(), text, constraints, ("sideeffect",))
        return self._at(call).add("call", type, *operands, callee=callee, attributes=_ASSEMBLY_ATTRIBUTES)

    def _to_register(self, call: Call, value: ir.Value) -> ir.Value:
        """Inline assembly takes whole registers. A narrow value travels as bits, so that `check` sees it widened."""
        bits, builder = call.reduction.scalar.bits, self._at(call)
        if bits >= 32:
            return value
        return builder.add("zext", types.Int(32), builder.add("bitcast", types.Int(bits), value))

    def _from_register(self, call: Call, word: ir.Value) -> ir.Value:
        bits, builder = call.reduction.scalar.bits, self._at(call)
        if bits >= 32:
            return word
        return builder.add("bitcast", call.value.type, builder.add("trunc", types.Int(bits), word))

    def replacement(self, expansion: Expansion) -> list[ir.Instruction]:
        calls = expansion.calls
        is_loop = expansion.choice.method == Method.LOOP and self._form != Form.STOCK
        if is_loop or (self._form == Form.PSEUDO and not calls[0].reduction.is_match):
            results = list(map(self._placeholder, calls))
        elif self._form in (Form.MARKED, Form.PSEUDO):
            results = self._between_marks(expansion)
        else:
            results = self._unmarked(expansion)
        for call, result in zip(calls, results, strict=True):
            self._at(call).add("bitcast", call.instruction.type, result, result=call.instruction.result)
        return self._builder.take()

    def _values(self, expansion: Expansion) -> list[ir.Value]:
        """`softwqm` is a copy that outlasts the coalescer, so EXEC is read before a region changes it."""
        values = [call.value for call in expansion.calls]
        if expansion.may_take_exec:
            for index, call in enumerate(expansion.calls):
                if call.reduction.scalar.bits >= 32:  # a narrower value is converted first
                    name = f"llvm.amdgcn.softwqm.{call.reduction.scalar.name}"
                    values[index] = self._at(call).call(name, call.value.type, call.value)
        return values

    def _placeholder(self, call: Call) -> ir.Value:
        text, value = pseudo.placeholder_text(call.reduction, call.strategy), self._to_register(call, call.value)
        result = self._assembly(call, value.type, text, pseudo.PLACEHOLDER_CONSTRAINTS, value, call.mask)
        return self._from_register(call, result)

    def _from_library(self, expansion: Expansion, values: list[ir.Value], mask: ir.Value) -> list[ir.Value]:
        calls = expansion.calls
        name = self._library.function(expansion.choice, [call.reduction for call in calls], self._names)
        if expansion.choice.by_ends and calls[0].reduction.is_match:
            calls = (calls[0], calls[0])  # for the mask, and for the ends
        type = types.Struct(tuple(call.instruction.type for call in calls))
        results = self._at(calls[0]).call(name, type, mask, *values, declared=("convergent", "nounwind"))
        return [self._at(call).extract(results, index) for index, call in enumerate(calls)]

    def _unmarked(self, expansion: Expansion) -> list[ir.Value]:
        """With no mark between them, a `match_run` hands its ballot to the reductions, which then need no mask."""
        call, values = expansion.calls[0], self._values(expansion)
        by_ends = replace(expansion, choice=expansion.choice._replace(by_ends=True))
        if expansion.run_match in self._ends:
            return self._from_library(by_ends, values, self._ends[expansion.run_match])
        if call.reduction.is_match and expansion.choice.method == Method.RUNS:
            mask, self._ends[call.instruction] = self._from_library(by_ends, values, call.mask)
            return [mask]
        return self._from_library(expansion, values, call.mask)

    def _between_marks(self, expansion: Expansion) -> list[ir.Value]:
        calls, choice, mask = expansion.calls, expansion.choice, expansion.calls[0].mask
        words, marks = list(map(self._to_register, calls, self._values(expansion))), []
        for index, call in enumerate(calls):
            number = next(self._site_numbers)
            known = choice.lane_bits, choice.uniform_value, choice.key_bits
            site = sites.Site(number, call.reduction, call.strategy, *known)
            type = types.Struct((words[index].type, mask.type))
            pair = self._assembly(call, type, site.begin_text, "=v,=v,0,1", words[index], mask)
            words[index], mask = self._builder.extract(pair, 0), self._builder.extract(pair, 1)
            marks.append(site)
        results = self._from_library(expansion, list(map(self._from_register, calls, words)), mask)
        for call, site, result in zip(calls, marks, results, strict=True):
            self._assembly(call, types.VOID, site.end_text, "v", self._to_register(call, result))
        return results
