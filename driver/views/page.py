"""Builds the self-contained page: page.html, with page.css, page.js and the run's data inside it."""

import base64
import hashlib
import json
import re
from collections.abc import Hashable, Iterable, Iterator
from importlib import resources
from string import Template
from typing import Any, NamedTuple

from wavecc.backend.ir.parser import parse_module
from wavecc.backend.mir import model as mir
from wavecc.backend.objects.code import CodeObject
from wavecc.common.diagnostics import Error, Location
from wavecc.driver.compilation import Compilation
from wavecc.driver.views.steps import Contents, Step, Visit, groups_of
from wavecc.driver.views.trace import brief, printable
from wavecc.runners.simulator.flow import flatten

MAX_LINES = 8_000  # of one listing
MAX_COLUMNS = 240
MAX_REGISTER_BYTES = 4 << 20
_MAX_ERROR_CHARACTERS = 20_000
_CONTEXT = 2  # lines around one that ran, in a listing that is too long to show whole

_IR_NOISE = re.compile(r"\s*(?:$|[!;]|#dbg_|attributes |target |source_filename|declare )")
_IR_ATTACHMENT = re.compile(r",? ![\w.]+ !\d+")


class _Line(NamedTuple):
    number: int
    text: str
    link: int = 0  # the source line that it belongs to


class _Table:
    """Gives each distinct item a number, so that the page stores it once."""

    def __init__(self) -> None:
        self.items: dict[Any, int] = {}
        self.size = 0

    def number(self, item: Hashable) -> int:
        if item not in self.items:
            self.items[item] = len(self.items)
            self.size += len(repr(item))
        return self.items[item]


def render_page(
    program: Compilation, name: str, stage: str, wave: int, steps: list[Step], total: int, error: Error | None
) -> str:
    module, file = program.module(stage), program.unit.file
    mir_lines, numbers = _mir_listing(module, module.functions[name], steps, file)
    ran = {numbers[step.instruction] for step in steps}
    links = {mir_lines[number - 1].link for number in ran} - {0}
    ir_text = program.unit.text if program.unit.target else module.ir_text
    source = program.sources.texts.get(file) if not file.lower().endswith((".ll", ".bc", ".mir")) else None
    source_lines = [_Line(n, text, n) for n, text in enumerate((source or "").rstrip("\n").split("\n"), 1)]
    ir_lines = list(_ir_listing(ir_text, file))

    data = {
        "function": name[:MAX_COLUMNS],
        "target": str(module.target),
        "stage": stage,
        "wave": wave,
        "lanes": module.target.wave,
        "file": printable(file),
        "total": total,
        "error": error and str(error)[:_MAX_ERROR_CHARACTERS],
        "listings": {
            "source": source and _bounded(source_lines, links),
            "ir": _bounded(ir_lines, {line.number for line in ir_lines if line.link in links}),
            "mir": _bounded(mir_lines, ran),
        },
        **_encode_steps(steps, numbers),
    }
    folder = resources.files(__package__)
    template, style, script = ((folder / f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    # With no "<" left in it, no text of the user's can end the element that holds the data.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return Template(template).substitute(style=style, script=script, digest=digest, data=text)


def _link(places: Iterable[Location | None], file: str) -> int:
    """The line in the main file. For code that was inlined from a header, that is the line of the call."""
    known = [place for place in places if place]
    return next((place.line for place in [p for p in known if p.file == file] or known[::-1]), 0)


def _mir_listing(
    module: mir.Module, function: mir.Function, steps: list[Step], file: str
) -> tuple[list[_Line], dict[mir.Instruction, int]]:
    lines: list[_Line] = []
    numbers: dict[mir.Instruction, int] = {}

    def add(blocks: list[mir.Block]) -> None:
        for block in blocks:
            lines.append(_Line(len(lines) + 1, f"{block.number:#x}:" if is_object else f"bb.{block.number}:"))
            for instruction in (i for i in flatten(block) if not i.opcode.startswith("DBG_")):
                numbers[instruction] = len(lines) + 1
                own = module.location(instruction) if is_object else module.ir.location(instruction.debug)
                link = _link([own, *module.callers(instruction)], file)
                lines.append(_Line(len(lines) + 1, f"  {brief(instruction)}", link))

    is_object = isinstance(module, CodeObject)
    add(function.blocks)
    for step in steps:
        if isinstance(module, CodeObject) and step.instruction not in numbers:  # a function that was called
            add(module.blocks_from(step.instruction.line))
    return lines, numbers


def _ir_listing(text: str, file: str) -> Iterator[_Line]:
    module = parse_module(text)
    for number, line in enumerate(text.split("\n"), 1):
        if not _IR_NOISE.match(line):
            debug = re.search(r"!dbg (!\d+)", line)
            places = [module.location(debug[1]), *module.callers(debug[1])] if debug else []
            yield _Line(number, _IR_ATTACHMENT.sub("", line), _link(places, file))


def _bounded(lines: list[_Line], wanted: set[int]) -> list[_Line]:
    for context in range(_CONTEXT, -1, -1):
        if len(lines) > MAX_LINES and wanted:
            near = {number + distance for number in wanted for distance in range(-context, context + 1)}
            lines = [line for line in lines if line.number in near]
    return [line._replace(text=printable(line.text[:MAX_COLUMNS])) for line in lines[:MAX_LINES]]


def _encode_steps(steps: list[Step], lines: dict[mir.Instruction, int]) -> dict[str, Any]:
    """Lane contents and routes stand in one table, and steps refer to them by number."""
    shared = _Table()
    encoded: list[dict[str, Any]] = []
    visits: dict[int, dict[str, Any]] = {}  # by identity: a loop may pass a site twice with the same lanes

    def registers(given: tuple[Contents, ...]) -> list[tuple[str, int]]:
        return [(register.name[:MAX_COLUMNS], shared.number(register.cells)) for register in given]

    def visit_number(visit: Visit) -> int:
        if id(visit) not in visits:
            visits[id(visit)] = {
                "number": len(visits),
                "title": visit.site.reduction.title(visit.site.strategy),
                "gathers": visit.site.reduction.kind.is_shared,
                "groups": shared.number(tuple(map(tuple, groups_of(visit)))),
                "values": shared.number(visit.values),
                "begin": len(encoded),
            }
        return int(visits[id(visit)]["number"])

    for step in steps:
        if shared.size > MAX_REGISTER_BYTES:
            break
        inside = [visit_number(visit) for visit in step.visits][:16]
        if step.ended and step.read:
            visits[id(step.ended)] |= {"end": len(encoded), "result": shared.number(step.read[0].cells)}
        encoded.append(
            {
                "number": step.number,
                "line": lines[step.instruction],
                "exec": f"{step.exec:x}",
                "read": registers(step.read[:8]),
                "written": registers(step.written[:8]),
                "route": step.route and [step.route.source[:MAX_COLUMNS], shared.number(step.route.moves)],
                "visits": inside,
                "key": int(step.carries_values),
            }
        )
    return {"steps": encoded, "visits": list(visits.values()), "shared": list(shared.items)}
