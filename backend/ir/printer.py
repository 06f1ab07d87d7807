"""Prints IR from its objects' fields. LLVM reads back the same module that it printed."""

import struct
from collections.abc import Iterable, Iterator, Mapping

from wavecc.backend.ir import model, types
from wavecc.backend.ir.model import BINARY, CALLS, CASTS, IN_MEMORY, ORDERINGS, Instruction, Value
from wavecc.backend.ir.names import quote, symbol


def print_module(module: model.Module) -> str:
    lines = list(module.lines)
    for function in module.functions.values():
        lines += ["", *_function(function)]
    lines += (f"attributes {name} = {{ {' '.join(group)} }}" for name, group in module.attribute_groups.items())
    lines += (f"{name} = {text}" for name, text in module.metadata.items())
    return "\n".join(lines) + "\n"


def _function(function: model.Function) -> Iterator[str]:
    parameters = [_parameter(parameter, function.body is not None) for parameter in function.parameters]
    if function.is_variadic:
        parameters.append("...")
    head = [*function.words, f"{function.result} {symbol(function.name)}({', '.join(parameters)})", *function.tail]
    if function.body is None:
        yield " ".join(["declare", *_attachments(function.attachments), *head])
        return
    yield " ".join(["define", *head, *_attachments(function.attachments), "{"])
    if function.is_parsed:
        for block in function.blocks:
            yield block.name[1:] + ":"
            yield from ("  " + print_instruction(instruction) for instruction in block.instructions)
    else:
        yield from function.body
    yield "}"


def _attachments(attachments: Mapping[str, str]) -> list[str]:
    return [f"!{kind} {node}" for kind, node in attachments.items()]


def _parameter(parameter: model.Parameter, is_named: bool) -> str:
    words = [f"{word}({parameter.in_memory})" if word in IN_MEMORY else word for word in parameter.words]
    if parameter.alignment:
        words.append(f"align {parameter.alignment}")
    return " ".join([str(parameter.value.type), *words, *([parameter.value.name] if is_named else [])])


def print_instruction(instruction: Instruction) -> str:
    if instruction.described:
        return f"{instruction.opcode}({', '.join(map(_described, instruction.described))})"
    words = [word for word in instruction.words if word not in ORDERINGS]
    parts = [instruction.result and f"{instruction.result} =", instruction.tail, instruction.opcode, *words]
    parts.append(_operands(instruction))
    if instruction.scope:
        parts.append(f'syncscope("{instruction.scope}")')
    parts += (word for word in instruction.words if word in ORDERINGS)
    clauses = [" ".join(filter(None, parts)), *map(str, instruction.indices)]
    if instruction.alignment:
        clauses.append(f"align {instruction.alignment}")
    if instruction.opcode == "alloca" and isinstance(instruction.type, types.Pointer):
        clauses.append(f"addrspace({instruction.type.space})")
    if instruction.debug:
        clauses.append(f"!dbg {instruction.debug}")
    return ", ".join(clauses + _attachments(instruction.attachments))


def _operands(instruction: Instruction) -> str:
    opcode, type, operands = instruction.opcode, instruction.type, instruction.operands
    if opcode in BINARY or opcode in ("icmp", "fcmp"):
        return f"{print_value(operands[0])}, {_bare(operands[1])}"
    if opcode in CASTS:
        return f"{print_value(operands[0])} to {type}"
    if opcode in CALLS:
        return _call(instruction)
    if opcode == "phi":
        inputs = zip(operands, instruction.labels, strict=True)
        return f"{type} " + ", ".join(f"[ {_bare(value)}, {label} ]" for value, label in inputs)
    values, labels = list(map(print_value, operands)), [f"label {label}" for label in instruction.labels]
    match opcode:
        case "alloca" | "getelementptr" | "load":
            return ", ".join([str(instruction.element or type), *values])
        case "switch":
            cases = "".join(f"\n    {value}, {label}" for value, label in zip(values[1:], labels[1:], strict=True))
            return f"{values[0]}, {labels[0]} [{cases}\n  ]"
        case "va_arg":
            return f"{values[0]}, {type}"
        case "landingpad":
            kinds = ("filter" if isinstance(operand.type, types.Array) else "catch" for operand in operands)
            clauses = (f"{kind} {value}" for kind, value in zip(kinds, values, strict=True))
            return " ".join([str(type), *instruction.attributes, *clauses])
        case "ret" if not values:
            return "void"
    return ", ".join(values + labels)


def _call(call: Instruction) -> str:
    assert call.callee
    arguments = (
        " ".join([str(value.type), *call.argument_attributes.get(position, ()), _bare(value)])
        for position, value in enumerate(call.operands)
    )
    parts = [str(call.type)]
    if call.fixed_parameters is not None:
        parts.append(f"({', '.join([*map(str, call.fixed_parameters), '...'])})")
    parts += [f"{_bare(call.callee)}({', '.join(arguments)})", *call.attributes]
    if call.bundles:
        parts.append(f"[ {', '.join(f'{tag}({_list(values)})' for tag, values in call.bundles)} ]")
    if call.labels:
        first, *others = (f"label {label}" for label in call.labels)
        parts.append(
            f"to {first} unwind {others[0]}" if call.opcode == "invoke" else f"to {first} [{', '.join(others)}]"
        )
    return " ".join(parts)


def _described(value: Value) -> str:
    return _bare(value) if value.type == types.METADATA else print_value(value)


def _list(values: Iterable[Value]) -> str:
    return ", ".join(map(print_value, values))


def print_value(value: Value) -> str:
    """With its type."""
    return f"{value.type} {_bare(value)}"


def _bare(value: Value) -> str:
    match value:
        case model.Local():
            return value.name
        case model.Constant():
            return _constant(value.type, value.bits)
        case model.Global():
            return symbol(value.name)
        case model.Undefined():
            return "poison" if value.is_poison else "undef"
        case model.Aggregate(_, bytes(data)):
            return "c" + quote(data)
        case model.Aggregate(types.Struct() as type, tuple(elements)):
            return f"<{{ {_list(elements)} }}>" if type.packed else f"{{ {_list(elements)} }}"
        case model.Aggregate(types.METADATA, tuple(elements)):
            return f"!DIArgList({_list(elements)})"
        case model.Aggregate(type, tuple(elements)):
            return f"<{_list(elements)}>" if isinstance(type, types.Vector) else f"[{_list(elements)}]"
        case model.Expression(_, inner):
            operands = _list(inner.operands) if inner.opcode in BINARY else _operands(inner)
            return " ".join([inner.opcode, *inner.words, f"({operands})"])
        case model.Assembly():
            return " ".join(["asm", *value.words, f'"{value.template}", "{value.constraints}"'])
    assert isinstance(value, model.Opaque)
    return value.text


def _constant(type: types.Type, bits: int) -> str:
    match type:
        case types.Int(1):
            return "true" if bits else "false"
        case types.Int():
            return str(bits - (bits >> type.bits - 1 << type.bits))
        case types.Float("float") if bits >> 23 & 0xFF == 0xFF:  # by hand, to keep a NaN's payload
            return f"0x{bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29:016X}"
        case types.Float("float"):  # as the double of the same value
            return "0x" + struct.pack(">d", *struct.unpack(">f", bits.to_bytes(4))).hex().upper()
        case types.Float("double"):
            return f"0x{bits:016X}"
        case types.Float():
            return f"0x{'H' if type.name == 'half' else 'R'}{bits:04X}"
        case types.Pointer():
            return "null"
    return "none" if type == types.Unsized("token") else "zeroinitializer"
