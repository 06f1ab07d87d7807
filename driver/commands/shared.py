"""What the subcommands have in common: the source flags, reports, and writing output."""

import argparse
import contextlib
import os
import re
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

from wavecc.common.diagnostics import Diagnostic, Error, Location, diagnostics_of
from wavecc.common.sources import MAX_FILE_BYTES
from wavecc.driver import flags, inputs
from wavecc.driver.compilation import Compilation, compile_source


class UsageError(Exception):
    """The command was called wrongly. The exit status is 2."""


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # With a width, argparse need not import shutil to ask the terminal.
        super().__init__(formatter_class=partial(argparse.HelpFormatter, width=100), **options)
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf|nan)")  # so that `-1,2` and `-0x8` are arguments


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    suffixes = ", ".join(inputs.SUFFIXES.values())
    add("file", metavar="FILE", help=f"{suffixes}, or - for C on standard input")
    add(
        "--target", "-mcpu", help="a gfx processor, vulkan or opencl (default: the one that the file names, or gfx1100)"
    )
    add(
        "-x",
        dest="language",
        choices=inputs.LANGUAGES,
        help="the language (default: by the file's name or first bytes)",
    )
    add("--wave", type=int, help="the wave or subgroup size (default: the target's own)")
    flags.add_to(parser)
    add("--json", action="store_true", help="print the report as one JSON object")


def load_program(arguments: argparse.Namespace) -> Compilation:
    """Compiles the file. Its warnings are printed, unless they belong in a JSON report."""
    options = flags.options_of(arguments)
    if arguments.file == "-":
        program = compile_source("<stdin>", _read_standard_input(), options)
    else:
        program = compile_source(arguments.file, None, options)
    if not arguments.json:
        for warning in program.warnings:
            print(warning, file=sys.stderr)
    return program


def _read_standard_input() -> bytes:
    try:
        return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Error(f"cannot read standard input: {error.strerror}") from None


def location_json(location: Location | None) -> dict[str, Any]:
    return {name: getattr(location, name, None) or None for name in Location._fields}


def _diagnostics_json(diagnostics: Iterable[Diagnostic]) -> list[dict[str, Any]]:
    return [
        {"severity": d.severity, **location_json(d.location), "message": d.message, "text": str(d)} for d in diagnostics
    ]


def print_json(report: dict[str, Any]) -> None:
    import json

    print(json.dumps(report, indent=2))


def report_json(program: Compilation, ok: bool, **fields: Any) -> None:
    diagnostics = _diagnostics_json(program.warnings)
    print_json({"ok": ok, "target": program.target.name, "wave": program.wave, "diagnostics": diagnostics, **fields})


def report_failure(arguments: argparse.Namespace, error: Error) -> None:
    if getattr(arguments, "json", False):
        printed = {"output": arguments.printed} if "printed" in arguments else {}
        print_json({"ok": False, "diagnostics": _diagnostics_json(diagnostics_of(error)), **printed})
    else:
        print(error, file=sys.stderr)


def check_outputs(paths: list[str]) -> None:
    for index, path in enumerate(paths):
        if os.path.realpath(path) in map(os.path.realpath, paths[:index]):
            raise UsageError(f"'{path}' is named for two outputs")
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
            cause = "it is a folder" if os.path.isdir(path) else "its folder does not exist"
            raise Error(f"cannot write the file: {cause}", Location(path))


def write_file(path: str, content: str | bytes) -> None:
    """Writes all of the content or, on failure, leaves the file as it was."""
    data = content.encode() if isinstance(content, str) else content
    in_place = os.path.exists(path) and not os.path.isfile(path)  # such as /dev/null, which must not be replaced
    final = os.path.realpath(path)
    # The draft's name is not made from the file's, which may be as long as a name can be.
    draft = path if in_place else os.path.join(os.path.dirname(final), f".wavecc-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "wb") as file:
            file.write(data)
        if not in_place:
            with contextlib.suppress(FileNotFoundError):
                os.chmod(draft, os.stat(final).st_mode)
            os.replace(draft, final)
    except OSError as error:
        raise Error(f"cannot write the file: {error.strerror}", Location(path)) from None
    finally:
        if not in_place and os.path.lexists(draft):
            os.remove(draft)
