"""Reads types, values and instructions from one statement of LLVM's printed IR."""

import re
import struct
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from wavecc.backend.ir import model, types
from wavecc.backend.ir.model import BINARY, CALLS, CASTS, IN_MEMORY, ORDERINGS, Instruction, Value
from wavecc.backend.ir.names import NAME, plain_name, unescape
from wavecc.backend.ir.types import Type

T = TypeVar("T")

_TOKEN = re.compile(rf'[%@!$]{NAME}|c?"[^"]*"|[-+#\w$.]+|;.*|\S')
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
MAX_INTEGER_BITS = 1 << 23  # as in LLVM
_UNSIZED = {"void", "label", "metadata", "token"}
_FLOAT_FORMATS = {"half": "e", "float": "f", "double": "d"}

_CONSTANT_EXPRESSIONS = CASTS | BINARY | {"getelementptr"}
_CONSTANT_WORDS = {"true": 1, "false": 0, "null": 0, "none": 0, "zeroinitializer": 0}
_VALUE_WORDS = {*_CONSTANT_WORDS, *_CONSTANT_EXPRESSIONS, "undef", "poison", "splat", "asm", "blockaddress"}
_TYPE_STARTS = {"ptr", "[", "<", "{", *_UNSIZED, *types.FLOAT_BITS}
_ATTRIBUTE_START = re.compile(r'[a-bd-z"]|c[a-z]')


