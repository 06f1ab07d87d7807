"""The `wavecc` command: picks the subcommand, and turns failures into messages and an exit status."""

import atexit
import gc
import sys

from wavecc.driver.commands import streams

# Each is a module of `wavecc.driver.commands`, with `add_arguments(parser)` and `run(arguments) -> int`.
COMMANDS = {
    "compile": "compile a file to IR, MIR, assembly or a code object",
    "check": "test each call site's expansion against the reference",
    "prove": "prove each call site's expansion for all masks and values",
    "run": "run a kernel or a function",
    "exec": "run a HIP program, or its tests, with the simulator as its GPU",
    "list": "list a file's kernels",
    "test": "run regression files",
    "builtins": "list the builtins",
    "devices": "list the Vulkan devices",
    "include-dir": "print the folder of wave_reduce.h, the header for stock clang",
}
_NEED_LLVM = ("compile", "check", "prove", "run", "test")


def main(argv: list[str] | None = None) -> int:
    if argv is None:  # the process is ours, and short: most of its objects are modules, not garbage
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        streams.take_over()
        argv = sys.argv[1:]
    try:
        try:
            return _dispatch(argv)
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except streams.OutputFailure as failure:
        if isinstance(failure.error, BrokenPipeError):  # the reader, such as `head`, has seen enough
            return 1
        problem = f"cannot write to standard output: {failure.error.strerror}"
    except MemoryError:
        problem = "wavecc ran out of memory"
    except ImportError as error:  # as when there is no memory to map a library into
        problem = f"cannot load a library: {str(error).strip().splitlines()[-1]}"
    except OSError as error:
        problem = str(error)
    print("error:", problem, file=sys.stderr)
    return 1


def _start_llvm() -> None:
    """LLVM takes as long to load as all else takes to run."""
    from wavecc.backend.llvm import process

    try:  # noqa: SIM105 (contextlib is slow to import)
        process.start()
    except Exception:
        pass  # its first job tries again, and reports the failure


def _dispatch(argv: list[str]) -> int:
    if argv[1:] and argv[0] in _NEED_LLVM:
        _start_llvm()
    import importlib

    from wavecc.driver import flags
    from wavecc.driver.commands import shared
    from wavecc.common.diagnostics import Error, reporting_memory

    if not argv or argv[0] not in COMMANDS:
        return _overview(argv)
    command = importlib.import_module(f"wavecc.driver.commands.{argv[0].replace('-', '_')}")
    parser = shared.Parser(prog=f"wavecc {argv[0]}", description=COMMANDS[argv[0]], allow_abbrev=False)
    command.add_arguments(parser)
    if argv[0] == "exec":  # all that follows the program is its own
        arguments = parser.parse_args(argv[1:])
    else:
        arguments = parser.parse_intermixed_args(list(flags.joined(argv[1:])))
    try:
        with reporting_memory(Error):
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
