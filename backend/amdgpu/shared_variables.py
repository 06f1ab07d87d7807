"""Keeps, for the simulator, which LDS variable each access belongs to.

LLVM's code generator merges a kernel's variables into one, and then derives the address of one from that of another. So
beforehand each access gets an alias scope that stands for its variable, in its `!noalias` list. No access is in such a
scope, so it allows nothing; LLVM carries the list into MIR, and drops the scope if it merges accesses of two variables.
A probe, which is taken out again, shows where each variable has come to lie.
"""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.builder import IrBuilder
from wavecc.backend.ir.names import quote, symbol

_PROBE = "wavecc.probe"
_POINTER_OPERAND = {"load": 0, "store": 1, "atomicrmw": 0, "cmpxchg": 0}
_SCOPE_NAME = re.compile(r"wavecc\.lds (\d{1,9}) (\d{1,9}) (.*)", re.DOTALL)
_ALL_OF_LDS = 1 << 24


class Variable(NamedTuple):
    name: str
    start: int
    size: int

    @property
    def is_extern(self) -> bool:
        return self.size == _ALL_OF_LDS


def read_variable(module: ir.Module, scopes: str) -> Variable | None:
    """From an access's `!noalias` list."""
    names = (name for scope in _members(module, scopes) for name in module.strings(scope))
    found = [match for name in names if (match := _SCOPE_NAME.fullmatch(name))]
    return Variable(found[0][3], int(found[0][1]), int(found[0][2])) if len(found) == 1 else None


def tag_accesses(module: ir.Module) -> None:
    nodes = (f"!{n}" for n in count(1 + max((int(k[1:]) for k in module.metadata if k[1:].isdecimal()), default=-1)))

    def add(text: str) -> str:
        node = next(nodes)
        module.metadata[node] = text.replace("SELF", node, 1)
        return node

    for function in [f for f in module.functions.values() if f.is_kernel and f.may_have("addrspace(3)")]:
        builder, probes = IrBuilder(module, function, _PROBE), dict[str, str]()
        for access, variable in _accesses(module, function):
            if variable.name not in probes:
                label = f"{types.size_of(variable.type)} {_source_name(variable.name)}"
                scope = add(f"distinct !{{SELF, {add('distinct !{SELF}')}, !{quote(label.encode())}}}")
                pointer, probes[variable.name] = ir.Global(types.Pointer(types.LDS), variable.name), scope
                attachments = {_PROBE: add(f"!{{{scope}}}")}
                builder.add("load", types.Int(8), pointer, words=("volatile",), alignment=1, attachments=attachments)
            scopes = [*_members(module, access.attachments.get("noalias", "")), probes[variable.name]]
            access.attachments["noalias"] = add(f"!{{{', '.join(scopes)}}}")
        builder.insert(function.blocks[0], 0)


def locate_variables(module: ir.Module) -> None:
    """Takes the probes out, and writes what each has found into the name of its scope."""
    for function in [f for f in module.functions.values() if f.may_have(_PROBE)]:
        starts: dict[str, tuple[int | None, int, str]] = {}
        for block in function.blocks:
            for probe in [i for i in block.instructions if _PROBE in i.attachments]:
                block.instructions.remove(probe)
                (scope,) = _members(module, probe.attachments[_PROBE])
                length, _, name = module.strings(scope)[0].partition(" ")
                starts[scope] = _address(module, probe.operands[0]), int(length), name
        end = max((start + size for start, size, _ in starts.values() if start is not None), default=0)
        for scope, (start, size, name) in starts.items():
            if start is not None or not size:  # an extern array lies somewhere after all the others
                label = f"wavecc.lds {start if size else end} {size or _ALL_OF_LDS} {name}"
                module.metadata[scope] = module.metadata[scope].partition('"')[0] + quote(label.encode()) + "}"


def _members(module: ir.Module, node: str) -> list[str]:
    return re.findall(r"!\d+", module.metadata.get(node, ""))


def _source_name(symbol: str) -> str:
    """A static local is `kernel.tile` in C, and ends in `E4tile` in C++."""
    for found in re.finditer(r"(?=[EL](\d+)([A-Za-z_]\w*?)(_\d+)?$)", symbol if symbol.startswith("_Z") else ""):
        if int(found[1]) == len(found[2]):
            return found[2]
    return re.sub(r"\.\d+$", "", symbol).rpartition(".")[2] or symbol


def _address(module: ir.Module, pointer: ir.Value) -> int | None:
    """Of a field in one of the structs that LLVM has made of the variables."""
    match pointer:
        case ir.Global(_, name):
            line = next((line for line in module.lines if line.startswith(f"{symbol(name)} = ")), "")
            node = re.search(r"!absolute_symbol (!\d+)", line)
            start = node and re.match(r"!\{i32 (\d+),", module.metadata[node[1]])
            return int(start[1]) if start else None
        case ir.Expression(
            _, ir.Instruction("getelementptr", _, [base, ir.Constant(_, 0), ir.Constant(_, n)]) as field
        ):
            if isinstance(field.element, types.Struct) and (first := _address(module, base)) is not None:
                return first + types.field_offsets(field.element)[n]
    return None


def _accesses(module: ir.Module, function: ir.Function) -> Iterator[tuple[ir.Instruction, ir.Variable]]:
    """Finds the accesses whose pointer can have come from only one LDS variable."""
    definitions = {instruction.result: instruction for instruction in function.instructions()}
    for access in function.instructions():
        if access.opcode in _POINTER_OPERAND:
            roots = set(_roots(access.operands[_POINTER_OPERAND[access.opcode]], definitions))
            if len(roots) == 1 and (variable := module.variables.get(roots.pop())) and variable.space == types.LDS:
                yield access, variable


def _roots(pointer: ir.Value, definitions: dict[str, ir.Instruction]) -> Iterator[str]:
    """The globals that a pointer can come from, and "" for anything else."""
    pending, seen = [pointer], set[str]()
    while pending:
        match value := pending.pop():
            case ir.Local(_, name) if name in seen:
                continue
            case ir.Local(_, name) if name in definitions:
                seen.add(name)
                source = definitions[name]
            case ir.Expression():
                source = value.instruction
            case _:
                yield value.name if isinstance(value, ir.Global) else ""
                continue
        chosen = {"getelementptr": slice(1), "addrspacecast": slice(1), "phi": slice(None), "select": slice(1, None)}
        if source.opcode in chosen:
            pending += source.operands[chosen[source.opcode]]
        else:
            yield ""
