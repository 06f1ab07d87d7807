"""Prints MIR in the form that `llc` reads."""

import re
from collections.abc import Iterator, Mapping

from wavecc.backend.ir.names import symbol
from wavecc.backend.mir import model
from wavecc.backend.mir.model import Instruction, Operand, Register


def print_module(module: model.Module) -> str:
    lines = ["--- |", *("  " + line for line in module.ir_text.split("\n")), "..."]
    for function in module.functions.values():
        lines += ["---", *_function(function), "..."]
    return "\n".join(lines) + "\n"


def _function(function: model.MachineFunction) -> Iterator[str]:
    yield from function.entries.values()
    # A register's class stands where it is defined, so that a user adds a register with one line.
    defined = {register.name for instruction in function.instructions() for register in instruction.written}
    named = {register.name for instruction in function.instructions() for register in instruction.read}
    named.update(re.findall(r"%\d+", "".join(function.entries.values())))
    if undefined := [name for name in function.classes if name in named and name not in defined]:
        yield "registers:"
        yield from (f"  - {{ id: {name[1:]}, class: {function.classes[name]} }}" for name in undefined)
    yield "body:             |"
    for block in function.blocks:
        if block is not function.blocks[0]:
            yield ""
        yield f"  bb.{block.number}{block.header}:"
        successors = ", ".join(f"%bb.{number}{weight}" for number, weight in block.successors.items())
        if successors or not (block.omits_successors or block is function.blocks[-1]):  # or they are inferred
            yield f"    successors: {successors}".rstrip()
        if block.liveins:
            yield f"    liveins: {block.liveins}"
        for instruction in block.instructions:
            yield "    " + print_instruction(instruction, function.classes) + (" {" if instruction.bundled else "")
            if instruction.bundled:
                yield from ("      " + print_instruction(member, function.classes) for member in instruction.bundled)
                yield "    }"


def print_instruction(instruction: Instruction, classes: Mapping[str, str] | None = None) -> str:
    classes = classes or {}
    results = ", ".join(_register(result, classes.get(result.name)) for result in instruction.results)
    operands = [
        _register(operand, classes.get(operand.name))
        if isinstance(operand, Register) and operand.is_written
        else print_operand(operand)
        for operand in instruction.operands
    ]
    if instruction.debug:
        operands.append(f"debug-location {instruction.debug}")
    memory = instruction.memory and f":: {instruction.memory}"
    parts = [results and f"{results} =", *instruction.flags, instruction.opcode, ", ".join(operands), memory]
    return " ".join(filter(None, parts))


def print_operand(operand: Operand) -> str:
    match operand:
        case Register():
            return _register(operand, None)
        case model.BlockRef(number):
            return f"%bb.{number}"
        case model.SubregisterIndex(name):
            return f"%subreg.{name}"
        case model.StackSlot(number, fixed):
            return f"%{'fixed-' if fixed else ''}stack.{number}"
        case model.Symbol(name, offset, relocation):
            flags = relocation and f"target-flags({relocation}) "
            return f"{flags}{symbol(name)}" + (f" {'+' if offset > 0 else '-'} {abs(offset)}" if offset else "")
        case model.String(text):
            return f'&"{text}"'
        case model.Opaque(text):
            return text
    return str(operand)


def _register(register: Register, register_class: str | None) -> str:
    # llc expects an instruction's implicit operands as its description has them, and narrows them for wave32 itself.
    name = "$vcc" if register.name == "$vcc_lo" and register.is_implicit else register.name
    subregister = register.subregister and f".{register.subregister}"
    return " ".join([*register.flags, name + subregister + (f":{register_class}" if register_class else "")]) + (
        register.suffix
    )
