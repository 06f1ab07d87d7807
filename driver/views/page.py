"""Builds the self-contained page: page.html, with page.css, the scripts and the run's data inside it."""

import base64
import hashlib
import json
from collections.abc import Hashable
from importlib import resources
from string import Template
from typing import Any

from wavecc.backend.mir import sites
from wavecc.driver.compilation import Compilation
from wavecc.driver.mangling import full_names
from wavecc.driver.views import marks
from wavecc.driver.views.listings import MAX_COLUMNS, Listings
from wavecc.driver.views.replay import Track
from wavecc.driver.views.steps import Contents, Step, Visit, groups_of
from wavecc.driver.views.survey import Problem
from wavecc.driver.views.trace import printable, shorten

MAX_REGISTER_BYTES = 4 << 20
_MAX_MESSAGE_CHARACTERS = 20_000
_MAX_REGISTERS = 8  # that a step shows as read, and as written
_SCRIPTS = ("run", "listings", "picture", "problems", "controls")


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

    def registers(self, given: tuple[Contents, ...]) -> list[tuple[str, int, int]]:
        return [(r.name[:MAX_COLUMNS], self.number(r.cells), r.width) for r in given[:_MAX_REGISTERS]]


def render_page(
    program: Compilation, name: str, stage: str, tracks: list[Track], problems: list[Problem], notes: list[str]
) -> str:
    shared, listings = _Table(), Listings(program)
    kept = _affordable_steps(tracks, shared)
    code = {}
    for own in dict.fromkeys(track.wave.stage for track in tracks):
        ran = [step.instruction for track in tracks if track.wave.stage == own for step in kept[track]]
        ran += [p.finding.instruction for p in problems if p.finding and p.wave and p.wave.stage == own]
        code[own] = listings.code(program.module(own), name, dict.fromkeys(ran))
    placed = [_describe(problem) | _place(problem, tracks, listings) for problem in problems]
    return _render(
        {
            "function": shorten(full_names([name])[name], MAX_COLUMNS),
            "target": str(program.module(stage).target),
            "lanes": program.module(stage).target.wave,
            "stage": stage,
            "notes": notes,
            "problems": placed,
            "waves": [_encode_wave(track, kept[track], listings, shared) for track in tracks],
            "shared": list(shared.items),
            "listings": {"code": code, "ir": listings.ir(), "sources": listings.sources()},
        }
    )


def _render(data: dict[str, Any]) -> str:
    folder = resources.files(__package__)
    template, style = ((folder / f"page.{kind}").read_text("utf-8") for kind in ("html", "css"))
    script = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    # With no "<" left in it, no text of the user's can end the element that holds the data.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return Template(template).substitute(style=style, script=script, digest=digest, data=text)


def _affordable_steps(tracks: list[Track], shared: _Table) -> dict[Track, list[Step]]:
    """Fills the table of lane contents up to its limit, with the steps that matter most."""
    ranked = [(rank, track, step) for track in tracks for rank, step in track.by_need()]
    kept: dict[Track, list[Step]] = {track: [] for track in tracks}
    for rank, track, step in sorted(ranked, key=lambda entry: entry[0]):
        if rank and shared.size > MAX_REGISTER_BYTES:
            break
        for contents in (*step.read[:_MAX_REGISTERS], *step.written[:_MAX_REGISTERS]):
            shared.number(contents.cells)
        if step.route:
            shared.number(step.route.moves)
        kept[track].append(step)
    return {track: sorted(steps, key=lambda step: step.number) for track, steps in kept.items()}


def _describe(problem: Problem) -> dict[str, Any]:
    headline, _, details = shorten(str(problem.diagnostic), _MAX_MESSAGE_CHARACTERS).partition("\n")
    return {"severity": problem.diagnostic.severity, "headline": headline, "details": details}


def _place(problem: Problem, tracks: list[Track], listings: Listings) -> dict[str, Any]:
    """Its lines, and its step and lanes if the page holds its wave."""
    diagnostic, finding = problem.diagnostic, problem.finding
    if not finding:
        return {}
    calls = [note.location for note in diagnostic.notes if note.message == "inlined from this call"]
    place: dict[str, Any] = {
        "link": listings.link([diagnostic.location, *calls]),
        "others": [listings.link([note.location]) for note in diagnostic.notes if note.location not in calls],
        "watch": finding.wave,
    }
    for index, track in enumerate(tracks):
        if track.wave == problem.wave:
            place |= {
                "wave": index,
                "step": track.number_of(problem),
                "line": listings.numbers.get(finding.instruction),
                "lanes": [lane for lane in range(64) if finding.lanes >> lane & 1],
                "isContract": finding.kind == "broken mask contract",
            }
    return place


def _encode_wave(track: Track, steps: list[Step], listings: Listings, shared: _Table) -> dict[str, Any]:
    """Lane contents and routes stand in one table, and steps refer to them by number."""
    encoded: list[dict[str, Any]] = []
    visits: dict[int, dict[str, Any]] = {}  # by identity: a loop may pass a site twice with the same lanes

    def encode(visit: Visit) -> dict[str, Any]:
        if id(visit) not in visits:
            reduction = visit.site.reduction
            visits[id(visit)] = {
                "number": len(visits),
                "title": printable(marks.title_of(visit.site)),
                "link": listings.links.get(visit.mark, 0),
                "gathers": reduction.kind.is_shared,
                "width": 0 if reduction.scalar.is_float else reduction.scalar.bits,
                "groups": shared.number(tuple(map(tuple, groups_of(visit)))),
                "values": shared.number(visit.values),
                "masks": None if reduction.is_match else shared.number(visit.masks),
                "first": len(encoded),
            }
        return visits[id(visit)]

    for step in steps:
        inside = [encode(visit)["number"] for visit in step.visits]
        if isinstance(marks.read_mark(step.instruction), sites.Begin):
            encode(step.visits[-1])["begin"] = len(encoded)
        if step.ended and step.read:
            encode(step.ended).update(end=len(encoded), result=shared.registers(step.read)[0])
        encoded.append(
            {
                "number": step.number,
                "line": listings.numbers[step.instruction],
                "exec": f"{step.exec:x}",
                "read": shared.registers(step.read),
                "written": shared.registers(step.written),
                "route": step.route and [step.route.source[:MAX_COLUMNS], shared.number(step.route.moves)],
                "visits": inside,
                "carries": [encode(visit)["number"] for visit in step.visits if visit.site in step.carries],
            }
        )
    wave = {"stage": track.wave.stage, "number": track.wave.number, "name": track.name, "total": track.total}
    return wave | {"steps": encoded, "visits": list(visits.values())}
