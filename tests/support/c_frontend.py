"""Runs the C front end alone, and runs C on the host with gcc."""

import subprocess
import tempfile
from pathlib import Path

from support.tools import need
from wavecc.common.diagnostics import CompileError, diagnostics_of
from wavecc.common.sources import Sources
from wavecc.common.targets import find_target
from wavecc.frontend.c import compile_c

MASKED = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_"


def translate(text, target="gfx1100", wave=None, name="main.c", **options):
    """The IR and the warnings."""
    sources = Sources()
    sources.add(name, text)
    return compile_c(sources, name, find_target(target, wave), **options)


def errors_of(text, *arguments, **options):
    try:
        translate(text, *arguments, **options)
    except CompileError as error:
        return [diagnostic for diagnostic in diagnostics_of(error) if diagnostic.severity == "error"]
    raise AssertionError("the source compiled")


def verified(ir):
    """The IR as LLVM prints it, after its verifier accepted it."""
    result = subprocess.run([need("opt-22"), "-passes=verify", "-S"], input=ir, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def gcc_results(source, functions, inputs):
    """For each `unsigned long function(int)`, its results on the host. Undefined behaviour there is a failure."""
    calls = "".join(f'for (int i = 0; i < {len(inputs)}; i++) printf("%lu\\n", {name}(in[i]));\n' for name in functions)
    main = (
        f"int printf(const char *, ...);\nint main(void) {{\nint in[] = {{{', '.join(map(str, inputs))}}};\n{calls}}}"
    )
    # Without -frounding-math, gcc turns 0.0 - (double)i into a negation, whose zero has the wrong sign.
    flags = ["-w", "-fsigned-char", "-ffp-contract=off", "-frounding-math", "-fsanitize=undefined,float-cast-overflow"]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "host")
        command = [need("gcc"), *flags, "-fsanitize-undefined-trap-on-error", "-xc", "-", "-o", program, "-lm"]
        subprocess.run(command, input=f"{source}\n{main}\n", text=True, check=True)
        numbers = list(map(int, subprocess.run([program], capture_output=True, check=True, timeout=60).stdout.split()))
    return {name: numbers[i * len(inputs) : (i + 1) * len(inputs)] for i, name in enumerate(functions)}
