"""Writes a listing as a binary module, or as the text that `spirv-as` turns into the same words."""

import re
import struct

from wavecc.backend.spirv.grammar import OPCODES, Word
from wavecc.backend.spirv.layout import Line, Listing, Node
from wavecc.backend.spirv.model import Constant, Instruction, Operand, Type
from wavecc.common.operations import SCALARS

MAGIC = 0x07230203
_NUMBER_NAMES = {"TypeInt": {8: "uchar", 16: "ushort", 32: "uint", 64: "ulong"}}
_NUMBER_NAMES["TypeFloat"] = {16: "half", 32: "float", 64: "double"}


def _ids(listing: Listing) -> dict[Node, int]:
    """In the order of first mention, as `spirv-as` numbers them."""
    ids: dict[Node, int] = {}
    for line in listing.lines:
        for node in (line.type, line.result, *line.operands):
            if isinstance(node, Node):
                ids.setdefault(node, len(ids) + 1)
    return ids


def to_binary(listing: Listing) -> bytes:
    ids = _ids(listing)
    major, minor = listing.requirements.version
    words = [MAGIC, major << 16 | minor << 8, 0, len(ids) + 1, 0]
    for line in listing.lines:
        operands = [ids[node] for node in (line.type, line.result) if node]
        for operand in line.operands:
            if isinstance(operand, Word):
                operands.append(operand.number)
            elif isinstance(operand, str):
                data = operand.encode()
                operands += struct.unpack(f"<{len(data) // 4 + 1}I", data + bytes(4 - len(data) % 4))
            elif isinstance(operand, int):
                is_wide = line.opcode == "Constant" and line.type and line.type.bits == 64
                operands += (operand & 0xFFFFFFFF, operand >> 32) if is_wide else (operand,)
            else:
                operands.append(ids[operand])
        words += (len(operands) + 1 << 16 | OPCODES[line.opcode], *operands)
    return struct.pack(f"<{len(words)}I", *words)


def to_text(listing: Listing) -> str:
    names: dict[Node, str] = {}
    taken = set()
    for node, number in _ids(listing).items():
        name = re.sub(r"[^A-Za-z0-9]", "_", _friendly_name(node))
        while not name or name.isdecimal() or name in taken:
            name = f"{name}_{number}"
        taken.add(name)
        names[node] = f"%{name}" if name != f"_{number}" else f"%{number}"
    text = ["; SPIR-V", "; Version: {}.{}".format(*listing.requirements.version)]
    for line in listing.lines:
        result = f"{names[line.result]} =" if line.result else ""
        operands = (
            _operand_text(operand, line, names) for operand in (line.type, *line.operands) if operand is not None
        )
        if line.opcode == "Function":
            text.append("")
        text.append(" ".join([f"{result:>14}", f"Op{line.opcode}", *operands]))
    return "\n".join(text) + "\n"


def _friendly_name(node: Operand) -> str:
    """In the style of `spirv-dis`. Empty where a number will do."""
    match node:
        case Type("TypeInt" | "TypeFloat"):
            return _NUMBER_NAMES[node.opcode][node.bits]
        case Type("TypeVoid" | "TypeBool"):
            return "bool" if node.opcode == "TypeBool" else "void"
        case Type("TypeVector", (element, length)):
            return f"v{length}{_friendly_name(element)}"
        case Type("TypePointer", (Word(storage), pointee)):
            return f"_ptr_{storage}_{_friendly_name(pointee) or 'array'}"
        case Constant(Type("TypeInt")):
            return f"{_friendly_name(node.type)}_{node.bits}"
        case Constant(Type("TypeBool")):
            return "true" if node.bits else "false"
        case Instruction():
            return node.name
    return ""


def _operand_text(operand: Operand, line: Line, names: dict[Node, str]) -> str:
    if isinstance(operand, Word):
        return operand.name
    if isinstance(operand, str):
        return '"' + operand.replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(operand, int):
        return (
            _hex_float(operand, line.type.bits)
            if line.type and line.opcode == "Constant" and line.type.is_float
            else str(operand)
        )
    return names[operand]


def _hex_float(bits: int, width: int) -> str:
    """Infinity and NaN are written as if their exponent were an ordinary one."""
    fraction_bits = SCALARS[f"f{width}"].fraction_bits
    bias = (1 << width - fraction_bits - 2) - 1
    sign = "-" if bits >> width - 1 else ""
    exponent, fraction = divmod(bits % (1 << width - 1), 1 << fraction_bits)
    if exponent == 0 and fraction == 0:
        return f"{sign}0x0p+0"
    if exponent == 0:  # a subnormal, which is shifted until it has a leading 1
        shift = fraction_bits + 1 - fraction.bit_length()
        exponent, fraction = 1 - shift, (fraction << shift) % (1 << fraction_bits)
    digits = f"{fraction << 52 - fraction_bits:013x}".rstrip("0")
    return f"{sign}0x1{digits and '.' + digits}p{exponent - bias:+}"
