"""Parses a MIR file: a YAML stream of the IR module and then one document for each function."""

import re
from collections.abc import Iterator

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import parser as ir_parser
from wavecc.backend.ir.names import NAME, plain_name
from wavecc.backend.ir.printer import print_module as print_ir
from wavecc.backend.mir import model
from wavecc.backend.mir.declarations import declare
from wavecc.backend.mir.model import Instruction, Operand, Register
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import Target, find_target

Line = tuple[int, str]

_REGISTER = re.compile(
    r"((?:(?:implicit|implicit-def|def|dead|killed|undef|internal|early-clobber|debug-use|renamable)\s+)*)"
    r"(%(?!(?:bb|stack|subreg|ir|const)\.)\w+|\$\w+)(?:\.(\w+))?(?::(\w+))?(\([^()]*\))?"
)
_BLOCK_HEADER = re.compile(r"bb\.(\d{1,9})\b(.*):")
_BLOCK = re.compile(r"%bb\.(\d{1,9})(?:\.[-\w$.]+)?(\(\w+\))?")
_STACK_SLOT = re.compile(r"%(fixed-)?stack\.(\d{1,9})(?:\.[-\w$.]*)?")
_SYMBOL = re.compile(rf"(?:target-flags\(([-\w]+)\)\s*)?(@{NAME})(?: ([-+]) (\d{{1,20}}))?")
_INTEGER = re.compile(r"-?\d{1,20}")
_OPCODE = re.compile(r"((?:[a-z][-a-z]*\s+)*)([A-Z]\w*)(?:\s+(.*))?")
_RESULTS = re.compile(r'([^="(]*(?:\([^()]*\)[^="(]*)*)=\s*(.*)')
_COMMENT = re.compile(r'("[^"]*")|\s*/\*.*?\*/|;.*')
_COMMENT_LINE = re.compile(r"\s*(#.*)?")
_PUNCTUATION = re.compile(r'"[^"]*"|[(),]|::')
_FLOW_ITEM = re.compile(r"([-\w]+):\s*\{([^{}]*)\}|-\s*\{([^{}]*)\}")
_FLOW_FIELD = re.compile(r"([-\w]+):\s*('[^']*'|[^,\s]+)")
_ESCAPE = re.compile(r"\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-fA-F]{5}|U0010[\da-fA-F]{4}|.)")
_ESCAPES = dict(zip("0abtnvfreN_LP", "\0\a\b\t\n\v\f\r\x1b\x85\xa0\u2028\u2029", strict=True))


def parse_module(text: str, file: str | None = None, target: Target | None = None) -> model.Module:
    """`file` names the text in messages, if it is a user's. `target` is for the functions whose IR names none."""
    return _Parser(file).module(text, target)


