"""Runs the programs that take over where llvmlite ends: it has no MIR parser, linker or disassembler."""

import re

from wavecc.backend.llvm.jobs import explain_death
from wavecc.common import llvm_tools
from wavecc.common.children import OUT_OF_MEMORY, Death
from wavecc.common.targets import TRIPLE, Target

VERSION = llvm_tools.VERSION

_DUMP = re.compile(  # what `-print-after` logs: the pass, the function, and its code
    r"(?ms)^# \*\*\* IR Dump After [^\n]*\(([-\w]+)\) \*\*\*:\n# Machine code for function (.*?): [\w, ]*$"
    r"(.*?)^# End machine code[^\n]*"
)


def has_llc() -> bool:
    return llvm_tools.find("llc") is not None


def run(tool: str, arguments: list[str], data: bytes, file: str) -> bytes:
    return run_with_warnings(tool, arguments, data, file)[0]


def run_with_warnings(tool: str, arguments: list[str], data: bytes, file: str) -> tuple[bytes, str]:
    try:
        return llvm_tools.run(tool, arguments, data)
    except Death as death:
        raise explain_death(Death(death.cause, _DUMP.sub("", death.log)), file, tool) from None


def _llc_arguments(target: Target, level: int, *options: str) -> list[str]:
    machine = [f"-mtriple={TRIPLE}", f"-mcpu={target.name}", f"-mattr={target.features}", f"-O{level}"]
    return ["-x", "mir", *machine, *options, "-o", "-"]


def llc(mir: str, file: str, target: Target, level: int, *options: str) -> tuple[bytes, str]:
    """Goes on with selected MIR. Gives the output and the log."""
    arguments = _llc_arguments(target, level, "-start-after=finalize-isel", *options)
    return run_with_warnings("llc", arguments, mir.encode(), file)


def dumps(log: str, after: str) -> dict[str, str]:
    """Each function's code, as `-print-after` has logged it for a pass."""
    return {function: code for name, function, code in _DUMP.findall(log) if name == after}


def llc_complaint(mir: str, file: str, target: Target, level: int, *options: str) -> str:
    """What `llc` prints as it fails, or nothing if it succeeds."""
    try:
        llvm_tools.run("llc", _llc_arguments(target, level, *options), mir.encode())
    except Death as death:
        if death.cause == OUT_OF_MEMORY or not death.log:
            raise explain_death(death, file, "llc") from None
        return death.log
    return ""


def link(object_code: bytes, file: str) -> bytes:
    """The code object that the ROCm runtime loads."""
    return run("ld.lld", ["-shared", "--no-undefined", "/dev/stdin", "-o", "-"], object_code, file)
