"""The source's types, from debug information: clang's metadata, or DWARF that is read as if it were that."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache

from wavecc.common.signatures import Array, Field, Number, Pointer, Record, Type, size_of

# Beyond these two limits fewer pointers are followed, and at last a type is described as bits.
_MOST_FIELDS = 4096
_MOST_LEVELS = 32  # of structs, base classes and arrays within each other
_MOST_POINTERS = 4  # to follow
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_KINDS = {"boolean": "b", "float": "f", "signed": "s", "signed_char": "s"}
_HALF = Number("f", 16)
# HIP's classes that stand for plain numbers.
_HIP_NUMBERS: dict[str, Type] = {"__half": _HALF, "__half2": Array(_HALF, 2)}

Node = dict[str, str]  # the fields of an LLVM debug node, and under "" its kind


class DebugTypes(ABC):
    def __init__(self) -> None:
        self.node = cache(self.read_node)
        self._budget = self._levels = 0  # of fields, and of pointers to follow
        self._depth = 0

    @abstractmethod
    def read_node(self, key: str) -> Node:
        """An unknown key, or an empty one, gives a node with no kind."""

    @abstractmethod
    def read_list(self, key: str) -> list[str]:
        """The keys in a field such as `elements`."""

    def described(self, number: str) -> Type | None:
        """None for `void`."""
        for self._levels in (_MOST_POINTERS, 1, 0):
            self._budget = _MOST_FIELDS
            described = self._type(number, ())
            if self._budget >= 0:
                break
        return described

    def _plain(self, number: str) -> tuple[Node, bool]:
        """A type without its other names and its qualifiers, and whether it is const."""
        node, is_const = self.node(number), False
        while (tag := node.get("tag")) == "DW_TAG_enumeration_type" or (
            node[""] == "DIDerivedType" and "size" not in node
        ):
            if tag in _POINTERS or (tag == "DW_TAG_enumeration_type" and "baseType" not in node):
                break
            node, is_const = self.node(node.get("baseType", "")), is_const or tag == "DW_TAG_const_type"
        return node, is_const

    def _type(self, number: str, followed: tuple[str, ...]) -> Type | None:
        """None for `void` and an incomplete type. `followed` has the pointees on the way here."""
        node = self._plain(number)[0]
        tag, bits = node.get("tag"), int(node.get("size", 0))
        if tag in _POINTERS:
            if bits == 32:  # for OpenCL's `local`, the caller gives the number of bytes to set aside
                return Number("u", 32)
            pointee = node["baseType"]
            is_known = pointee not in followed and len(followed) < self._levels
            return Pointer(self._type(pointee, (*followed, pointee)) if is_known else None, self._is_const(pointee))
        if not bits and tag != "DW_TAG_array_type":
            return None
        found: Type | None = None
        if node[""] == "DIBasicType":
            found = _number(node, bits)
        elif tag == "DW_TAG_enumeration_type":
            found = Number("i", bits)
        elif node[""] == "DICompositeType" and self._descend():
            found = (self._array if tag == "DW_TAG_array_type" else self._record)(node, followed)
            self._depth -= 1
        return found or (Number("x", bits) if bits else None)

    def _descend(self) -> bool:
        """Goes a level deeper. If that is too deep, the attempt to describe the type fails."""
        if self._depth == _MOST_LEVELS:
            self._budget = -1
            return False
        self._depth += 1
        return True

    def _is_const(self, number: str) -> bool:
        node, is_const = self._plain(number)
        return is_const or (node.get("tag") == "DW_TAG_array_type" and self._is_const(node["baseType"]))

    def _array(self, node: Node, followed: tuple[str, ...]) -> Type | None:
        if (type := self._type(node["baseType"], followed)) is None:
            return None
        counts = [self.node(subrange).get("count", "") for subrange in self.read_list(node.get("elements", ""))]
        if "DIFlagVector" in node.get("flags", "") and "size" in node:  # one of three takes the room of four
            counts = [str(int(node["size"]) // (8 * size_of(type)))]
        for count in reversed(counts):
            type = Array(type, int(count) if count.isdecimal() else 0)
        return type

    def _record(self, node: Node, followed: tuple[str, ...]) -> Type | None:
        name, size = node.get("name", ""), int(node["size"]) // 8
        if name in _HIP_NUMBERS and size_of(_HIP_NUMBERS[name]) == size:
            return _HIP_NUMBERS[name]
        if name.startswith("HIP_vector_type<") and (arguments := self.read_list(node.get("templateParams", ""))):
            element = self._type(self.node(arguments[0])["type"], followed)
            return element and Array(element, size // size_of(element))
        fields: dict[str, Field] = {}
        for field in self._fields(node, 0, followed):
            while field.name in fields:  # it hides one of a base class
                field = field._replace(name=f"{field.name}_")
            fields[field.name] = field
        return Record(tuple(fields.values()), size) if self._budget >= 0 else None

    def _fields(self, record: Node, start: int, followed: tuple[str, ...]) -> Iterator[Field]:
        for member in map(self.node, self.read_list(record.get("elements", ""))):
            is_data = member.get("tag") in ("DW_TAG_member", "DW_TAG_inheritance")
            if not is_data or re.search("BitField|StaticMember|Virtual", member.get("flags", "")):
                continue
            self._budget -= 1
            if self._budget < 0:
                return
            offset = start + int(member.get("offset", 0)) // 8
            if "name" not in member and self._descend():  # a base class, or an anonymous member
                yield from self._fields(self._plain(member["baseType"])[0], offset, followed)
                self._depth -= 1
            elif type := self._type(member["baseType"], followed):
                yield Field(re.sub(r"\W", "_", member.get("name", "base")), offset, type)


def _number(node: Node, bits: int) -> Type | None:
    encoding = node.get("encoding", "").removeprefix("DW_ATE_")
    if encoding == "complex_float":
        return Array(Number("f", bits // 2), 2) if bits in (32, 64, 128) else None
    if bits not in (8, 16, 32, 64):
        return Array(Number("u", 64), 2) if bits == 128 and encoding != "float" else None
    return Number("bf" if node.get("name") == "__bf16" else _KINDS.get(encoding, "u"), bits)