class _Parser:
    def __init__(self, file: str | None) -> None:
        self._file = file
        self._line = 1
        self._classes: dict[str, str] = {}

    def _error(self, message: str) -> CompileError:
        return CompileError(message, Location(self._file or "<mir>", self._line))

    def module(self, text: str, target: Target | None) -> model.Module:
        documents = list(_documents(text))
        if not documents:
            raise self._error("expected '---' and a machine function, as `wavecc compile --emit mir` writes them")
        (first, _), *lines = documents.pop(0) if re.fullmatch(r"---\s*\|\s*", documents[0][0][1]) else [(0, "")]
        embedded = "\n".join(line.removeprefix("  ") for _, line in lines)
        module = ir_parser.parse_module(embedded, self._file, first + 1)
        functions: dict[str, model.MachineFunction] = {}
        targets, is_changed = set(), False
        for document in (
            document for document in documents if any(_COMMENT_LINE.fullmatch(t) is None for _, t in document[1:])
        ):
            function = self._function(document)
            self._line = document[0][0]
            if function.name in functions:
                raise self._error(f"the function '{function.name}' is defined twice")
            source = module.functions.get(function.name)
            if lines and source is None:
                raise self._error(f"the function '{function.name}' is not in the IR module above")
            if source is None or "target-cpu" not in module.attributes(source):
                if target is None:
                    raise self._error(
                        f"no IR function gives '{function.name}' a \"target-cpu\": name one with --target"
                    )
                declare(module, function, target)
                is_changed = True
            functions[function.name] = function
            targets.add(self._target(module, module.functions[function.name]))
            if len(targets) > 1:
                raise self._error(f"the functions are for different targets: {' and '.join(sorted(map(str, targets)))}")
        embedded = print_ir(module).strip() if is_changed else embedded
        return model.Module(module, functions, targets.pop() if targets else find_target(), self._file, embedded)

    def _target(self, module: ir.Module, function: ir.Function) -> Target:
        attributes = module.attributes(function)
        wave = re.search(r"\+wavefrontsize(32|64)", attributes.get("target-features", ""))
        location = Location(self._file or "<mir>", self._line)
        return find_target(attributes["target-cpu"], int(wave[1]) if wave else None, location)

    def _function(self, document: list[Line]) -> model.MachineFunction:
        sections: dict[str, list[Line]] = {}
        section: list[Line] = []
        for line in document[1:]:
            if key := re.match(r"(\w+):", line[1]):
                section = sections[key[1]] = []
            elif line[1][:1].strip() not in ("", "#", "-"):
                self._line = line[0]
                raise self._error("expected an indented line, or 'key: value'")
            section.append(line)
        self._line = document[0][0]
        for required in ("name", "body"):
            if required not in sections:
                raise self._error(f"the function has no '{required}:'")
        body = sections.pop("body")
        entries = {key: "\n".join(text for _, text in lines) for key, lines in sections.items()}
        name = _scalar(entries["name"].partition("\n")[0].partition(":")[2].strip(" \t"))
        try:
            self._classes = {f"%{row['id']}": row["class"] for _, row in _rows(entries.pop("registers", ""))}
            function = model.MachineFunction(name, self._blocks(body), self._classes, entries)
            self._line = document[0][0]
            _read_facts(function)
        except (KeyError, ValueError) as error:
            raise self._error(f"a field in the header of '{name}' is missing or malformed: {error}") from None
        self._verify(function)
        return function

    def _blocks(self, body: list[Line]) -> list[model.Block]:
        blocks: list[model.Block] = []
        bundle: Instruction | None = None
        for self._line, raw in body[1:]:
            text = _COMMENT.sub(lambda found: found[1] or "", raw).strip()
            if not text or raw.startswith("#"):
                continue
            if header := _BLOCK_HEADER.fullmatch(text):
                if bundle:
                    raise self._error("expected '}' to close the bundle")
                blocks.append(
                    model.Block(int(header[1]), header[2], omits_successors=bool(self._file), line=self._line)
                )
            elif not blocks:
                raise self._error("expected a block's label, such as 'bb.0:'")
            elif text.startswith("successors:"):
                blocks[-1].omits_successors = False
                blocks[-1].successors.update((int(number), weight) for number, weight in _BLOCK.findall(text))
            elif text.startswith("liveins:"):
                blocks[-1].liveins = ", ".join(filter(None, [blocks[-1].liveins, text.partition(":")[2].strip()]))
            elif text == "}" and bundle:
                bundle = None
            else:
                instruction = self._instruction(text.removesuffix("{").rstrip())
                (bundle.bundled if bundle else blocks[-1].instructions).append(instruction)
                bundle = instruction if text.endswith("{") else bundle
        if not blocks:
            self._line = body[0][0]
            raise self._error("the function's body is empty")
        return blocks

    def _instruction(self, text: str) -> Instruction:
        results = []
        if assignment := _RESULTS.fullmatch(text):
            text = assignment[2]
            for result in assignment[1].split(","):
                if not (register := self._register(result.strip())):
                    raise self._error(f"expected a register before '=', not '{result.strip()[:60]}'")
                results.append(register)
        if not (found := _OPCODE.fullmatch(text)):
            raise self._error(f"expected an opcode, not '{text[:60]}'")
        instruction = Instruction(found[2], results, flags=tuple(found[1].split()), line=self._line)
        pieces, instruction.memory = _split_operands(found[3] or "")
        for piece in pieces:
            if piece.startswith("debug-location "):
                instruction.debug = piece.partition(" ")[2]
            elif not piece.startswith("mmra "):  # which llc prints, and cannot read. It only weakens a fence.
                instruction.operands.append(self._operand(piece))
        return instruction

    def _register(self, text: str) -> Register | None:
        if not (found := _REGISTER.fullmatch(text)):
            return None
        flags, name, subregister, register_class, suffix = found.groups("")
        if register_class and self._classes.setdefault(name, register_class) != register_class:
            raise self._error(f"{name} is a {self._classes[name]} elsewhere, not a {register_class}")
        return Register(name, subregister, tuple(flags.split()), suffix)

    def _operand(self, text: str) -> Operand:
        if _INTEGER.fullmatch(text):
            return int(text)
        if register := self._register(text):
            return register
        if text.startswith("%subreg."):
            return model.SubregisterIndex(text.partition(".")[2])
        if found := _BLOCK.fullmatch(text):
            return model.BlockRef(int(found[1]))
        if found := _STACK_SLOT.fullmatch(text):
            return model.StackSlot(int(found[2]), fixed=bool(found[1]))
        if found := _SYMBOL.fullmatch(text):
            return model.Symbol(plain_name(found[2]), int((found[3] or "") + (found[4] or "0")), found[1] or "")
        if found := re.fullmatch(r'&"([^"]*)"', text):
            return model.String(found[1])
        if not text or text.count('"') % 2 or re.match(r"[-\d$]|%(?!ir|const|jump)", text):
            raise self._error(
                f"'{text[:60]}' is not an operand; is a comma missing?" if text else "an operand is missing"
            )
        return model.Opaque(text)

    def _verify(self, function: model.MachineFunction) -> None:
        """Every block and virtual register that is named must exist."""
        numbers = {block.number for block in function.blocks}
        if len(numbers) < len(function.blocks):
            raise self._error(f"two blocks of '{function.name}' have the same number")
        for instruction in function.instructions():
            self._line = instruction.line
            for operand in [*instruction.results, *instruction.operands]:
                if isinstance(operand, model.BlockRef) and operand.number not in numbers:
                    raise self._error(f"there is no block bb.{operand.number}")
                if isinstance(operand, Register) and operand.is_virtual and operand.name not in function.classes:
                    raise self._error(f"{operand.name} has no register class; define it as in '{operand.name}:vgpr_32'")


