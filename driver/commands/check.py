"""`wavecc check`."""

import argparse
from typing import Any

from wavecc.checker import mir, search
from wavecc.checker.verdicts import Counterexample, Report, Verdict
from wavecc.driver import checking, execution
from wavecc.driver.commands import shared
from wavecc.driver.commands.values import add_device_argument, integer_from
from wavecc.driver.compilation import STAGES, Compilation
from wavecc.driver.progress import progress_bar


def add_site_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that `check` shares with `prove`."""
    shared.add_source_arguments(parser)
    parser.add_argument("--as", dest="builtin", metavar="NAME", help="judge a function as a lowering of, say, add_i32")
    parser.add_argument("--function", metavar="NAME", help="the function for --as (default: the only one that fits)")
    parser.add_argument(
        "--save", metavar="FILE", help="write the counterexamples, if there are any, as a file for `wavecc test`"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_site_arguments(parser)
    add = parser.add_argument
    add(
        "--cases",
        type=integer_from(1, search.MAX_CASES),
        metavar="N",
        help=f"waves to try at each call site (default: {search.DEFAULT_CASES})",
    )
    add("--seed", type=integer_from(0), default=0, metavar="N", help="picks the random cases (default: 0)")
    add(
        "--max-steps",
        type=integer_from(1),
        metavar="N",
        help=f"instructions that one expansion may issue (default: {mir.DEFAULT_MAX_STEPS})",
    )
    add("--stage", choices=STAGES, default="mir", help="the expanded MIR (default), or a code object for each site")
    add_device_argument(parser)


def load_sites(arguments: argparse.Namespace) -> Compilation:
    program = shared.load_program(arguments)
    if arguments.save:
        from wavecc.driver.regression import saving

        saving.check_saved_path(program, arguments.save)
    return program


def run(arguments: argparse.Namespace) -> int:
    program = load_sites(arguments)
    with progress_bar("sites") as progress:
        settings = execution.Settings(arguments.stage, arguments.max_steps, arguments.device, progress=progress)
        report = checking.check(
            program, settings, checking.Choice(arguments.builtin, arguments.function), arguments.cases, arguments.seed
        )
    return show_report(arguments, program, report, cases=report.cases, seed=report.seed)


def show_report(arguments: argparse.Namespace, program: Compilation, report: Report, **fields: int) -> int:
    """Returns the exit status."""
    if arguments.save and any(site.counterexample for site in report.sites):
        from wavecc.driver.regression import saving

        stage, is_whole = getattr(arguments, "stage", "mir"), arguments.builtin is not None
        shared.write_file(arguments.save, saving.saved_text(program, report, arguments.save, stage, is_whole))
    if arguments.json:
        sites = list(map(_site_json, report.sites))
        shared.report_json(program, bool(report), **fields, summary=report.summary, sites=sites)
    else:
        print(report)
    return 0 if report else 1


def _site_json(site: Verdict) -> dict[str, Any]:
    error = site.refusal or (site.counterexample and site.counterexample.error)
    return {
        "function": site.function,
        **shared.location_json(site.location),
        "operation": str(site.reduction),
        "strategy": site.strategy,
        "assumptions": site.assumptions,
        "status": site.status,
        "error": str(error) if error else None,
        "counterexample": site.counterexample and _counterexample_json(site.counterexample),
    }


def _counterexample_json(found: Counterexample) -> dict[str, Any]:
    """Bits are hexadecimal strings, because many JSON readers round a 64-bit number."""
    columns = {"mask": found.masks, "value": found.values, "expected": found.expected, "got": found.got}
    lanes = [
        {
            "lane": lane,
            **{name: bits and hex(bits[lane]) for name, bits in columns.items()},
            "wrong": lane in found.wrong,
        }
        for lane in found.lanes
    ]
    return {"exec": hex(found.exec), "lanes": lanes}
