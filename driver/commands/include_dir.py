"""`wavecc include-dir`."""

import argparse

from wavecc.common.sources import INCLUDE_DIR
from wavecc.driver.commands import shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the path in a JSON object")


def run(arguments: argparse.Namespace) -> int:
    if arguments.json:
        shared.print_json({"ok": True, "path": INCLUDE_DIR})
    else:
        print(INCLUDE_DIR)
    return 0
