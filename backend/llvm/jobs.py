"""What the back end asks of llvmlite, with LLVM's complaints turned into wavecc's errors."""

import re
from collections.abc import Sequence

from wavecc.backend.llvm import process
from wavecc.common.children import OUT_OF_MEMORY, Death
from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.common.targets import TRIPLE, Target

_BEFORE_STRUCTURING = "amdgpu-unify-divergent-exit-nodes"  # the last pass before StructurizeCFG that has a name here
_LOCATED = re.compile(r"(?m)^(?:error: )?(.+?):(\d+):(\d+): (?:error: )?(.*)")
_IN_FUNCTION = re.compile(r"in function (\S+) .*?\): ")
_NOISE = re.compile(r"LLVM (IR|bitcode) parsing error|PLEASE submit|Stack dump|\s*#?\d+[. ]|\s*$")


def explain(output: str, file: str, stream: str = "") -> CompileError:
    """The error for what an LLVM tool printed. `stream` is its name for the text of `file`, if it was given that."""
    if found := _LOCATED.search(output):
        name, message = found[1], _IN_FUNCTION.sub(r"in '\1': ", found[4])
        if name == stream or not name.startswith(("<string>", "<stdin>", "<unknown>")):
            return CompileError(message, Location(file if name == stream else name, int(found[2]), int(found[3])))
        return CompileError(message, Location(file))
    lines = [re.sub(r"^(LLVM ERROR|error): ", "", line) for line in output.split("\n") if not _NOISE.match(line)]
    first, *others = [line.strip()[:300] for line in lines[:4]] or ["it crashed"]
    notes = tuple(Diagnostic("note", line) for line in others)
    return CompileError(Diagnostic("error", f"LLVM refuses this code: {first}", Location(file), notes=notes))


def explain_death(death: Death, file: str, name: str = "LLVM", stream: str = "") -> CompileError:
    """LLVM ends its process to refuse some code, but then it says why."""
    if death.cause != OUT_OF_MEMORY and re.search("LLVM ERROR: |error: ", death.log):
        return explain(death.log, file, stream)
    notes = tuple(Diagnostic("note", line.strip()[:300]) for line in death.last_words if not _NOISE.match(line))
    return CompileError(Diagnostic("error", f"{name} {death.cause}", Location(file), notes=notes))


def _run(file: str, job: str, *arguments: object) -> str:
    stream = "<string>" if job == "normalize" else ""
    try:
        return process.run(job, *arguments)
    except process.Refusal as refusal:
        raise explain(str(refusal), file, stream) from None
    except Death as death:
        raise explain_death(death, file, stream=stream) from None


def _machine(target: Target, level: int) -> tuple[str, str, str, int]:
    return TRIPLE, target.cpu, target.features, level


def normalize(source: str | bytes, file: str) -> str:
    """Verifies a user's IR or bitcode, and returns it as LLVM prints it."""
    return _run(file, "normalize", source)


def transform(text: str, file: str, target: Target, level: int, passes: Sequence[str], library: str = "") -> str:
    """Links the library's functions in, as internal ones, and runs the passes."""
    return _run(file, "transform", text, library, _machine(target, level), list(passes))


def link(text: str, libraries: list[bytes], file: str) -> str:
    return _run(file, "link", text, libraries)


def optimize(text: str, file: str, target: Target, level: int) -> str:
    return transform(text, file, target, level, ["default"] if level else [])


def prepare_selection(text: str, file: str, target: Target, level: int) -> str:
    """The IR after the code generator's own passes, up to those that structure control flow."""
    mir = _run(file, "generate", text, _machine(target, level), "", _BEFORE_STRUCTURING)
    return mir.partition("\n")[2].partition("\n...\n")[0].replace("\n  ", "\n").lstrip()


def select_instructions(text: str, file: str, target: Target, level: int) -> str:
    """From the IR of `prepare_selection` to the MIR after `finalize-isel`."""
    return _run(file, "generate", text, _machine(target, level), _BEFORE_STRUCTURING, "finalize-isel")
