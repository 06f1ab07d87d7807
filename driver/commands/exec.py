"""`wavecc exec`."""

import argparse
import json
import shutil
import signal
import sys
from contextlib import suppress

from wavecc.backend.objects import elf
from wavecc.backend.objects.window import Window
from wavecc.common import llvm_tools
from wavecc.common.diagnostics import Error, counted
from wavecc.common.sources import is_same_file
from wavecc.common.targets import find_target, processor_in
from wavecc.driver.commands import shared, values
from wavecc.driver.hosting.processes import signal_name
from wavecc.driver.hosting.supervisor import CannotStart, Interrupted, Supervisor
from wavecc.runners.hip.places import needed_by
from wavecc.runners.hip.runtime import Settings
from wavecc.runners.interface import SANITIZE_MODES

_SIGNALLED = 128  # plus the signal's number, as in a shell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", help="the device (default: the first that the program has code for, or gfx1100)")
    add("--sanitize", choices=SANITIZE_MODES, default="error", help="what a finding does (default: error)")
    add("--max-steps", type=values.integer_from(1), metavar="N", help="instructions of one wave (default: no limit)")
    add("--report", metavar="FILE", help="write the findings, the faults and the kernels' counts as JSON")
    add("--html", metavar="FILE", help="write the page of the first launch with a fault or a finding")
    add(
        "command",
        nargs=argparse.REMAINDER,
        metavar="-- PROGRAM [ARG...]",
        help="a HIP program, or one that starts some",
    )


def run(arguments: argparse.Namespace) -> int:
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    _check(arguments, command)
    target = arguments.target and arguments.target.lower()
    settings = Settings(target, arguments.sanitize, arguments.max_steps)
    supervisor = Supervisor(settings, wants_page=bool(arguments.html))
    try:
        status = supervisor.run(command)
    except Interrupted as interrupt:
        return _SIGNALLED + int(interrupt.args[0])
    except CannotStart as error:
        print(error, file=sys.stderr)
        return error.status
    ledger = supervisor.ledger
    if status < 0:
        hint = "; note that the host cannot read or write memory from hipMalloc" if status == -signal.SIGSEGV else ""
        _say(f"'{command[0]}' was killed by {signal_name(-status)}{hint if supervisor.clients else ''}")
    if not supervisor.clients:
        _say(f"warning: no GPU was simulated: {_why_unused(command[0])}")
    if ledger.faults or ledger.findings:
        _say(f"{counted(len(ledger.faults), 'fault')} and {counted(len(ledger.findings), 'finding')}")
    has_failed = bool(ledger.faults or (ledger.findings and arguments.sanitize == "error"))
    status = _SIGNALLED - status if status < 0 else status or int(has_failed)
    if arguments.report:
        report = {"ok": not status, "findings": ledger.findings, "faults": ledger.faults, "kernels": ledger.kernels()}
        shared.write_file(arguments.report, json.dumps(report, indent=2) + "\n")
    if arguments.html and ledger.page:
        shared.write_file(arguments.html, ledger.page)
    elif arguments.html:
        _say(f"no launch went wrong, so {arguments.html} is not written")
    return status


def _say(message: str) -> None:
    print("wavecc:", message, file=sys.stderr)


def _check(arguments: argparse.Namespace, command: list[str]) -> None:
    """Mistakes are found here, before a long run."""
    if not command:
        raise shared.UsageError("name a program, as in: wavecc exec -- ctest")
    if sys.platform != "linux":
        raise Error("exec needs Linux")
    if arguments.target is not None and find_target(processor_in(arguments.target)).is_spirv:
        raise shared.UsageError(f"exec needs a gfx target, not {arguments.target}")
    outputs = [path for path in (arguments.report, arguments.html) if path is not None]
    shared.check_outputs(outputs)
    for path in outputs:
        if any(is_same_file(path, word) for word in (shutil.which(command[0]) or "", *command)):
            raise shared.UsageError(f"the output '{path}' is an input file")
    llvm_tools.require("llvm-mc")


def _why_unused(program: str) -> str:
    path = shutil.which(program) or program
    if "libamdhip64" in needed_by(path):
        return f"'{program}' links HIP's runtime, but did not call it"
    with suppress(Error, OSError):  # it may be no ELF file
        if ".hip_fatbin" in elf.sections_of(Window.of_file(path), path):
            return f"'{program}' has device code, but links HIP's runtime statically; link it to libamdhip64.so"
    return f"'{program}' does not link libamdhip64.so, and started nothing that called it"
