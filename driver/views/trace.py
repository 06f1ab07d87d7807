"""Prints a wave's steps as text."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TextIO

from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.backend.mir.printer import print_instruction
from wavecc.common.diagnostics import Location
from wavecc.common.sources import Sources
from wavecc.driver.views import marks
from wavecc.driver.views.steps import UNDEFINED, Contents, Step, Visit, groups_of
from wavecc.runners.waves import name_lanes

_INDENT = " " * 9
_COLUMNS = 96


def brief(instruction: mir.Instruction) -> str:
    """The instruction without what only LLVM needs: flags, classes, implicit operands and metadata."""
    if instruction.text:
        return instruction.text
    match marks.read_mark(instruction):
        case sites.Begin(site, value, mask) if site.number < 0:
            return f"begin {marks.title_of(site)}: value {value.name}, group {mask.name}"
        case sites.Begin(site, key) if site.reduction.is_match:
            return f"begin {site.reduction}: key {key.name}"
        case sites.Begin(site, value, mask):
            return f"begin {site.reduction}, strategy {site.strategy}: value {value.name}, mask {mask.name}"
        case sites.End(_, result):
            return f"end of the reduction: result {result.name}"
    operands = [op.with_flags() if isinstance(op, mir.Register) else op for op in instruction.explicit]
    results = [register.with_flags() for register in instruction.results]
    return print_instruction(replace(instruction, results=results, operands=operands, flags=(), debug="", memory=""))


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text.expandtabs())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text) - limit:,} more characters)"


class Trace:
    def __init__(self, module: mir.Module, sources: Sources, output: TextIO) -> None:
        self._module, self._output = module, output
        self._lines = {name: text.split("\n") for name, text in sources.texts.items()}
        self._place: Location | None = None
        self._exec: int | None = None

    def show(self, step: Step) -> None:
        print(*self._describe(step), sep="\n", file=self._output)

    def _describe(self, step: Step) -> Iterator[str]:
        location = self._module.location(step.instruction)
        is_source = location and (step.instruction.text or location.file != self._module.file)
        if location and is_source and (place := Location(*location[:2])) != self._place:
            self._place, quoted = place, self._lines.get(place.file, [])[place.line - 1 : place.line]
            yield printable(f"{place}: {shorten(''.join(quoted).strip(), 160)}")
        if step.exec != self._exec:
            self._exec = step.exec
            lanes = [lane for lane in range(64) if step.exec >> lane & 1]
            yield f"{_INDENT}EXEC = {step.exec:#x} ({name_lanes(lanes) if lanes else 'no lane'})"

        head = f"{step.number:7}  {printable(brief(step.instruction))}"
        if step.has_failed:
            yield f"{head:64}  ; the run ends here"
        elif step.ended:
            yield head
            yield from _group_lines(step.ended, step.read[0].cells if step.read else ())
        elif isinstance(marks.read_mark(step.instruction), sites.Begin):
            yield head
            yield from _group_lines(step.visits[-1], ())
        else:
            scalars = ", ".join(f"{r.name} = {r.cells[0]}" for r in step.written if len(r.cells) == 1)
            yield f"{head:64}  ; {scalars}" if scalars else head
            for register in step.written:
                yield from _lane_rows(register, step.exec) if len(register.cells) > 1 else ()


def _group_lines(visit: Visit, results: tuple[str, ...]) -> Iterator[str]:
    for lanes in groups_of(visit):
        own = [results[lane] for lane in lanes] if results else []
        shown = " or ".join(dict.fromkeys(own)) if visit.site.reduction.kind.is_shared else " ".join(own)
        outcome = f" -> {shown}" if results else ""
        yield f"{_INDENT}  {name_lanes(lanes)}: {' '.join(visit.values[lane] for lane in lanes)}{outcome}"


def _lane_rows(register: Contents, exec: int) -> Iterator[str]:
    """An inactive lane shows as a dot."""
    cells = [cell if exec >> lane & 1 else "." for lane, cell in enumerate(register.cells[: exec.bit_length()])]
    distinct = set(cells) - {"."}
    if len(distinct) == 1 and exec.bit_count() > 4:
        (cell,) = distinct
        yield f"{_INDENT}  {'undefined' if cell == UNDEFINED else cell} in every active lane"
        return
    width = max(map(len, cells), default=1)
    count = 1 << max(1, _COLUMNS // (width + 1)).bit_length() - 1
    for start in range(0, len(cells), count):
        if set(row := cells[start : start + count]) != {"."}:
            yield f"{_INDENT}  [{start:2}] {' '.join(cell.rjust(width) for cell in row)}"
