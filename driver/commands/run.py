"""`wavecc run`."""

import argparse
import re
import sys
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wavecc.backend.ir import model as ir
from wavecc.checker.reference import Array
from wavecc.common.diagnostics import Error, SimulationError, counted, listed
from wavecc.common.signatures import Signature
from wavecc.common.sources import is_same_file
from wavecc.driver import execution
from wavecc.driver.commands import shared, values
from wavecc.driver.compilation import STAGES, Compilation
from wavecc.driver.mangling import full_names
from wavecc.driver.progress import progress_bar
from wavecc.driver.values import words
from wavecc.driver.views.watcher import Watcher
from wavecc.runners.arguments import convert_arguments, signature_of
from wavecc.runners.buffers import Buffer, buffers_in
from wavecc.runners.interface import SANITIZE_MODES
from wavecc.runners.variables import convert_variables, declaration_of

_MOST_PARTS = 16  # that are loaded to see which function takes the arguments
_RESULT = "return"  # a keyword, so no parameter in C has this name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_source_arguments(parser)
    add = parser.add_argument
    add(
        "values",
        nargs="*",
        default=[],
        metavar="ARG",
        help="one for each parameter: a number, a list such as 1,2,3, zeros:N, range:N, null or a .npy file",
    )
    add("--kernel", metavar="NAME", help="the kernel or plain function (default: the only one that fits)")
    add("--grid", type=values.dimensions, metavar="X[,Y,Z]", help="workgroups (default: 1)")
    add("--block", type=values.dimensions, metavar="X[,Y,Z]", help="threads in a workgroup (default: one wave)")
    add("--exec", type=values.integer_from(-1 << 63), metavar="MASK", help="the lanes that call a plain function")
    add("--shared-bytes", type=values.integer_from(0), default=0, metavar="N", help="the size of extern shared memory")
    add(
        "--global",
        dest="globals",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set a global or constant variable",
    )
    add("--stage", choices=STAGES, default="mir", help="the expanded MIR (default), or the final code")
    add("--max-steps", type=values.integer_from(1), metavar="N", help="instructions that one wave may issue")
    add("--sanitize", choices=SANITIZE_MODES, default="warn", help="what a finding does (default: warn)")
    values.add_device_argument(parser)
    add(
        "-o",
        dest="outputs",
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help=f"save a buffer, by its parameter's name or number, or '{_RESULT}', as a .npy file",
    )
    add("--trace", action="store_true", help="print one wave's lanes after each instruction")
    add("--html", metavar="FILE", help="write a page that steps through a wave's run, and shows what went wrong")
    add(
        "--watch",
        type=values.integer_from(0),
        metavar="N",
        help="the wave for --trace and --html (default: 0, and on the page the first at fault)",
    )


class _Entry(NamedTuple):
    """A function that can be run."""

    part: Compilation
    function: ir.Function

    @property
    def signature(self) -> Signature:
        return signature_of(self.part.ir, self.function)

    @property
    def name(self) -> str:
        return full_names([self.function.name])[self.function.name]

    def __str__(self) -> str:
        parameters = (f"{p.name}: {p.type}" if p.name else str(p.type) for p in self.signature.parameters)
        return f"{self.name}({', '.join(parameters)})"


def run(arguments: argparse.Namespace) -> int:
    if arguments.watch is not None and not (arguments.trace or arguments.html):
        raise shared.UsageError("--watch picks the wave for --trace or --html: add one of them")
    program = shared.load_program(arguments)
    entry = _choose(program, arguments)
    inputs, variables = _read_inputs(entry, arguments.values), _read_variables(entry, arguments.globals)
    buffers = _buffers(entry, inputs, variables)
    files = _output_files(entry, buffers, arguments)
    result, report = _launch(entry, inputs, variables, arguments)

    arrays: dict[str, Any] = {**{name: buffer.array for name, buffer in buffers.items()}, _RESULT: result}
    for path, name in files.items():
        shared.write_file(path, values.npy_bytes(arrays[name]))
    saved = {name: path for path, name in files.items()}
    writable = [name for name, buffer in buffers.items() if not buffer.is_const]
    shown = {name: arrays[name] for name in (*writable, _RESULT) if arrays[name] is not None and name not in saved}
    figures = {name: value for name, value in vars(report).items() if value is not None}
    remarks = {name: figures.pop(name) for name in ("findings", "output")}
    if arguments.json:
        outputs = {name: values.to_json(array) for name, array in shown.items()}
        shared.report_json(
            program, True, function=entry.function.name, **figures, outputs=outputs, files=saved, **remarks
        )
        return 0
    if shown and report.output[-1:] not in ("", "\n"):
        print()
    for name, array in shown.items():
        print(values.show_array(name, array, _active_lanes(array, arguments.exec) if name == _RESULT else None))
    sys.stdout.flush()
    print(
        _summary(entry, figures, arguments.stage),
        *(f"wrote {name} to {path}" for name, path in saved.items()),
        sep="\n",
        file=sys.stderr,
    )
    return 0


