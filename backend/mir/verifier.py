"""Puts a user's MIR through LLVM's machine verifier, and finds the line that it objects to."""

import re
from dataclasses import replace

from wavecc.backend.llvm import jobs, tools
from wavecc.backend.mir import printer
from wavecc.backend.mir.model import Instruction, MachineFunction, Module, Opaque
from wavecc.common.diagnostics import CompileError, Location, diagnostics_of

# `llc` gets the MIR printed anew, without pseudos. To trace an error back, each instruction is given the user's line in
# this operand, which LLVM repeats when it quotes the instruction.
_LINE = "debug-instr-number"
_ONLY_READ = "-run-pass=none"  # reading includes verifying
_BAD_CODE = re.compile(r"\*\*\* Bad machine code: (.*) \*\*\*\n- function: +(.*)\n((?:- .*\n)*)")
# The verifier lets through an opcode that the target lacks. `llc` then crashes in the pass that asks for its size.
_NO_ENCODING = re.compile(r"Running pass 'Branch relaxation pass' on function '@(.*)'")


class Verifier:
    def __init__(self, module: Module, source: str, level: int) -> None:
        """`module` was parsed from `source`, and has no pseudo left. It may be changed."""
        for function in module.functions.values():
            if module.is_allocated and (info := function.entries.get("machineFunctionInfo")):
                # `llc` cannot read its own name for this slot once another has died, and no longer needs it.
                function.entries["machineFunctionInfo"] = re.sub(r"\n +scavengeFI:.*", "", info)
        self._module = module
        self._file = module.file or "<mir>"
        self._source = source
        self._level = level

    def require_legal(self) -> None:
        """Legal MIR need not be compilable: it may stem from a later point of LLVM's pipeline."""
        self._run(_ONLY_READ)
        start = "-start-before=branch-relaxation" if self._module.is_allocated else "-start-after=finalize-isel"
        self._require_encodings(self._complaint(self._module, start, "-filetype=null"))

    def require_compilable(self) -> None:
        self._run(_ONLY_READ)
        self._run("-start-after=finalize-isel", "-verify-machineinstrs", "-filetype=null")

    def _complaint(self, module: Module, *options: str) -> str:
        return tools.llc_complaint(printer.print_module(module), self._file, module.target, self._level, *options)

    def _require_encodings(self, output: str) -> None:
        if found := _NO_ENCODING.search(output):
            problem = f"llc cannot encode it, so it may have an instruction that {self._module.target.name} lacks"
            raise CompileError(f"illegal MIR in '{found[1]}': {problem}", Location(self._file))

    def _run(self, *options: str) -> None:
        if not (output := self._complaint(self._module, *options)):
            return
        if found := _BAD_CODE.search(output):
            problem, name = found[1], found[2]
            # The numbers draw complaints of their own, on instructions that assemble to nothing.
            again = _BAD_CODE.findall(self._complaint(self._numbered(name), *options))
            quoted = next((details for message, _, details in again if message == problem), "")
            place = self._place(quoted)
            if not place.line and _ONLY_READ in options and (block := re.match(r"- basic block: %bb\.(\d+)", quoted)):
                place = place._replace(line=self._module.functions[name].blocks[int(block[1])].line)  # by position
            raise CompileError(f"illegal MIR in '{name}': {problem}", place)
        self._require_encodings(output)
        (diagnostic,) = diagnostics_of(jobs.explain(output, self._file, "<stdin>"))
        line = diagnostic.location.line if diagnostic.location and diagnostic.location.file == self._file else 0
        printed = printer.print_module(self._numbered(*self._module.functions)).split("\n")
        raise CompileError(diagnostic._replace(location=self._place("".join(printed[line - 1 : line]))))

    def _numbered(self, *names: str) -> Module:
        functions = {name: _with_lines(f) if name in names else f for name, f in self._module.functions.items()}
        return replace(self._module, functions=functions)

    def _place(self, quoted: str) -> Location:
        if found := re.search(rf"{_LINE} (\d+)", quoted):
            return Location(self._file, int(found[1]))
        lines = enumerate(self._source.split("\n"), 1)
        same = [number for number, line in lines if line.strip() == quoted.strip() != ""]
        return Location(self._file, same[0] if len(same) == 1 else 0)


def _with_lines(function: MachineFunction) -> MachineFunction:
    def numbered(instruction: Instruction) -> Instruction:
        operands = [*instruction.operands, Opaque(f"{_LINE} {instruction.line}")]
        return replace(instruction, operands=operands, bundled=list(map(numbered, instruction.bundled)))

    blocks = [replace(block, instructions=list(map(numbered, block.instructions))) for block in function.blocks]
    return replace(function, blocks=blocks)
