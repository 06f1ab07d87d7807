"""Lowers `printf` and HIP's failed `assert` to messages for the host.

A message is a word that tells the stream, the format, and a word for each argument. A string stands whole in the
message, padded to words. What is known at compile time comes from a table, so that a call takes little code.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.builder import IrBuilder, i32
from wavecc.backend.ir.names import Names, quote, symbol
from wavecc.backend.printf import hostcall
from wavecc.common import formats
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import Target

PRINTF, ASSERT = "printf", "__assert_fail"
_ASSERTION = b"%s:%u: %s: Device-side assertion `%s' failed.\n"  # in HIP's own words
_CLANGS_PRINTF = "__ockl_printf_begin"
# ROCm's own would be thousands of instructions for each call, once they are inlined.
_TOO_LARGE = (ASSERT, "__ockl_printf_append_string_n")
_WORD, _INT = types.Int(64), types.Int(32)


class _String(NamedTuple):
    """One that is cut and filled as the program runs. A negative width fills on the right."""

    pointer: ir.Value
    width: ir.Value = i32(0)
    precision: ir.Value = i32(hostcall.NO_PRECISION)


_Item = bytes | ir.Value | _String  # whole words, a word that is computed, or a string


def lower(module: ir.Module, file: str, target: Target, keeps_transport: bool = False) -> None:
    """For unoptimised IR. It leaves calls of functions that `hostcall` supplies."""
    for name in _TOO_LARGE if keeps_transport else (*_TOO_LARGE, hostcall.TRANSPORT):
        if (function := module.functions.get(name)) and "internal" in function.words:
            module.functions[name] = ir.Function(name, function.result, function.parameters)
    declared = [name for name, function in module.functions.items() if function.body is None]
    for name in (PRINTF, _CLANGS_PRINTF) if target.is_spirv else ():
        for call in module.calls_to(name) if name in declared else ():
            problem = (
                f"{target.name} has no printf here: use a gfx target, or leave it out if __{target.name}__ is defined"
            )
            raise CompileError(problem, module.location(call.debug) or Location(file))
    for name in (PRINTF, ASSERT):
        if name in declared and _has_its_usual_type(module.functions[name]):
            for function in [function for function in module.functions.values() if function.may_have(symbol(name))]:
                _Lowering(module, function, file, target).replace_calls(name)


def _has_its_usual_type(function: ir.Function) -> bool:
    kinds = [type(parameter.value.type) for parameter in function.parameters]
    if function.name == PRINTF:
        return function.is_variadic and function.result == _INT and kinds == [types.Pointer]
    return function.result == types.VOID and kinds == [types.Pointer, types.Pointer, types.Int, types.Pointer]


class _Lowering:
    def __init__(self, module: ir.Module, function: ir.Function, file: str, target: Target) -> None:
        self._module, self._function, self._file, self._target = module, function, file, target
        self._builder = IrBuilder(module, function, "print")
        self._definitions = {instruction.result: instruction for instruction in function.instructions()}
        self._globals = Names(module.global_names())

    def replace_calls(self, name: str) -> None:
        for block in self._function.blocks:
            for call in [call for call in block.instructions if call.callee_name == name]:
                self._builder.debug = call.debug
                try:
                    self._print(call) if name == PRINTF else self._fail(call)
                except ValueError as error:
                    raise CompileError(str(error), self._module.location(call.debug) or Location(self._file)) from None
                index = block.instructions.index(call)
                block.instructions[index : index + 1] = self._builder.take()

    def _print(self, call: ir.Instruction) -> None:
        format, *values = call.operands
        if (text := self._text(format)) is None:
            if any(isinstance(value.type, types.Pointer) for value in values):
                raise ValueError("the format of 'printf' must be a string literal, to tell a string from a pointer")
            items = [self._item(format, "s"), *(self._item(value, "d") for value in values)]
        else:
            wanted = formats.arguments_of(text)
            if len(values) < len(wanted):
                raise ValueError(f"'printf' has no argument for '{wanted[len(values)][1].text}'")
            items = self._message(text, iter(values))
        self._builder.add("trunc", _INT, self._send(0, items), result=call.result)

    def _message(self, format: bytes, values: Iterator[ir.Value]) -> list[_Item]:
        """The format and its arguments. A string's width and precision are applied here, and leave the format."""
        text, arguments = b"", list[_Item]()
        for piece in formats.parse_format(format):
            if isinstance(piece, bytes):
                text += piece.replace(b"%", b"%%")
            elif piece.letter == "s":
                text += b"%s"
                arguments.append(self._field(piece, values))
            else:
                text += piece.text.encode("latin-1")
                arguments += [self._item(next(values), letter) for letter in piece.arguments]
        return [_padded(text), *arguments]

    def _field(self, conversion: formats.Conversion, values: Iterator[ir.Value]) -> _Item:
        def size(given: str | None, default: int) -> ir.Value:
            if given != "*":
                return i32(default if given is None else formats.field_size(int(given[:20] or 0)))
            if (value := next(values)).type != _INT:
                raise ValueError(f"'printf' cannot take a value of the type {value.type} for '*'")
            return value

        width, precision = size(conversion.width, 0), size(conversion.precision, hostcall.NO_PRECISION)
        item, is_left = self._item(pointer := next(values), "s"), "-" in conversion.flags
        if isinstance(item, bytes) and "*" not in conversion.text:
            assert isinstance(width, ir.Constant) and isinstance(precision, ir.Constant)
            text = item.rstrip(b"\0")[: precision.bits]
            return _padded(text.ljust(width.bits) if is_left else text.rjust(width.bits))
        if is_left:
            size_alone = self._builder.call("llvm.abs.i32", _INT, width, ir.Constant(types.Int(1), 0))
            width = self._builder.add("sub", _INT, i32(0), size_alone)
        return _String(self._flat(pointer), width, precision)

    def _fail(self, call: ir.Instruction) -> None:
        if not self._target.is_spirv:
            condition, file, line, function = call.operands
            self._send(1, self._message(_ASSERTION, iter((file, line, function, condition))))
        self._builder.call("llvm.trap", types.VOID)

    def _text(self, value: ir.Value) -> bytes | None:
        """Of a string that is known at compile time."""
        while isinstance(value, ir.Local | ir.Expression):
            source = value.instruction if isinstance(value, ir.Expression) else self._definitions.get(value.name)
            if not source or source.opcode not in ("addrspacecast", "getelementptr"):
                return None
            if not all(isinstance(index, ir.Constant) and not index.bits for index in source.operands[1:]):
                return None
            value = source.operands[0]
        variable = self._module.variables.get(value.name) if isinstance(value, ir.Global) else None
        match variable.initializer if variable and variable.is_constant and not variable.is_settable else None:
            case ir.Aggregate(_, bytes(data)) if 0 in data:
                return data.partition(b"\0")[0]
            case ir.Constant(_, 0):
                return b""
        return None

    def _flat(self, pointer: ir.Value) -> ir.Value:
        return (
            pointer if pointer.type == types.Pointer() else self._builder.add("addrspacecast", types.Pointer(), pointer)
        )

    def _item(self, value: ir.Value, letter: str) -> _Item:
        add, type = self._builder.add, value.type
        if isinstance(type, types.Pointer):
            if letter == "s" and (text := self._text(value)) is not None:
                return _padded(text)
            return _String(self._flat(value)) if letter == "s" else add("ptrtoint", _WORD, self._flat(value))
        if letter == "s" or not isinstance(type, types.Int | types.Float) or type.bits > 64:
            raise ValueError(f"'printf' cannot take a value of the type {type} for '%{letter}'")
        if isinstance(value, ir.Constant) and isinstance(type, types.Int):
            return value.bits.to_bytes(8, "little")
        if isinstance(type, types.Float):
            return add("bitcast", _WORD, add("fpext", types.Float("double"), value) if type.bits < 64 else value)
        return add("zext", _WORD, value) if type.bits < 64 else value

    def _send(self, stream: int, message_items: list[_Item]) -> ir.Value:
        """Returns the host's last answer."""
        calls: list[tuple[str, list[ir.Value]]] = []
        for kind, run in groupby([stream.to_bytes(8, "little"), *message_items], _kind):
            items = list(run)
            values = [item for item in items if not isinstance(item, bytes | _String)]
            if kind == hostcall.SEND_TABLE:
                data = b"".join(item for item in items if isinstance(item, bytes))
                calls.append((kind, [self._table(data), i32(len(data) // 8)]))
            elif kind == hostcall.SEND_STRING:
                calls += [(kind, list(item)) for item in items if isinstance(item, _String)]
            else:
                for words in (
                    values[start : start + hostcall.WORDS] for start in range(0, len(values), hostcall.WORDS)
                ):
                    calls.append(
                        (kind, [i32(len(words)), *words, *[ir.Constant(_WORD, 0)] * (hostcall.WORDS - len(words))])
                    )
        message: ir.Value = ir.Constant(_WORD, hostcall.BEGINS)
        for number, (name, operands) in enumerate(calls, 1):
            message = self._builder.call(name, _WORD, message, *operands, i32(number == len(calls)))
        return message

    def _table(self, data: bytes) -> ir.Value:
        name, data = self._globals.fresh("wavecc.message"), data + bytes(-len(data) % (8 * hostcall.WORDS))
        constant = f"addrspace({types.CONSTANT}) constant [{len(data)} x i8] c{quote(data)}, align 8"
        self._module.lines.append(f"{symbol(name)} = private unnamed_addr {constant}")
        return ir.Global(types.Pointer(types.CONSTANT), name)


def _padded(text: bytes) -> bytes:
    return text + bytes(8 - len(text) % 8)


def _kind(item: _Item) -> str:
    if isinstance(item, bytes):
        return hostcall.SEND_TABLE
    return hostcall.SEND_STRING if isinstance(item, _String) else hostcall.SEND