def _find(program: Compilation, name: str) -> _Entry:
    part, symbol = execution.find_function(program, name)
    return _Entry(part, part.ir.functions[symbol])


def _choose(program: Compilation, arguments: argparse.Namespace) -> _Entry:
    if arguments.kernel is not None:
        return _find(program, arguments.kernel)
    if len(program.parts) > _MOST_PARTS and len(program.kernels) > 1:
        raise shared.UsageError(f"pick a function with --kernel: {listed(program.kernels)}")
    symbols = dict.fromkeys(symbol for part in program.parts for symbol in part.symbols)
    entries = [_find(program, symbol) for symbol in symbols]
    if not entries:
        raise SimulationError("the file defines no function that can be run; a static one cannot be", program.place)

    # Kernels go before the helpers that they call, even if the arguments are miscounted.
    entries = [entry for entry in entries if entry.function.is_kernel == (arguments.exec is None)] or entries
    entries = [entry for entry in entries if len(entry.function.parameters) == len(arguments.values)] or entries
    if len(entries) > 1:
        names = full_names(entry.function.name for entry in entries).values()
        raise shared.UsageError(f"pick a function with --kernel: {listed(names)}")
    return entries[0]


def _read_inputs(entry: _Entry, texts: list[str]) -> list[Any]:
    parameters, per_lane = entry.signature.parameters, not entry.function.is_kernel
    if len(texts) != len(parameters):
        given = f"{len(texts)} {'was' if len(texts) == 1 else 'were'} given"
        hint = "; a list is one argument, so write it without spaces" if any(t.endswith(",") for t in texts) else ""
        raise SimulationError(f"{entry} takes {counted(len(parameters), 'argument')}, but {given}{hint}")
    return [
        words.read_argument(text, number, parameter, per_lane)
        for number, (text, parameter) in enumerate(zip(texts, parameters, strict=True), 1)
    ]


def _read_variables(entry: _Entry, texts: list[str]) -> dict[str, Any]:
    variables = {}
    for name, has_value, text in (text.partition("=") for text in texts):
        if not has_value:
            raise shared.UsageError(f"--global {name}: write NAME=VALUE")
        variable = execution.find_variable(entry.part, name)
        if variable.name in variables:
            raise shared.UsageError(f"--global gives '{name}' two values")
        variables[variable.name] = words.read_variable(text, declaration_of(entry.part.ir, variable))
    return variables


def _buffers(entry: _Entry, inputs: list[Any], variables: dict[str, Any]) -> dict[str, Buffer]:
    """The arrays that the run gets, by their names. A value that does not fit is found here, before a page is begun."""
    converted = convert_arguments(entry.name, entry.signature, inputs, per_lane=not entry.function.is_kernel)
    buffers: dict[str, Buffer] = {}
    for buffer in buffers_in([*converted, *convert_variables(entry.part.ir, variables).values()]):
        if buffer.array is not None and not buffer.pointers:
            is_hidden = buffer.label in buffers  # a variable, by a parameter of its name
            buffers[f"::{buffer.label}" if is_hidden else buffer.label] = buffer
    return buffers


