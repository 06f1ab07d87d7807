"""Builds the expansions that a module needs, as functions for LLVM to inline at the call sites."""

from functools import partial
from typing import Any

from llvmlite import ir

from wavecc.backend.ir.names import Names
from wavecc.backend.strategies import chain_scan, clusters, loop, majority, matches, per_group, runs, uniform, widening
from wavecc.backend.strategies.choice import Choice, Method
from wavecc.backend.strategies.lanes import I64, LaneBuilder, Term, Value, has_scan
from wavecc.common.llvm_types import constant, llvm_type
from wavecc.common.operations import EXCLUSIVE, OPERATIONS, SCALARS, Reduction, Scalar
from wavecc.common.targets import DATA_LAYOUT, TRIPLE, Target

_BY_MASK = {
    Method.LOOP: loop.reduce,
    Method.LOG_STEP: majority.reduce,
    Method.UNIFORM: uniform.reduce,
    Method.PER_GROUP: per_group.reduce,
}


class Library:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._module = ir.Module()
        self._module.triple, self._module.data_layout = TRIPLE, DATA_LAYOUT
        self._functions: dict[tuple[Choice, tuple[Reduction, ...]], str] = {}

    def function(self, choice: Choice, reductions: list[Reduction], names: Names) -> str:
        """The name of a function that takes the mask and the values, and returns a struct of the results."""
        key = choice, tuple(reductions)
        if key not in self._functions:
            self._functions[key] = names.fresh("wavecc.expansion")
            self._build(self._functions[key], choice, reductions)
        return self._functions[key]

    def text(self) -> str:
        return str(self._module) if self._functions else ""

    def _keeps_width(self, choice: Choice, reduction: Reduction) -> bool:
        """The loop must round each of its steps to the type."""
        return choice.method == Method.LOOP and reduction.operation.rounds

    def _lanes(self, block: Any) -> LaneBuilder:
        return LaneBuilder(block, self._target)

    def _reduce(self, lanes: Any, choice: Choice, terms: list[Term], mask: Value) -> list[Term]:
        if choice.method == Method.RUNS:
            general = partial(self._reduce, lanes, Choice(Method.LOG_STEP, "the runs have gaps"), terms)
            if choice.by_ends:
                return runs.reduce_by_ends(lanes, terms, lanes.resize(mask, lanes.mask_type), general)
            return runs.reduce_by_mask(lanes, terms, lanes.effective_mask(mask), general)
        if choice.lane_bits is None:
            is_chain = choice.method == Method.LOG_STEP and has_scan(terms)
            return (chain_scan.with_shortcut if is_chain else _BY_MASK[choice.method])(
                lanes, terms, lanes.effective_mask(mask)
            )
        return clusters.reduce(lanes, terms, choice.lane_bits)

    def _match(self, lanes: Any, choice: Choice, key: Value) -> Value:
        return matches.match(lanes, choice, key)

    def _results(
        self, lanes: LaneBuilder, choice: Choice, reductions: list[Reduction], values: list[Value], mask: Value
    ) -> list[Value]:
        wide = [r if self._keeps_width(choice, r) else widening.widened(r) for r in reductions]
        terms = [
            _enter(lanes, choice.method, run, value if run == asked else widening.widen(lanes, asked, value))
            for asked, run, value in zip(reductions, wide, values, strict=True)
        ]
        results = [_leave(lanes, *pair) for pair in zip(wide, self._reduce(lanes, choice, terms, mask), strict=True)]
        return [
            result if run == asked else widening.narrow(lanes, asked, result)
            for asked, run, result in zip(reductions, wide, results, strict=True)
        ]

    def _build(self, name: str, choice: Choice, reductions: list[Reduction]) -> None:
        value_types = [llvm_type(reduction.scalar) for reduction in reductions]
        is_match = reductions[0].is_match
        result_types = [I64, I64] if is_match and choice.by_ends else [llvm_type(r.result) for r in reductions]
        result_type = ir.LiteralStructType(result_types)
        mask_type = I64 if choice.by_ends and not is_match else ir.IntType(reductions[0].mask_bits)
        type = ir.FunctionType(result_type, [mask_type, *value_types])
        function = ir.Function(self._module, type, name)
        for attribute in ("alwaysinline", "convergent", "nounwind"):
            function.attributes.add(attribute)
        lanes = self._lanes(function.append_basic_block("entry"))
        mask, *values = function.args

        if is_match and choice.by_ends:
            ends = runs.find_ends(lanes, matches.narrowed(lanes, choice, *values))
            found = [lanes.resize(runs.own_run(lanes, ends), I64), lanes.resize(ends, I64)]
        elif is_match:
            found = [lanes.resize(self._match(lanes, choice, *values), I64)]
        else:
            found = self._results(lanes, choice, reductions, values, mask)
        results = result_type(ir.Undefined)
        for index, result in enumerate(found):
            results = lanes.insert_value(results, result, index)
        lanes.ret(results)


def _enter(lanes: LaneBuilder, method: Method, reduction: Reduction, value: Value) -> Term:
    """The reduction that the method really runs. `_leave` turns its result into the one that was asked for."""
    operation, scalar = reduction.operation, reduction.scalar
    if operation.negates and method != Method.LOOP:  # partial differences cannot be combined, but partial sums can
        return Term(OPERATIONS[operation.negates], scalar, value)
    if operation.by_key and method != Method.UNIFORM:
        integer = SCALARS[f"i{scalar.bits}"]
        is_nan = lanes.fcmp_unordered("uno", value, value)
        bits = lanes.select(
            is_nan, constant(integer, operation.keyed_nan(scalar)), lanes.bitcast(value, llvm_type(integer))
        )
        return Term(operation.worker, integer, _flip_negatives(lanes, integer, bits), reduction.kind)
    return Term(operation, scalar, value, reduction.kind)


def _leave(lanes: LaneBuilder, reduction: Reduction, term: Term) -> Value:
    operation, scalar = reduction.operation, reduction.scalar
    if term.operation == operation:
        return term.value
    if operation.negates:
        return lanes.combine(Term(operation, scalar, constant(scalar, 0)), term.value).value
    result = lanes.bitcast(_flip_negatives(lanes, term.scalar, term.value), llvm_type(scalar))
    if reduction.kind != EXCLUSIVE:
        return result
    is_first = lanes.icmp_unsigned("==", term.value, term.identity)  # which is no value's key
    return lanes.select(is_first, constant(scalar, reduction.first_result), result)


def _flip_negatives(lanes: LaneBuilder, integer: Scalar, bits: Value) -> Value:
    """From a float's bits to its key, or back: see `Operation.by_key`."""
    sign = lanes.ashr(bits, constant(integer, integer.bits - 1))
    return lanes.xor(bits, lanes.lshr(sign, constant(integer, 1)))
