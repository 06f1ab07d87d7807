"""Puts a module in order: drops what is unused, finds what the rest requires, and lists it section by section."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import dropwhile
from typing import NamedTuple

from wavecc.backend.spirv.builder import Globals
from wavecc.backend.spirv.environment import DeviceModes, Environment, Requirements
from wavecc.backend.spirv.grammar import FEATURES, MODES, STORAGE, SUBGROUP_OPCODES, TYPE_CAPABILITIES, Word
from wavecc.backend.spirv.model import BOOL, VOID, Constant, Entry, Instruction, Operand, Type
from wavecc.common.diagnostics import CompileError, Location

Node = Type | Constant | Instruction
MAX_NAME = 1000  # an instruction has room for only so much
_WITHOUT_TYPE = {"Label", "ExtInstImport"}
_WITH_VOID_TYPE = {"Function", "FunctionCall"}


class Line(NamedTuple):
    opcode: str
    operands: tuple[Operand, ...]
    result: Node | None = None
    type: Type | None = None


class Listing(NamedTuple):
    requirements: Requirements
    lines: list[Line]


def lay_out(
    shared: Globals, entries: list[Entry], device: DeviceModes | None, locate: Callable[[str], Location]
) -> Listing:
    """`device` is None unless the module is for one device."""
    environment, api = shared.environment, shared.environment.api
    needs = _Needs(environment, locate)
    code, used = {}, {}
    for entry in entries:
        live = _live(entry)
        code[entry] = list(_code(entry, live))
        local = set(code[entry])
        used[entry] = [instruction for instruction in live if instruction not in local]
        for instruction in (*code[entry], *used[entry]):
            needs.add(instruction)
    modes = {entry: list(_modes(environment, entry, code[entry], device)) for entry in entries}
    of_modes = {mode.name for row in modes.values() for mode, *_ in row if mode.name in FEATURES}
    requirements = environment.requirements(needs.features | of_modes)

    declared: dict[Node, None] = {}
    functions = [instruction for entry in entries for instruction in code[entry]]
    outside = [instruction for entry in entries for instruction in used[entry]]
    for instruction in outside + ([shared.specialized_size.composite] if shared.specialized_size else []):
        _declare(instruction, declared)
    for line in (body := list(map(_line, functions))):
        for operand in (line.type, *line.operands):
            if isinstance(operand, Type | Constant):
                _declare(operand, declared)
    imports = [node for node in declared if node is shared.extended_set]
    nodes = [*(node for node in declared if node is not shared.extended_set), *functions]

    lines = [Line("Capability", (word,)) for word in _capability_words(requirements)]
    lines += (Line("Extension", (name,)) for name in sorted(requirements.extensions))
    lines += [*map(_line, imports), Line("MemoryModel", (api.addressing, api.memory_model))]
    for entry in entries:
        variables = [instruction for instruction in used[entry] if instruction.opcode == "Variable"]
        listed = (v for v in variables if v.operands[0] == STORAGE["Input"] or requirements.version >= (1, 4))
        lines.append(Line("EntryPoint", (api.execution_model, entry.functions[0].head, entry.name, *listed)))
    lines += (Line("ExecutionMode", (entry.functions[0].head, *mode)) for entry in entries for mode in modes[entry])
    lines += (
        Line("Name", (node, node.name[:MAX_NAME])) for node in nodes if isinstance(node, Instruction) and node.name
    )
    for node in nodes:
        for decoration in () if isinstance(node, Constant) else node.decorations:
            lines.append(Line("MemberDecorate" if isinstance(decoration[0], int) else "Decorate", (node, *decoration)))
    lines += (_line(node) for node in declared if node is not shared.extended_set)
    return Listing(requirements, lines + body)


def _capability_words(requirements: Requirements) -> list[Word]:
    words = (Word(name, FEATURES[name].number or 0) for name in requirements.capabilities)
    return sorted(words, key=lambda word: word.number)


def _live(entry: Entry) -> dict[Instruction, None]:
    needed = [i for function in entry.functions for i in (function.head, *function.parameters, *function.body)]
    pending = [instruction for instruction in needed if instruction.is_needed] + entry.buffers[::-1]
    live: dict[Instruction, None] = {}
    while pending:
        if (instruction := pending.pop()) not in live:
            live[instruction] = None
            pending += (operand for operand in instruction.operands if isinstance(operand, Instruction))
            pending += instruction.stores or ()
            pending += instruction.region.control if instruction.region else ()
    return live


def _code(entry: Entry, live: Collection[Instruction]) -> Iterator[Instruction]:
    for function in entry.functions:
        for instruction in (function.head, *function.parameters, *function.body):
            if instruction in live:
                yield instruction
                if instruction.spill and instruction.spill in live:
                    yield instruction.spill


def _modes(
    environment: Environment, entry: Entry, code: list[Instruction], device: DeviceModes | None
) -> Iterator[tuple[Word, *tuple[int, ...]]]:
    """Unless it is told otherwise, a driver may keep lanes apart, fuse operations, and ignore NaN, infinity and -0.

    A module that is made for one device is never shown, so its `target_env` need not allow these modes.
    """
    if entry.local_size:
        yield MODES["LocalSize"], *entry.local_size
    widths = sorted({instruction.type.bits for instruction in code if instruction.type.is_float})
    if not environment.is_vulkan:
        if widths:
            yield (MODES["ContractionOff"],)
        return
    may_declare = not environment.lack("MaximallyReconvergesKHR")
    if device.reconverges if device else may_declare and _relies_on_reconvergence(code):
        yield (MODES["MaximallyReconvergesKHR"],)
    if device or environment.allows("SignedZeroInfNanPreserve"):
        yield from ((MODES["SignedZeroInfNanPreserve"], bits) for bits in widths)
    for tied in device.denormals if device else ():
        if not set(tied).isdisjoint(widths):
            yield from ((MODES["DenormPreserve"], bits) for bits in tied)


def _relies_on_reconvergence(code: list[Instruction]) -> bool:
    """Whether a subgroup operation follows a branch or stands in a loop. Before the first, all lanes are together."""
    after = dropwhile(lambda instruction: instruction.opcode not in ("LoopMerge", "SelectionMerge"), code)
    return any(instruction.opcode in SUBGROUP_OPCODES for instruction in after)


class _Needs:
    """Collects the features that instructions use, and refuses one that the environment lacks."""

    def __init__(self, environment: Environment, locate: Callable[[str], Location]) -> None:
        self.features: set[str] = set()
        self._environment = environment
        self._locate = locate
        self._of_types: dict[Type, tuple[str, ...]] = {}

    def add(self, instruction: Instruction) -> None:
        types = [instruction.type, *(operand.type for operand in instruction.operands if isinstance(operand, Constant))]
        names = [*instruction.needs, *(name for type in types for name in self._of_type(type))]
        self.features.update(names)
        if instruction.origin is not None:
            for lack in filter(None, map(self._environment.lack, names)):
                message = f"this needs {lack}, which the spirv.target_env lacks"
                raise CompileError(message, self._locate(instruction.origin))

    def _of_type(self, type: Type) -> tuple[str, ...]:
        if (names := self._of_types.get(type)) is None:
            own = TYPE_CAPABILITIES.get((type.opcode, type.bits))
            inner = (name for part in type.operands if isinstance(part, Type) for name in self._of_type(part))
            names = self._of_types[type] = (own,) if own else tuple(inner)
        return names


def _declare(node: Node, declared: dict[Node, None]) -> None:
    """Adds a type, constant or global variable after all that it refers to."""
    if node not in declared:
        line = _line(node)
        parts: Iterable[Operand | None] = (line.type, *line.operands)
        for part in parts:
            if isinstance(part, Node):
                _declare(part, declared)
        declared[node] = None


def _line(node: Node) -> Line:
    if isinstance(node, Type):
        return Line(node.opcode, node.operands, node)
    if isinstance(node, Instruction):
        if node.type.opcode != VOID.opcode or node.opcode in _WITH_VOID_TYPE:
            return Line(node.opcode, node.operands, node, node.type)
        return Line(node.opcode, node.operands, node if node.opcode in _WITHOUT_TYPE else None)
    if node.type == BOOL:
        return Line("ConstantTrue" if node.bits else "ConstantFalse", (), node, BOOL)
    if node.type.opcode in ("TypeInt", "TypeFloat"):
        return Line("Constant", (node.bits,), node, node.type)
    return Line("ConstantComposite" if node.elements else "ConstantNull", node.elements, node, node.type)
