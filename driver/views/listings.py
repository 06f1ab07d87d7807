"""The page's listings: the source files, the IR, and the MIR or the assembly."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from wavecc.backend.ir.parser import parse_module
from wavecc.backend.mir import model as mir
from wavecc.backend.objects.code import CodeObject
from wavecc.common.diagnostics import Error, Location
from wavecc.common.sources import decode, is_library, read_bytes
from wavecc.driver.compilation import Compilation
from wavecc.driver.views.survey import is_step
from wavecc.driver.views.trace import brief, printable, shorten
from wavecc.runners.simulator.flow import flatten

MAX_LINES = 8_000  # of one listing
MAX_COLUMNS = 400
_CONTEXT = 2  # lines around one that ran, in a listing that is too long to show whole

_SOURCE_SUFFIXES = (".c", ".cc", ".cl", ".cpp", ".cxx", ".h", ".hip", ".hpp", ".s")
_IR_NOISE = re.compile(r"\s*(?:$|[!;]|#dbg_|attributes |target |source_filename|declare )")
_IR_ATTACHMENT = re.compile(r",? ![\w.]+ !\d+| +; preds = .*")


class Line(NamedTuple):
    number: int
    text: str
    link: int = 0  # the same for a source line and all that comes from it


class Listings:
    """`code` and `link` come first, since they tell which source lines matter."""

    def __init__(self, program: Compilation) -> None:
        self._program = program
        self._texts: dict[str, str | None] = {
            os.path.normpath(file): text
            for file, text in program.sources.texts.items()
            if not file.lower().endswith((".ll", ".bc", ".mir"))
        }
        self._links: dict[tuple[str, int], int] = {}
        self._wanted: set[int] = set()  # the links that ran, or that a message names
        self.numbers: dict[mir.Instruction, int] = {}  # of their lines
        self.links: dict[mir.Instruction, int] = {}

    def link(self, places: Iterable[Location | None], is_wanted: bool = True) -> int:
        """Takes a place and the calls that it was inlined through. The innermost in the user's own files counts."""
        known = [(os.path.normpath(place.file), place.line) for place in places if place and place.line]
        own = [place for place in known if not is_library(place[0]) and self._text(place[0])]
        link = self._links.setdefault((own or known[::-1])[0], len(self._links) + 1) if known else 0
        if link and is_wanted:
            self._wanted.add(link)
        return link

    def code(self, module: mir.Module, name: str, ran: Collection[mir.Instruction]) -> list[Line]:
        lines: list[Line] = []
        is_object = isinstance(module, CodeObject)

        def add(blocks: list[mir.Block]) -> None:
            for block in blocks:
                lines.append(Line(len(lines) + 1, f"{block.number:#x}:" if is_object else f"bb.{block.number}:"))
                for instruction in filter(is_step, flatten(block)):
                    own = module.location(instruction) if is_object else module.ir.location(instruction.debug)
                    self.links[instruction] = self.link([own, *module.callers(instruction)], instruction in ran)
                    self.numbers[instruction] = len(lines) + 1
                    lines.append(Line(len(lines) + 1, f"  {brief(instruction)}", self.links[instruction]))

        add(module.functions[name].blocks)
        for instruction in ran:
            if isinstance(module, CodeObject) and instruction not in self.numbers:  # a function that was called
                add(module.blocks_from(instruction.line))
        return _bounded(lines, {self.numbers.get(instruction, 0) for instruction in ran})

    def ir(self) -> list[Line]:
        unit = self._program.unit
        if unit.code_object:
            return []
        lines = list(self._ir_lines(unit.text if unit.target else self._program.module("mir").ir_text))
        return _bounded(lines, {line.number for line in lines if line.link in self._wanted})

    def sources(self) -> list[tuple[str, list[Line]]]:
        """Each of the user's files that holds a line that matters, or else the main one."""
        files = dict.fromkeys(file for (file, _), link in self._links.items() if link in self._wanted)
        listings = []
        for file in files or [os.path.normpath(self._program.unit.file)]:
            if text := self._text(file):
                numbered = enumerate(text.rstrip("\n").split("\n"), 1)
                lines = [Line(number, line, self._links.get((file, number), 0)) for number, line in numbered]
                listings.append((printable(file), _bounded(lines, {n for n, _, link in lines if link in self._wanted})))
        return listings

    def _text(self, file: str) -> str | None:
        """A code object only names its sources. One that has changed since would mislead."""
        if file not in self._texts:
            self._texts[file], unit = None, self._program.unit
            if unit.code_object and file.lower().endswith(_SOURCE_SUFFIXES) and os.path.isfile(file):
                with suppress(Error, OSError):
                    if os.path.getmtime(file) <= os.path.getmtime(unit.file):
                        self._texts[file] = decode(read_bytes(file), file)
        return self._texts[file]

    def _ir_lines(self, text: str) -> Iterator[Line]:
        module = parse_module(text)
        for number, line in enumerate(text.split("\n"), 1):
            if not _IR_NOISE.match(line):
                debug = re.search(r"!dbg (!\d+)", line)
                places = [module.location(debug[1]), *module.callers(debug[1])] if debug else []
                yield Line(number, _IR_ATTACHMENT.sub("", line), self.link(places, is_wanted=False))


def _bounded(lines: list[Line], wanted: set[int]) -> list[Line]:
    for context in range(_CONTEXT, -1, -1):
        if len(lines) > MAX_LINES and wanted:
            near = {number + distance for number in wanted for distance in range(-context, context + 1)}
            lines = [line for line in lines if line.number in near]
    return [
        line._replace(text=printable(shorten(line.text, MAX_COLUMNS)))
        for line in (lines if wanted else lines[:MAX_LINES])
    ]
