"""`wavecc prove`."""

import argparse
import math

from wavecc.checker.prover.sites import DEFAULT_SECONDS
from wavecc.driver import checking
from wavecc.driver.commands import check
from wavecc.driver.progress import progress_bar


def seconds(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise argparse.ArgumentTypeError("must be a positive number of seconds")
    return number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    check.add_site_arguments(parser)
    parser.add_argument(
        "--timeout",
        type=seconds,
        metavar="SECONDS",
        help=f"for all call sites together (default: {DEFAULT_SECONDS} for each)",
    )


def run(arguments: argparse.Namespace) -> int:
    program = check.load_sites(arguments)
    with progress_bar("sites") as progress:
        report = checking.prove(
            program, checking.Choice(arguments.builtin, arguments.function), arguments.timeout, progress
        )
    return check.show_report(arguments, program, report)