def _output_files(entry: _Entry, buffers: dict[str, Buffer], arguments: argparse.Namespace) -> dict[str, str]:
    """The name of the array that goes to each path. Mistakes are found here, before a long run."""
    signature = entry.signature
    known = {name: name for name in buffers}
    known |= {str(number): p.name for number, p in enumerate(signature.parameters, 1) if p.name in buffers}
    writable = [name for name, buffer in buffers.items() if not buffer.is_const]
    if signature.result is not None:
        known[_RESULT], writable = _RESULT, [_RESULT]

    files = []
    texts = [*arguments.values, *(text.partition("=")[2] for text in arguments.globals)]
    inputs = [*texts, *(word for text in texts for word in re.split(r"\s*[,{}()]\s*", text))]
    for output in arguments.outputs:
        name, has_name, path = output.partition("=")
        if not has_name and len(writable) == 1:
            name, path = writable[0], output
            if any(is_same_file(path, text) for text in inputs):
                raise shared.UsageError(f"'{path}' is an input; to overwrite it, write -o {name}={path}")
        if name not in known or not path:
            choices = ", ".join(dict.fromkeys(known.values())) or "none"
            raise shared.UsageError(f"-o {output}: write NAME=FILE; the outputs of '{entry.name}' are: {choices}")
        files.append((path, known[name]))

    paths = [path for path, _ in files] + ([arguments.html] if arguments.html else [])
    for path in paths:
        sources = [arguments.file, *(inputs if path is arguments.html else ())]
        if any(is_same_file(path, source) for source in sources):
            raise shared.UsageError(f"the output '{path}' is an input file")
    shared.check_outputs(paths)
    return dict(files)


def _launch(
    entry: _Entry, inputs: list[Any], variables: dict[str, Any], arguments: argparse.Namespace
) -> tuple[Any, Any]:
    """Returns a plain function's result, and the report."""
    name, is_kernel = entry.function.name, entry.function.is_kernel
    if is_kernel and arguments.exec is not None:
        raise shared.UsageError(f"--exec is for a plain function, and '{entry.name}' is a kernel: use --block")
    if not is_kernel and (arguments.grid or arguments.block):
        raise shared.UsageError(f"--grid and --block are for a kernel, and '{entry.name}' is a plain function")
    if not is_kernel and arguments.shared_bytes:
        raise shared.UsageError(f"--shared-bytes is for a kernel, and '{entry.name}' is a plain function")

    part = entry.part.shown if arguments.trace or arguments.html else entry.part

    def start(inputs: list[Any], settings: execution.Settings) -> tuple[Any, Any]:
        if is_kernel:
            return None, execution.run_kernel(part, name, inputs, settings, arguments.grid, arguments.block)
        return execution.call_function(part, name, inputs, settings, arguments.exec)

    def run_again(settings: execution.Settings) -> None:
        """The first run has written to its buffers."""
        start(
            _read_inputs(entry, arguments.values), settings._replace(globals=_read_variables(entry, arguments.globals))
        )

    def write_page(error: Error | None = None) -> None:
        if watcher and arguments.html and (page := watcher.page(run_again, error)):
            shared.write_file(arguments.html, page)

    trace = (sys.stderr if arguments.json else sys.stdout) if arguments.trace else None
    watcher: Watcher | None = None
    try:
        with progress_bar("workgroups", wanted=not trace) as progress:
            settings = execution.Settings(
                arguments.stage, arguments.max_steps, arguments.device, None, progress, arguments.sanitize
            )._replace(globals=variables, shared_bytes=arguments.shared_bytes, on_output=partial(_show, arguments))
            if trace or arguments.html:
                watcher = Watcher(part, name, settings, arguments.watch)
            outcome = start(inputs, watcher.settings(trace) if watcher else settings)
    except Error as error:
        write_page(error)
        raise
    if watcher:
        watcher.require_wave()
        write_page()
    return outcome


def _show(arguments: argparse.Namespace, output: str) -> None:
    """What printf wrote. In JSON it is part of the report, on failure too."""
    arguments.printed = output
    if not arguments.json:
        print(output, end="", flush=True)


def _active_lanes(result: Array, exec: int | None) -> Array | None:
    if exec is None or result.ndim != 1:
        return None
    return np.array([exec >> lane & 1 for lane in range(len(result))], bool)


def _summary(entry: _Entry, figures: dict[str, Any], stage: str) -> str:
    if "instructions" not in figures:
        time = f" in {1000 * figures['seconds']:.3f} ms" if "seconds" in figures else ""
        return f"ran '{entry.name}' on {figures['device']}, with subgroups of {figures['wave']}{time}"
    stage = "final" if entry.part.unit.code_object else stage
    waves, instructions = figures["waves"], figures["instructions"]
    return (
        f"simulated '{entry.name}' on {entry.part.target}: "
        f"{counted(waves, 'wave')}, {counted(instructions, 'instruction')} at stage {stage}"
    )