def _documents(text: str) -> Iterator[list[Line]]:
    document: list[Line] = []
    for number, line in enumerate([*text.split("\n"), "..."], 1):
        if line.startswith(("---", "...")):
            if document:
                yield document
            document = [(number, line)] if line[0] == "-" else []
        elif document:
            document.append((number, line))


def _split_operands(text: str) -> tuple[list[str], str]:
    """The operands, and the memory operands after `::`."""
    pieces, start, depth = [], 0, 0
    for mark in _PUNCTUATION.finditer(text):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth == 0 and mark[0] in (",", "::"):
            pieces.append(text[start : mark.start()].strip())
            start = mark.end()
            if mark[0] == "::":
                return ([] if pieces == [""] else pieces), text[start:].strip()
    return ([*pieces, text[start:].strip()] if text else []), ""


def _scalar(text: str) -> str:
    """A YAML string in any of its three spellings."""
    if text[:1] == "'":
        return text[1:-1].replace("''", "'")
    return _ESCAPE.sub(_escaped, text[1:-1]) if text[:1] == '"' else text


def _escaped(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code[1:], 16)) if code[1:] else _ESCAPES.get(code, code)


def _rows(text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each `key: { ... }` or `- { ... }` in the text. LLVM's few shapes need no YAML library, which would be slow."""
    for key, keyed, listed in _FLOW_ITEM.findall(text):
        yield key, {name: value.strip("'") for name, value in _FLOW_FIELD.findall(keyed or listed)}


def _read_facts(function: model.MachineFunction) -> None:
    entries = function.entries
    information = entries.get("frameInfo", "") + "\n" + entries.get("machineFunctionInfo", "")
    function.info = {key: value.strip("'") for key, value in re.findall(r"(?m)^ +([-\w]+): +([^{\s]+)$", information)}
    for key, row in _rows(entries.get("machineFunctionInfo", "")):
        if key and "reg" in row:
            function.inputs[key] = model.Input(row["reg"], int(row["mask"]) if "mask" in row else None)
    for key, fixed in (("stack", False), ("fixedStack", True)):
        for _, row in _rows(entries.get(key, "")):
            size, offset, alignment = (int(row.get(name, 0)) for name in ("size", "offset", "alignment"))
            function.stack[model.StackSlot(int(row["id"]), fixed)] = model.StackObject(size, offset, alignment or 1)
