"""`wavecc compile`."""

import argparse
import os
import sys
from typing import Any

from wavecc.commands import shared
from wavecc.program import KINDS, Program

_KIND_OF_SUFFIX = {".ll": "ll", ".mir": "mir", ".s": "asm", ".asm": "asm", ".hsaco": "hsaco", ".co": "hsaco"}
_BINARY = ("hsaco",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_source_arguments(parser)
    parser.add_argument("--emit", choices=KINDS, help="what to write (default: by the suffix of OUT, or ll)")
    parser.add_argument("-o", dest="output", metavar="OUT", help="the output file (default: standard output)")


def run(arguments: argparse.Namespace) -> int:
    path = None if arguments.output == "-" else arguments.output
    kind = arguments.emit or _kind_for(path)
    if kind in _BINARY and not path and (arguments.json or sys.stdout.isatty()):
        raise shared.UsageError(f"{kind} is binary: name a file with -o")
    if path and os.path.exists(path) and os.path.exists(arguments.file) and os.path.samefile(path, arguments.file):
        raise shared.UsageError(f"the output '{path}' is the input file")

    program = shared.load_program(arguments)
    output = program.emit(kind)
    sites = _sites(program) if arguments.json else []  # before writing, since it can fail
    if path:
        shared.write_file(path, output)
    if arguments.json:
        shared.report_json(program, True, kind=kind, sites=sites, **({"file": path} if path else {"output": output}))
    elif not path:
        sys.stdout.buffer.write(output.encode() if isinstance(output, str) else output)
    return 0


def _kind_for(path: str | None) -> str:
    suffix = os.path.splitext(path or "")[1].lower()
    if suffix and suffix not in _KIND_OF_SUFFIX:
        raise shared.UsageError(f"the suffix '{suffix}' does not say what to write: add --emit")
    return _KIND_OF_SUFFIX.get(suffix, "ll")


def _sites(program: Program) -> list[dict[str, Any]]:
    with program._quoting():
        batches = program._code.batches
    return [
        {
            "function": call.function.name,
            **shared.location_json(call.location),
            "operation": str(call.reduction),
            "strategy": call.strategy,
            "method": batch.choice.method,
            "reason": batch.choice.reason,
            "shared_with": len(batch.calls) - 1,
        }
        for batch in batches
        for call in batch.calls
    ]
