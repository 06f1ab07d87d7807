"""`wavecc builtins`."""

import argparse
from typing import Any

from wavecc.common.diagnostics import Error, did_you_mean
from wavecc.driver.commands import shared
from wavecc.frontend.builtins import Builtin, builtin_table

_LEGEND = """
mask        any integer. With 64 bits it covers the whole wave and adds .i64 to the intrinsic; a narrower one is 32 bits
strategy    the constant 0 (the fastest), 1 (the iterative loop) or 2 (DPP)
[unsigned]  unsigned if the first argument is"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("word", metavar="WORD", nargs="?", default="", help="list only the names that contain WORD")
    parser.add_argument("--json", action="store_true", help="print the table as one JSON object")


def run(arguments: argparse.Namespace) -> int:
    table = builtin_table()
    chosen = [builtin for name, builtin in table.items() if arguments.word.lower() in name]
    if not chosen:
        raise Error(f"no builtin's name contains '{arguments.word}'{did_you_mean(arguments.word, table)}")
    if arguments.json:
        shared.print_json({"ok": True, "builtins": [_as_json(builtin) for builtin in chosen]})
        return 0
    width = max(len(builtin.prototype) for builtin in chosen)
    for builtin in chosen:
        needs = f"(needs {builtin.feature})" if builtin.feature else ""
        print(f"{builtin.prototype:{width}}  {_intrinsic(builtin) or ''}{needs}".rstrip())
    if any(builtin.reduction for builtin in chosen):
        print(_LEGEND)
    return 0


def _intrinsic(builtin: Builtin) -> str | None:
    """None for a builtin that the front end expands."""
    return builtin.intrinsic if builtin.intrinsic.startswith("llvm.") else None


def _as_json(builtin: Builtin) -> dict[str, Any]:
    return {
        "name": builtin.name,
        "prototype": builtin.prototype,
        "type": builtin.type_string,
        "attributes": builtin.attributes,
        "intrinsic": _intrinsic(builtin),
        "feature": builtin.feature or None,
    }
