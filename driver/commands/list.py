"""`wavecc list`."""

import argparse

from wavecc.driver.commands import shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_source_arguments(parser)
    parser.set_defaults(takes_any_target=True)


def run(arguments: argparse.Namespace) -> int:
    program = shared.load_program(arguments)
    if arguments.json:
        shared.report_json(program, True, kernels=program.kernels)
    else:
        print("".join(f"{name}\n" for name in program.kernels), end="")
    return 0