class Reader:
    """A cursor over a statement's tokens. Malformed text raises ValueError."""

    def __init__(self, text: str, named_type: Callable[[str], Type]) -> None:
        self._tokens = [token for token in _TOKEN.findall(text) if token[0] != ";"]
        self._position = 0
        self._named_type = named_type

    def peek(self, ahead: int = 0) -> str:
        index = self._position + ahead
        return self._tokens[index] if index < len(self._tokens) else ""

    def take(self) -> str:
        if not (token := self.peek()):
            raise ValueError("the line ends too early")
        self._position += 1
        return token

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        self._position += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise ValueError(f"expected '{token}' before '{self.peek()}'")

    def skip_group(self) -> None:
        """Skips one token, or a whole bracketed group."""
        closer = _CLOSERS.get(self.take())
        while closer and not self.accept(closer):
            self.skip_group()

    def word(self) -> str:
        """A flag, an attribute or a metadata node, with its arguments: `nsw`, `align 4`, `memory(none)`, `"a"="b"`."""
        start, word = self._position, self.take()
        if word in ("align", "cc"):
            return f"{word} {self.take()}"
        if self.peek() == "=":
            return word + self.take() + self.take()
        if self.peek() != "(" and word != "!":
            return word
        self.skip_group()
        tokens = self._tokens[start : self._position]
        return word + "".join(b if a in "({" or b in "(){},:" else " " + b for a, b in pairwise(tokens))

    def attachments(self) -> dict[str, str]:
        attachments: dict[str, str] = {}
        while self.peek()[:1] == "!":
            kind = self.take()[1:]
            # A function may have several of one kind, such as `!type`.
            node = self.word()
            attachments[kind] = f"{attachments[kind]} !{kind} {node}" if kind in attachments else node
        return attachments

    def until(self, closer: str, read: Callable[[], T]) -> list[T]:
        items = []
        while not self.accept(closer):
            items.append(read())
            self.accept(",")
        return items

    # Types

    def at_type(self, ahead: int = 0) -> bool:
        token = self.peek(ahead)
        is_int = token[:1] == "i" and token[1:].isdecimal()
        return is_int or token in _TYPE_STARTS or token[:1] == "%"

    def words(self) -> tuple[str, ...]:
        """The flags and attributes before a type."""
        words = []
        while not self.at_type():
            words.append(self.word())
        return tuple(words)

    def address_space(self) -> int:
        if not self.accept("addrspace"):
            return 0
        self.expect("(")
        return int(self.until(")", self.take)[0])

    def type(self) -> Type:
        token = self.take()
        if token[0] == "i" and token[1:].isdecimal() and 0 < int(token[1:]) <= MAX_INTEGER_BITS:
            return types.Int(int(token[1:]))
        if token in types.FLOAT_BITS:
            return types.Float(token)
        if token in _UNSIZED or token == "opaque":
            return types.Unsized(token)
        if token == "ptr":
            return types.Pointer(self.address_space())
        if token[0] == "%":
            return self._named_type(token)
        if token == "{" or (token == "<" and self.accept("{")):
            fields = tuple(self.until("}", self.type))
            return types.Struct(fields, packed=token == "<" and self.accept(">"))
        if token in "[<" and self.peek().isdecimal():
            length = int(self.take())
            self.expect("x")
            element = self.type()
            self.expect(_CLOSERS[token])
            if token == "[":
                return types.Array(element, length)
            if isinstance(element, types.Int | types.Float | types.Pointer):
                return types.Vector(element, length)
        raise ValueError(f"the type '{token}' is not supported")

    # Values

    def parameter(self, number: int) -> model.Parameter:
        type, words, in_memory, alignment = self.type(), [], None, 0
        while self.peek() not in (",", ")") and self.peek()[:1] != "%":
            if self.accept("align"):
                alignment = int(self.take())
            elif self.peek() in IN_MEMORY:
                words.append(self.take())
                self.expect("(")
                (in_memory,) = self.until(")", self.type)
            else:
                words.append(self.word())
        name = self.take() if self.peek()[:1] == "%" else f"%{number}"
        return model.Parameter(model.Local(type, name), tuple(words), in_memory, alignment)

    def typed_value(self) -> Value:
        return self.value(self.type())

    def _argument(self, call: Instruction) -> None:
        type, words = self.type(), []
        if type == types.METADATA:
            start = self._position
            while self.peek() not in (",", ")"):
                self.skip_group()
            call.operands.append(model.Opaque(type, " ".join(self._tokens[start : self._position])))
            return
        while _ATTRIBUTE_START.match(self.peek()) and self.peek() not in _VALUE_WORDS:
            words.append(self.word())
        if words:
            call.argument_attributes[len(call.operands)] = tuple(words)
        call.operands.append(self.value(type))

    def _described(self) -> Value:
        if self.accept("!DIArgList"):
            self.expect("(")
            return model.Aggregate(types.METADATA, tuple(self.until(")", self.typed_value)))
        return self.typed_value() if self.at_type() else model.Opaque(types.METADATA, self.word())

    def value(self, type: Type) -> Value:
        token = self.take()
        if token[0] == "%":
            return model.Local(type, token)
        if token[0] == "@":
            return model.Global(type, plain_name(token))
        if token in _CONSTANT_WORDS:
            return model.Constant(type, _CONSTANT_WORDS[token])
        if token in ("undef", "poison"):
            return model.Undefined(type, token == "poison")
        if token.startswith('c"'):
            return model.Aggregate(type, unescape(token[2:-1]))
        if token == "splat" and isinstance(type, types.Vector) and self.accept("("):
            return model.Aggregate(type, tuple(self.until(")", self.typed_value)) * type.length)
        if token == "<" and self.accept("{"):
            elements = tuple(self.until("}", self.typed_value))
            self.expect(">")
            return model.Aggregate(type, elements)
        if token in "[{<":
            return model.Aggregate(type, tuple(self.until(_CLOSERS[token], self.typed_value)))
        if token in _CONSTANT_EXPRESSIONS:
            return model.Expression(type, self._constant_expression(token, type))
        if token == "asm":
            words = []
            while self.peek()[:1] != '"':
                words.append(self.take())
            template, _comma, constraints = self.take(), self.take(), self.take()
            return model.Assembly(type, template[1:-1], constraints[1:-1], tuple(words))
        if token == "blockaddress":
            raise ValueError("a label's address is not supported")
        return model.Constant(type, _number_bits(token, type))

    def _constant_expression(self, opcode: str, type: Type) -> Instruction:
        instruction = Instruction(opcode, type)
        while not self.accept("("):
            instruction.words += (self.word() if self.peek() == "inrange" else self.take(),)
        if opcode == "getelementptr":
            instruction.element = self.type()
            self.expect(",")
        while not self.accept(")"):
            instruction.operands.append(self.typed_value())
            if not self.accept(",") and self.accept("to"):
                self.type()
        return instruction

    # Instructions

    def instruction(self) -> Instruction:
        result = ""
        if self.peek(1) == "=":
            result, _ = self.take(), self.take()
        tail = self.take() if self.peek() in ("tail", "musttail", "notail") else ""
        instruction = Instruction(self.take(), result=result, tail=tail)
        if instruction.opcode[0] == "#":
            self.expect("(")
            instruction.described = tuple(self.until(")", self._described))
        elif instruction.opcode not in ("unreachable", "fence"):
            instruction.words = self.words()
            self._operands(instruction)
        self._trailer(instruction)
        return instruction

    def _typed_values(self) -> list[Value]:
        values = [self.typed_value()]
        while self.peek() == "," and self.at_type(1):
            self.take()
            values.append(self.typed_value())
        return values

    def _operands(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        if opcode in BINARY or opcode in ("icmp", "fcmp"):
            left = self.typed_value()
            self.expect(",")
            instruction.operands = [left, self.value(left.type)]
            instruction.type = left.type if opcode in BINARY else _like(left.type, types.Int(1))
        elif opcode in CASTS:
            instruction.operands = [self.typed_value()]
            self.expect("to")
            instruction.type = self.type()
        elif opcode in CALLS:
            self._call(instruction)
        elif opcode == "va_arg":
            instruction.operands = [self.typed_value()]
            self.expect(",")
            instruction.type = self.type()
        elif opcode == "landingpad":
            instruction.type = self.type()
            instruction.attributes = ("cleanup",) if self.accept("cleanup") else ()
            while self.accept("catch") or self.accept("filter"):
                instruction.operands.append(self.typed_value())
        elif opcode == "phi":
            instruction.type = self.type()
            while self.accept("["):
                instruction.operands.append(self.value(instruction.type))
                self.expect(",")
                instruction.labels += self.until("]", self.take)
                self.accept(",")
        elif opcode in ("alloca", "load", "getelementptr"):
            named = self.type()
            if self.at_type(1) and self.accept(","):
                instruction.operands = self._typed_values()
            if opcode == "load":
                instruction.type = named
            else:
                instruction.element = named
                instruction.type = types.Pointer() if opcode == "alloca" else instruction.operands[0].type
        elif not (opcode == "ret" and self.accept("void")):
            values = self._typed_values()
            if opcode == "switch" and self.accept("["):
                values += self.until("]", self.typed_value)
            label = types.Unsized("label")
            instruction.labels = [v.name for v in values if v.type == label and isinstance(v, model.Local)]
            instruction.operands = [v for v in values if v.type != label]
            while self.peek() == "," and self.peek(1).isdecimal():
                self.take()
                instruction.indices += (int(self.take()),)
            instruction.type = _result_type(instruction)

    def _call(self, call: Instruction) -> None:
        call.type = self.type()
        if self.accept("("):
            call.fixed_parameters = tuple(self.until("...", self.type))
            self.expect(")")
        call.callee = self.value(types.Pointer())
        self.expect("(")
        self.until(")", lambda: self._argument(call))
        while self.peek() not in ("", ",", "[", "to"):
            call.attributes += (self.word(),)
        if self.accept("["):
            call.bundles = tuple(self.until("]", self._bundle))
        while self.peek() in ("to", "unwind", "label", "[", "]") or self.peek(1) == "label":
            if self.take() == "label":
                call.labels.append(self.take())

    def _bundle(self) -> tuple[str, tuple[Value, ...]]:
        tag = self.take()
        self.expect("(")
        return tag, tuple(self.until(")", self.typed_value))

    def _trailer(self, instruction: Instruction) -> None:
        while token := self.peek():
            self.take()
            if token == "align":
                instruction.alignment = int(self.take())
            elif token == "!dbg":
                instruction.debug = self.word()
            elif token[0] == "!":
                instruction.attachments[token[1:]] = self.word()
            elif token == "syncscope" and self.accept("("):
                instruction.scope = self.until(")", self.take)[0].strip('"')
            elif token == "addrspace" and self.accept("("):
                instruction.type = types.Pointer(int(self.until(")", self.take)[0]))
            elif token in ORDERINGS:
                instruction.words += (token,)
            elif token != ",":
                raise ValueError(f"'{token}' is not expected here")


def _like(shape: Type, element: types.Int) -> Type:
    return types.Vector(element, shape.length) if isinstance(shape, types.Vector) else element


def _result_type(instruction: Instruction) -> Type:
    match instruction.opcode, [operand.type for operand in instruction.operands]:
        case (("fneg" | "freeze" | "insertelement" | "insertvalue"), [type, *_]):
            return type
        case (("select" | "atomicrmw"), [_, type, *_]):
            return type
        case "cmpxchg", [_, type, _]:
            return types.Struct((type, types.Int(1)))
        case "extractelement", [types.Vector(element), _]:
            return element
        case "shufflevector", [types.Vector(element), _, types.Vector(_, length)]:
            return types.Vector(element, length)
        case "extractvalue", [type]:
            for index in instruction.indices:
                if isinstance(type, types.Struct | types.Array):
                    type = type.fields[index] if isinstance(type, types.Struct) else type.element
            return type
    return types.VOID


def _number_bits(token: str, type: Type) -> int:
    if isinstance(type, types.Int):
        return int(token) % (1 << type.bits)
    if not isinstance(type, types.Float):
        raise ValueError(f"expected a value before '{token}'")
    if token.startswith(("0xH", "0xR")):
        return int(token[3:], 16)
    # LLVM prints a float as the double of the same value.
    double = int(token, 16) if token.startswith("0x") else int.from_bytes(struct.pack(">d", float(token)))
    if type.name == "double":
        return double
    if type.name == "float" and double >> 52 & 0x7FF == 0x7FF:  # by hand, to keep a NaN's payload
        return double >> 63 << 31 | double >> 29 & 0x7FFFFFFF
    return int.from_bytes(struct.pack(">" + _FLOAT_FORMATS[type.name], *struct.unpack(">d", double.to_bytes(8))))
