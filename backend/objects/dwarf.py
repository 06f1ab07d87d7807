"""The types of a code object's kernels and variables, from its DWARF."""

import io
from collections.abc import Collection, Iterator
from typing import Any

from elftools.elf.elffile import ELFFile

from wavecc.common.debug_types import DebugTypes, Node
from wavecc.common.signatures import Parameter, Signature

_ENCODINGS = {2: "boolean", 3: "complex_float", 4: "float", 5: "signed", 6: "signed_char"}
_COMPOSITES = {f"DW_TAG_{name}_type" for name in ("structure", "class", "union", "array", "enumeration")}
_POINTERS = {f"DW_TAG_{name}_type" for name in ("pointer", "reference", "rvalue_reference")}
_FLAGS = {"bit_size": "BitField", "external": "StaticMember", "virtuality": "Virtual", "GNU_vector": "DIFlagVector"}


def signatures(data: bytes, symbols: Collection[str]) -> dict[str, Signature]:
    """Of those symbols that it describes. Damaged debug information describes none."""
    try:
        info = ELFFile(io.BytesIO(data)).get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
        types = _Dwarf(info)
        entries = (entry for unit in info.iter_CUs() for entry in _definitions(unit.get_top_DIE()))
        return {name: known for e in entries if (name := _symbol(e)) in symbols and (known := types.signature(e))}
    except Exception:  # the library raises errors of many kinds
        return {}


def _definitions(scope: Any) -> Iterator[Any]:
    for entry in scope.iter_children():
        if entry.tag == "DW_TAG_namespace":
            yield from _definitions(entry)
        elif entry.tag in ("DW_TAG_subprogram", "DW_TAG_variable") and "DW_AT_declaration" not in entry.attributes:
            yield entry


def _origin(entry: Any) -> Any:
    """The entry that has the name and the type, where this one has only an address."""
    for link in ("DW_AT_abstract_origin", "DW_AT_specification"):
        if link in entry.attributes:
            return entry.get_DIE_from_attribute(link)
    return entry


def _value(entry: Any, name: str, default: Any = None) -> Any:
    attribute = entry.attributes.get(f"DW_AT_{name}")
    return default if attribute is None else attribute.value


def _symbol(entry: Any) -> str:
    entry = _origin(entry)
    return str((_value(entry, "linkage_name") or _value(entry, "name", b"")).decode(errors="replace"))


def _type_of(entry: Any) -> str:
    return str(entry.get_DIE_from_attribute("DW_AT_type").offset) if "DW_AT_type" in entry.attributes else ""


class _Dwarf(DebugTypes):
    """An entry's key is its offset. A list's is that of its owner, and the tags that are wanted."""

    def __init__(self, info: Any) -> None:
        super().__init__()
        self._info = info

    def signature(self, entry: Any) -> Signature | None:
        is_function = entry.tag == "DW_TAG_subprogram"
        named = [e for e in entry.iter_children() if e.tag == "DW_TAG_formal_parameter"] if is_function else [entry]
        parameters = []
        for declared in map(_origin, named):
            if not (type := self.described(_type_of(declared))):
                return None
            parameters.append(Parameter(_value(declared, "name", b"").decode(errors="replace"), type))
        return Signature(None, tuple(parameters))

    def read_list(self, key: str) -> list[str]:
        offset, _, wanted = key.partition(" ")
        children = self._info.get_DIE_from_refaddr(int(offset)).iter_children() if key else ()
        return [str(child.offset) for child in children if ("template" in child.tag) == (wanted == "templates")]

    def read_node(self, key: str) -> Node:
        if not key:
            return {"": ""}
        entry = self._info.get_DIE_from_refaddr(int(key))
        kind = "DICompositeType" if entry.tag in _COMPOSITES else "DIDerivedType"
        node = {"": "DIBasicType" if entry.tag == "DW_TAG_base_type" else kind, "tag": entry.tag}
        if (type := _type_of(entry)) or entry.tag in _POINTERS:
            node["baseType"] = node["type"] = type
        if name := _value(entry, "name"):
            node["name"] = name.decode(errors="replace")
        if size := _value(entry, "byte_size", 8 if entry.tag in _POINTERS else 0):
            node["size"] = str(8 * size)
        return node | {
            "offset": str(8 * _value(entry, "data_member_location", 0)),
            "count": str(_value(entry, "count", "")),
            "encoding": _ENCODINGS.get(_value(entry, "encoding"), ""),
            "flags": " ".join(flag for name, flag in _FLAGS.items() if _value(entry, name)),
            "elements": f"{key} members",
            "templateParams": f"{key} templates",
        }
