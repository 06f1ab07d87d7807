"""`wavecc include-dir`."""

import argparse
import os

import wavecc
from wavecc.driver.commands import shared

INCLUDE_DIR = os.path.join(os.path.dirname(os.path.abspath(wavecc.__file__)), "include")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the path in a JSON object")


def run(arguments: argparse.Namespace) -> int:
    if arguments.json:
        shared.print_json({"ok": True, "path": INCLUDE_DIR})
    else:
        print(INCLUDE_DIR)
    return 0
