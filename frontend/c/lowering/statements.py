"""Lowers one function: its parameters, variables and statements."""

from typing import TYPE_CHECKING

from llvmlite import ir

from wavecc.common.diagnostics import Location
from wavecc.frontend import emit
from wavecc.frontend.c import tree, types
from wavecc.frontend.c.lowering import expressions, layout, memory
from wavecc.frontend.c.lowering.memory import Place
from wavecc.frontend.c.types import Pointer, Record

if TYPE_CHECKING:
    from wavecc.frontend.c.lowering.unit import UnitLowering

_MOST_STORED_CONSTANTS = 16  # a longer table of constants is copied from constant memory


class FunctionLowering:
    def __init__(self, unit: "UnitLowering", function: tree.FunctionDefinition, lowered: ir.Function) -> None:
        self.unit = unit
        self.function = function
        self.builder = emit.Emitter(lowered, function.at)
        self.held: dict[tree.Expression, emit.Value] = {}  # the value of each placeholder
        self.calls: list[tree.Call] = []
        self._places: dict[tree.Variable, Place] = {}
        self._blocks: dict[tree.Label, ir.Block] = {}

    def lower(self) -> list[tree.Call]:
        """Fills the function's blocks, and returns the calls in it."""
        builder = self.builder
        for parameter, argument in zip(self.function.parameters, builder.function.args, strict=False):
            self._receive(parameter, argument)
        self.statements(self.function.body or [])
        if not builder.block.is_terminated:
            result = builder.function.ftype.return_type
            if result == emit.VOID:
                builder.ret_void()
            else:
                builder.ret(result(0) if self.function.is_main else emit.poison(result))
        builder.finish()
        return self.calls

    def _receive(self, parameter: tree.Variable, argument: emit.Value) -> None:
        builder, type = self.builder.locate(parameter.at), parameter.type
        if isinstance(type, Record):
            argument = Place(argument, type, min(type.align, type.plain.align))
            if not self.function.kernel:  # the caller made a copy
                self._places[parameter] = argument
                return
        elif isinstance(type, Pointer):
            argument = builder.addrspacecast(argument, layout.value_type(type))
        self._places[parameter] = memory.stack_place(builder, type, f"{parameter.name}.addr")
        memory.store(builder, self._places[parameter], argument)

    def variable(self, variable: tree.Variable, used_at: Location) -> Place:
        if variable not in self._places:
            if variable.static:
                lowered = self.unit.variable(variable, used_at)
                self._places[variable] = Place(lowered, variable.type, lowered.align)
            else:
                builder = self.builder.locate(variable.at)
                self._places[variable] = memory.stack_place(builder, variable.type, variable.name, variable.align)
        return self._places[variable]

    def initialize(self, statement: tree.Initialize) -> Place:
        builder, entries, at = self.builder, statement.entries, statement.at
        whole = self.variable(statement.variable, at)
        if len(entries) > _MOST_STORED_CONSTANTS and all(isinstance(entry.value, tree.Constant) for entry in entries):
            table = tree.Variable(
                f"{self.function.name}.{statement.variable.name}.initial", whole.type, at, static=True
            )
            table.type, table.initial, table.read_only = types.unqualified(whole.type), entries, True
            source = self.variable(table, at)
            return memory.store(builder.locate(at), whole, source)
        if sum([entry.value.type.size for entry in entries if not entry.field]) < whole.type.size:
            memory.clear(builder.locate(at), whole)
        for entry in entries:
            value = expressions.value(self, entry.value)
            type = entry.value.type.qualified(volatile=whole.type.volatile)
            memory.store(builder, memory.part(builder.locate(at), whole, entry.offset, type, entry.field), value)
        return whole

    def continue_unreached(self) -> None:
        """After a jump, further instructions need a block, though nothing leads to it."""
        if self.builder.block.is_terminated:
            self.builder.enter(self.builder.new_block("unreached"))

    def _block(self, label: tree.Label) -> ir.Block:
        if label not in self._blocks:
            self._blocks[label] = self.builder.new_block(label.name)
        return self._blocks[label]

    def statements(self, statements: list[tree.Statement]) -> None:
        builder = self.builder
        for statement in statements:
            if isinstance(statement, tree.Label):
                if not builder.block.is_terminated:
                    builder.branch(self._block(statement))
                builder.enter(self._block(statement))
                continue
            self.continue_unreached()
            match statement:
                case tree.Expression():
                    expressions.value(self, statement)
                case tree.Initialize():
                    self.initialize(statement)
                case tree.Branch():
                    expressions.branch(self, statement.condition, self._block(statement.yes), self._block(statement.no))
                case tree.Goto():
                    self._goto(statement)
                case tree.Switch():
                    self._switch(statement)
                case tree.Return():
                    self._return(statement)

    def _goto(self, statement: tree.Goto) -> None:
        jump, module = self.builder.locate(statement.at).branch(self._block(statement.label)), self.unit.module
        if statement.unroll in (0, 1):
            jump.set_metadata(
                "llvm.loop", module.loop(f"llvm.loop.unroll.{'disable' if statement.unroll else 'enable'}")
            )
        elif statement.unroll:
            jump.set_metadata("llvm.loop", module.loop("llvm.loop.unroll.count", emit.I32(statement.unroll)))

    def _switch(self, statement: tree.Switch) -> None:
        value = expressions.value(self, statement.value)
        switch = self.builder.locate(statement.at).switch(value, self._block(statement.default or statement.end))
        for case, label in statement.cases.items():
            switch.add_case(case, self._block(label))

    def _return(self, statement: tree.Return) -> None:
        value = None if statement.value is None else expressions.value(self, statement.value)
        builder, type = self.builder.locate(statement.at), self.function.type.result.plain
        if isinstance(type, Record):
            memory.store(builder, Place(builder.function.args[-1], type, type.align), value)
        if isinstance(type, types.Scalar):
            builder.ret(value)
        else:
            builder.ret_void()
