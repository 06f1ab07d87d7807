"""Lowers what a translation unit exports, and whatever that uses."""

from collections.abc import Iterable

from llvmlite import ir

from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.signatures import METADATA_NAME
from wavecc.common.targets import Target
from wavecc.frontend import emit
from wavecc.frontend.c import limits, tree, types
from wavecc.frontend.c.hints import hint_for_unknown_name
from wavecc.frontend.c.lowering import data, layout
from wavecc.frontend.c.lowering.statements import FunctionLowering
from wavecc.frontend.c.types import Integer, Pointer, Record, Type


class UnitLowering:
    def __init__(self, file: str, target: Target) -> None:
        self.module = emit.Module(file, target)
        self.at = Location(file)  # the function in hand
        self._symbols: dict[tree.FunctionDefinition | tree.Variable, emit.Value] = {}
        self._pending: list[tree.FunctionDefinition | tree.Variable] = []
        self._calls: dict[tree.FunctionDefinition, list[tree.Call]] = {}

    def lower(self, symbols: Iterable[tree.FunctionDefinition | tree.Variable]) -> emit.Module:
        for symbol in symbols:
            if isinstance(symbol, tree.FunctionDefinition):
                if symbol.exported and symbol.definition:
                    self.function(symbol, symbol.at)
            elif symbol.exported and symbol.defined and symbol.space != types.LOCAL:
                self.variable(symbol, symbol.at)
        for symbol in self._pending:  # which grows as bodies and initialisers name more
            self.at = symbol.at
            if isinstance(symbol, tree.FunctionDefinition):
                self._calls[symbol] = FunctionLowering(self, symbol, self._symbols[symbol]).lower()
            else:
                self._fill(symbol, self._symbols[symbol])
        sizes: dict[tree.FunctionDefinition, int] = {}
        for function in self._calls:
            self._inlined_size(function, sizes, {})
        return self.module

    def function(self, function: tree.FunctionDefinition, used_at: Location) -> ir.Function:
        if function not in self._symbols:
            if function.body is None:
                advice = (
                    hint_for_unknown_name(function.name) or "; device code is not linked, so define it in this file"
                )
                raise CompileError(f"call to undefined function '{function.name}'{advice}", used_at)
            self._symbols[function] = self._declare(function)
            self._pending.append(function)
        return self._symbols[function]

    def variable(self, variable: tree.Variable, used_at: Location) -> ir.GlobalVariable:
        if variable not in self._symbols:
            is_dynamic = variable.space == types.LOCAL and variable.type.size == types.INCOMPLETE
            if not variable.defined and not (is_dynamic and isinstance(variable.type, types.Array)):
                is_shared = variable.space == types.LOCAL
                advice = (
                    "shared memory of dynamic size is an array with no length"
                    if is_shared
                    else "device code is not linked"
                )
                raise CompileError(f"variable '{variable.name}' is never defined; {advice}", used_at)
            name, align = self.module.get_unique_name(variable.name), max(variable.type.align, variable.align)
            lowered = self.module.variable(name, layout.memory_type(variable.type), variable.space, align)
            lowered.linkage = "protected" if variable.exported and variable.space != types.LOCAL else "internal"
            # The host may fill an exported variable in the constant address space that is not const.
            is_fixed = variable.type.const or not variable.exported
            lowered.global_constant = variable.space == types.CONSTANT and is_fixed and not variable.starts_undefined
            self._symbols[variable] = lowered
            if not variable.defined:
                lowered.linkage = "external"
                return lowered
            if lowered.linkage == "protected" and not lowered.global_constant:
                lowered.set_metadata(METADATA_NAME, self.module.add_metadata(layout.declaration(variable).to_strings()))
            self._pending.append(variable)
        return self._symbols[variable]

    def _fill(self, variable: tree.Variable, lowered: ir.GlobalVariable) -> None:
        if variable.starts_undefined:
            lowered.initializer = emit.poison(lowered.value_type)
        else:
            entries = variable.initial or []
            lowered.initializer = data.image(variable.type, entries, lambda other: self.variable(other, variable.at))
            lowered.value_type = lowered.initializer.type

    def _declare(self, function: tree.FunctionDefinition) -> ir.Function:
        """A struct travels as a pointer to a copy. A struct result is written through one more parameter, the last."""
        result = function.type.result
        parameters = [_parameter_type(parameter.type, function.kernel) for parameter in function.parameters]
        if isinstance(result, Record):
            parameters.append(emit.pointer_type(types.PRIVATE))
        type = ir.FunctionType(layout.value_type(result), parameters)
        signature = layout.signature(function) if function.exported else None
        lowered = self.module.define(function.name, type, function.at, signature, function.kernel)
        lowered.attributes += [f'"{key}"="{value}"' for key, value in function.ir_attributes.items()]
        if function.required_block:
            sizes = self.module.add_metadata([emit.I32(size) for size in function.required_block])
            lowered.set_metadata("reqd_work_group_size", sizes)
        if isinstance(result, Integer) and result.bits < 32:
            lowered.return_value.add_attribute("signext" if result.signed else "zeroext")
        for argument, parameter in zip(lowered.args, function.parameters, strict=False):
            argument.name, argument.attributes = parameter.name, emit.Attributes()
            if function.exported and parameter.type.restrict:
                argument.attributes.append("noalias")
            if function.kernel and isinstance(parameter.type, Record):
                argument.attributes.append(f"byref({layout.memory_type(parameter.type)}) align {parameter.type.align}")
        return lowered

    def _inlined_size(
        self,
        function: tree.FunctionDefinition,
        sizes: dict[tree.FunctionDefinition, int],
        callers: dict[tree.FunctionDefinition, None],
    ) -> int:
        """The instructions in a function once every call is inlined, which recursion would make endless."""
        if function not in sizes:
            callers[function] = None
            added = 0
            for call in self._calls[function]:
                if call.function in callers:
                    chain = [caller.name for caller in callers][list(callers).index(call.function) :]
                    cycle = " -> ".join([*chain[:8], *(["..."] if len(chain) > 8 else []), call.function.name])
                    raise CompileError(f"recursion is not supported: {cycle}", call.at)
                added += self._inlined_size(call.function, sizes, callers)
                if added > limits.INLINED_INSTRUCTIONS:
                    limit = f"the limit of {limits.INLINED_INSTRUCTIONS:,} instructions"
                    raise CompileError(f"inlining the calls of '{function.name}' passes {limit}", call.at)
            del callers[function]
            sizes[function] = added + sum([len(block.instructions) for block in self._symbols[function].blocks])
        return sizes[function]


def _parameter_type(type: Type, kernel: bool) -> ir.Type:
    if isinstance(type, Record):
        return emit.pointer_type(types.CONSTANT if kernel else types.PRIVATE)
    if kernel and isinstance(type, Pointer):
        return emit.pointer_type(type.pointee.space or types.GLOBAL)
    return layout.value_type(type)
