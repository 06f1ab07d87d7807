"""`wavecc compile`."""

import argparse
import os
import sys
from collections.abc import Callable
from operator import methodcaller
from typing import Any

from wavecc.common.sources import is_same_file
from wavecc.driver.commands import shared
from wavecc.driver.compilation import BINARY_KINDS, KINDS, SPIRV_KINDS, Compilation

_KIND_OF_SUFFIX = {f".{kind}": kind for kind in KINDS} | {".s": "asm", ".co": "hsaco"}
_Emitter = Callable[[Compilation], str | bytes]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_source_arguments(parser)
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--emit", choices=KINDS, help="what to write (default: by the suffix of OUT, or ll)")
    output.add_argument("--dump-after", metavar="STAGE", help="write the IR or MIR after a stage of the back end")
    parser.add_argument("-o", dest="output", metavar="OUT", help="the output file (default: standard output)")


def run(arguments: argparse.Namespace) -> int:
    path = None if arguments.output == "-" else arguments.output
    stage = arguments.dump_after
    kind = "dump" if stage is not None else arguments.emit or _kind_for(path)
    emit: _Emitter = methodcaller("emit", kind) if stage is None else methodcaller("dump_after", stage)
    if kind in BINARY_KINDS and not path and (arguments.json or sys.stdout.isatty()):
        raise shared.UsageError(f"{kind} is binary: name a file with -o")
    if path and is_same_file(path, arguments.file):
        raise shared.UsageError(f"the output '{path}' is the input file")

    if kind in SPIRV_KINDS:
        arguments.default_target = "vulkan"
    program = shared.load_program(arguments)
    if kind in BINARY_KINDS and not path and len(program.parts) > 1:
        raise shared.UsageError(
            f"the file has {len(program.parts)} parts, each with its own {kind}: name a file with -o"
        )
    # Everything that can fail comes before the first write.
    sites = [site for part in program.parts for site in _sites(part)] if arguments.json else []
    if path:
        files = _files(program, emit, path)
        for name, content in files.items():
            shared.write_file(name, content)
        if arguments.json:
            shared.report_json(program, True, kind=kind, sites=sites, files=list(files))
    elif arguments.json:
        shared.report_json(program, True, kind=kind, sites=sites, output=emit(program))
    else:
        output = emit(program)
        sys.stdout.buffer.write(output.encode() if isinstance(output, str) else output)
    return 0


def _files(program: Compilation, emit: _Emitter, path: str) -> dict[str, str | bytes]:
    """The parts of a split file go to out.0.spv, out.1.spv and so on."""
    if len(program.parts) == 1:
        return {path: emit(program)}
    stem, suffix = os.path.splitext(path)
    return {f"{stem}.{number}{suffix}": emit(part) for number, part in enumerate(program.parts)}


def _kind_for(path: str | None) -> str:
    suffix = os.path.splitext(path or "")[1].lower()
    if suffix and suffix not in _KIND_OF_SUFFIX:
        raise shared.UsageError(f"the suffix '{suffix}' does not say what to write: add --emit")
    return _KIND_OF_SUFFIX.get(suffix, "ll")


def _sites(program: Compilation) -> list[dict[str, Any]]:
    return [
        {
            "function": call.function.name,
            **shared.location_json(call.location),
            "operation": str(call.reduction),
            "strategy": call.strategy,
            "method": expansion.choice.method,
            "reason": expansion.choice.reason,
            "shared_with": len(expansion.calls) - 1,
        }
        for expansion in program.expansions()
        for call in expansion.calls
    ]
