"""The source's types, from the debug information that clang prints."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from wavecc.common.signatures import Array, Field, Number, Parameter, Pointer, Record, Signature, Type, size_of

_MOST_FIELDS = 4096  # beyond them, fewer pointers are followed, and at last a type is described as bits
_MOST_POINTERS = 4  # to follow
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_KINDS = {"boolean": "b", "float": "f", "signed": "s", "signed_char": "s"}
_HALF = Number("f", 16)
# HIP's classes that stand for plain numbers.
_HIP_NUMBERS: dict[str, Type] = {"__half": _HALF, "__half2": Array(_HALF, 2)}

Node = dict[str, str]  # its fields as printed, and under "" its kind


def unquote(text: str) -> str:
    data = re.sub(rb"\\([0-9A-F]{2})|\\(\\)", lambda m: m[2] or bytes([int(m[1], 16)]), text[1:-1].encode())
    return data.decode(errors="replace")


class DebugInfo:
    def __init__(self, metadata: dict[str, str]) -> None:
        self._metadata = metadata
        self.node = cache(self._node)
        self._budget = self._levels = 0  # of fields, and of pointers to follow
        self._arguments: dict[str, dict[int, str]] = defaultdict(dict)  # the names of each function's
        for number, text in metadata.items():
            if text.startswith("!DILocalVariable(name") and "arg" in (variable := self.node(number)):
                self._arguments[variable["scope"]][int(variable["arg"])] = unquote(variable["name"])

    def _node(self, number: str) -> Node:
        kind, _, fields = self._metadata.get(number, "").removeprefix("distinct ").partition("(")
        return {"": kind[1:], **dict(re.findall(r'(\w+): ("[^"]*"|[^,)]+)', fields))}

    def _list(self, number: str) -> list[str]:
        return re.findall(r"!\d+|null", self._metadata.get(number, ""))

    def file_of(self, number: str) -> str:
        return unquote(self.node(self.node(number).get("file", "")).get("filename", '""'))

    def signature(self, subprogram: str) -> Signature | None:
        types = self._list(self.node(self.node(subprogram).get("type", "")).get("types", ""))
        if not types or "null" in types[1:]:  # no types were asked for, or the function is variadic
            return None
        names = [self._arguments[subprogram].get(number, "") for number in range(1, len(types))]
        names = [name if names.count(name) == 1 else "" for name in names]  # a pack gives all of its own one name
        result, *described = map(self._described, types)
        parameters = tuple(Parameter(name, type) for name, type in zip(names, described, strict=True) if type)
        return Signature(result, parameters) if len(parameters) == len(names) else None

    def variable(self, expression: str) -> Parameter | None:
        variable = self.node(self.node(expression).get("var", ""))
        type = self._described(variable.get("type", ""))
        return Parameter(unquote(variable["name"]), type) if type and "name" in variable else None

    def _described(self, number: str) -> Type | None:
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
        elif tag == "DW_TAG_array_type":
            found = self._array(node, followed)
        elif tag == "DW_TAG_enumeration_type":
            found = Number("i", bits)
        elif node[""] == "DICompositeType":
            found = self._record(node, followed)
        return found or (Number("x", bits) if bits else None)

    def _is_const(self, number: str) -> bool:
        node, is_const = self._plain(number)
        return is_const or (node.get("tag") == "DW_TAG_array_type" and self._is_const(node["baseType"]))

    def _array(self, node: Node, followed: tuple[str, ...]) -> Type | None:
        if (type := self._type(node["baseType"], followed)) is None:
            return None
        counts = [self.node(subrange).get("count", "") for subrange in self._list(node.get("elements", ""))]
        if "DIFlagVector" in node.get("flags", ""):  # one of three takes the room of four
            counts = [str(int(node["size"]) // (8 * size_of(type)))]
        for count in reversed(counts):
            type = Array(type, int(count) if count.isdecimal() else 0)
        return type

    def _record(self, node: Node, followed: tuple[str, ...]) -> Type | None:
        name, size = unquote(node.get("name", '""')), int(node["size"]) // 8
        if name in _HIP_NUMBERS and size_of(_HIP_NUMBERS[name]) == size:
            return _HIP_NUMBERS[name]
        if name.startswith("HIP_vector_type<") and (arguments := self._list(node.get("templateParams", ""))):
            element = self._type(self.node(arguments[0])["type"], followed)
            return element and Array(element, size // size_of(element))
        fields: dict[str, Field] = {}
        for field in self._fields(node, 0, followed):
            while field.name in fields:  # it hides one of a base class
                field = field._replace(name=f"{field.name}_")
            fields[field.name] = field
        return Record(tuple(fields.values()), size) if self._budget >= 0 else None

    def _fields(self, record: Node, start: int, followed: tuple[str, ...]) -> Iterator[Field]:
        for member in map(self.node, self._list(record.get("elements", ""))):
            is_data = member.get("tag") in ("DW_TAG_member", "DW_TAG_inheritance")
            if not is_data or re.search("BitField|StaticMember|Virtual", member.get("flags", "")):
                continue
            self._budget -= 1
            if self._budget < 0:
                return
            offset = start + int(member.get("offset", 0)) // 8
            if "name" not in member:
                yield from self._fields(self._plain(member["baseType"])[0], offset, followed)
            elif type := self._type(member["baseType"], followed):
                yield Field(re.sub(r"\W", "_", unquote(member["name"])), offset, type)


def _number(node: Node, bits: int) -> Type | None:
    encoding = node.get("encoding", "").removeprefix("DW_ATE_")
    if encoding == "complex_float":
        return Array(Number("f", bits // 2), 2) if bits in (32, 64, 128) else None
    if bits not in (8, 16, 32, 64):
        return Array(Number("u", 64), 2) if bits == 128 and encoding != "float" else None
    return Number("bf" if node.get("name") == '"__bf16"' else _KINDS.get(encoding, "u"), bits)
