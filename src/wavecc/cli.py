"""The `wavecc` command: picks the subcommand, and turns failures into messages and an exit status."""

import atexit
import gc
import io
import os
import sys

# Each is a module of `wavecc.driver.commands`, with `add_arguments(parser)` and `run(arguments) -> int`.
COMMANDS = {
    "compile": "compile a file to IR, MIR, assembly or a code object",
    "check": "test each call site's expansion against the reference",
    "run": "run a kernel or a function",
    "test": "run regression files",
    "builtins": "list the builtins",
    "devices": "list the Vulkan devices",
    "include-dir": "print the folder of wave_reduce.h, the header for stock clang",
}
_NEED_LLVM = ("compile", "check", "run", "test")


def main(argv: list[str] | None = None) -> int:
    if argv is None:  # the process is ours, and short: most of its objects are modules, not garbage
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # reports quote the source, in any locale
        argv = sys.argv[1:]
    if argv[1:] and argv[0] in _NEED_LLVM:
        from wavecc.backend.llvm import process

        process.start()  # LLVM takes as long to load as all else takes to run
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status


def _dispatch(argv: list[str]) -> int:
    import importlib

    from wavecc.driver.commands import shared
    from wavecc.common.diagnostics import Error

    if not argv or argv[0] not in COMMANDS:
        return _overview(argv)
    command = importlib.import_module(f"wavecc.driver.commands.{argv[0].replace('-', '_')}")
    parser = shared.Parser(prog=f"wavecc {argv[0]}", description=COMMANDS[argv[0]], allow_abbrev=False)
    command.add_arguments(parser)
    arguments = parser.parse_intermixed_args(argv[1:])
    try:
        return int(command.run(arguments))
    except shared.UsageError as error:
        parser.error(str(error))
    except Error as error:
        shared.report_failure(arguments, error)
        return 1


def _overview(argv: list[str]) -> int:
    from wavecc.common.diagnostics import did_you_mean

    if argv == ["--version"]:
        from importlib.metadata import version

        print("wavecc", version("wavecc"))
        return 0
    rows = "\n".join(f"  {name:13}{summary}" for name, summary in COMMANDS.items())
    usage = f"usage: wavecc COMMAND ...\n\n{rows}\n\n`wavecc COMMAND --help` lists a command's flags."
    if argv[:1] in (["-h"], ["--help"]):
        print(usage)
        return 0
    if argv:
        usage += f"\nwavecc: error: unknown command '{argv[0]}'{did_you_mean(argv[0], COMMANDS)}"
    print(usage, file=sys.stderr)
    return 2
