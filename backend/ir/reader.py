"""Reads types, values and instructions from one statement of LLVM's printed IR."""

import re
import struct
from collections.abc import Callable
from typing import TypeVar

from wavecc.backend.ir import model, types
from wavecc.backend.ir.model import Instruction, Value
from wavecc.backend.ir.types import Type

T = TypeVar("T")

NAME = r'(?:"[^"]*"|[-\w$.]+)'
_TOKEN = re.compile(rf'[%@!$]{NAME}|c?"[^"]*"|[-+#\w$.]+|;.*|\S')
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
MAX_INTEGER_BITS = 1 << 23  # as in LLVM
_UNSIZED = {"void", "label", "metadata", "token"}
_FLOAT_FORMATS = {"half": "e", "float": "f", "double": "d"}

CASTS = frozenset(
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp "
    "ptrtoint ptrtoaddr inttoptr bitcast addrspacecast".split()
)
BINARY = frozenset("add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem".split())
_CONSTANT_EXPRESSIONS = CASTS | BINARY | {"getelementptr"}
_CONSTANT_WORDS = {"true": 1, "false": 0, "null": 0, "none": 0, "zeroinitializer": 0}
_VALUE_WORDS = {*_CONSTANT_WORDS, *_CONSTANT_EXPRESSIONS, "undef", "poison", "splat", "asm"}


def tokenize(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[0] != ";"]


class Reader:
    """A cursor over a statement's tokens. Malformed text raises ValueError."""

    def __init__(self, text: str, named_type: Callable[[str], Type]) -> None:
        self._tokens = tokenize(text)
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
        return is_int or token in ("ptr", "[", "<", "{", *_UNSIZED, *types.FLOAT_BITS) or token[:1] == "%"

    def words(self) -> tuple[str, ...]:
        """The flags and attributes before a type."""
        words = []
        while not self.at_type():
            words.append(self.take())
            if self.peek() == "(":
                self.skip_group()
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
        type, attributes, in_memory, alignment = self.type(), [], None, 0
        while self.peek() not in (",", ")") and self.peek()[:1] != "%":
            attributes.append(self.take())
            if attributes[-1] == "align":
                alignment = int(self.take())
            elif attributes[-1] in ("byref", "byval", "sret"):
                self.expect("(")
                (in_memory,) = self.until(")", self.type)
            elif self.peek() == "(":
                self.skip_group()
        name = self.take() if self.peek()[:1] == "%" else f"%{number}"
        return model.Parameter(model.Local(type, name), tuple(attributes), in_memory, alignment)

    def typed_value(self) -> Value:
        type = self.type()
        if type == types.Unsized("metadata"):
            start = self._position
            while self.peek() not in (",", ")"):
                self.skip_group()
            return model.Opaque(type, " ".join(self._tokens[start : self._position]))
        while re.match(r'[a-bd-z"]|c[a-z]', self.peek()) and self.peek() not in _VALUE_WORDS:  # its attributes
            word = self.take()
            if word == "align" or self.peek() == "(":
                self.skip_group()
            elif self.accept("="):
                self.take()
        return self.value(type)

    def value(self, type: Type) -> Value:
        token = self.take()
        if token[0] == "%":
            return model.Local(type, token)
        if token[0] == "@":
            return model.Global(type, model.plain_name(token))
        if token in _CONSTANT_WORDS:
            return model.Constant(type, _CONSTANT_WORDS[token])
        if token in ("undef", "poison"):
            return model.Undefined(type)
        if token.startswith('c"'):
            return model.Aggregate(type, model.unescape(token[2:-1]))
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
            while self.peek()[:1] != '"':
                self.take()
            template, _comma, _constraints = self.take(), self.take(), self.take()
            return model.Opaque(type, template[1:-1])
        return model.Constant(type, _number_bits(token, type))

    def _constant_expression(self, opcode: str, type: Type) -> Instruction:
        instruction, start = Instruction(opcode, type), self._position - 1
        while not self.accept("("):
            if self.take() == "inrange":
                self.skip_group()
        if opcode == "getelementptr":
            instruction.element = self.type()
            self.expect(",")
        while not self.accept(")"):
            instruction.operands.append(self.typed_value())
            if not self.accept(",") and self.accept("to"):
                self.type()
        instruction.text = " ".join(self._tokens[start : self._position])
        return instruction

    # Instructions

    def instruction(self) -> Instruction:
        result = ""
        if self.peek(1) == "=":
            result, _ = self.take(), self.take()
        if self.peek() in ("tail", "musttail", "notail"):
            self.take()
        instruction = Instruction(self.take(), result=result)
        if instruction.opcode[0] == "#":  # a debug record
            return instruction
        if instruction.opcode not in ("unreachable", "fence"):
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
        elif opcode == "call":
            instruction.type = self.type()
            if self.peek() == "(":  # a variadic callee's type
                self.skip_group()
            instruction.callee = self.value(types.Pointer())
            self.expect("(")
            instruction.operands = self.until(")", self.typed_value)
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
                instruction.type = types.Pointer(types.PRIVATE) if opcode == "alloca" else instruction.operands[0].type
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

    def _trailer(self, instruction: Instruction) -> None:
        while token := self.peek():
            self.take()
            if token == "align":
                instruction.alignment = int(self.take())
            elif token == "!dbg":
                instruction.debug = self.take()
            elif token == "syncscope" and self.accept("("):
                instruction.scope = self.until(")", self.take)[0].strip('"')
            elif token in ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"):
                instruction.words += (token,)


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
