"""The flags that say how to compile. The commands take them, and so does a regression file's OPTIONS line."""

import argparse
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from wavecc.driver.inputs import Options

# Each `dest` is a field of Options.
_FLAGS: dict[str, dict[str, Any]] = {
    "-O": {"dest": "optimization", "type": int, "choices": range(4), "help": "optimisation level (default: 2)"},
    "-I": {"dest": "include_dirs", "action": "append", "metavar": "DIR", "help": "search DIR for headers"},
    "-D": {"dest": "defines", "action": "append", "metavar": "NAME[=VALUE]", "help": "define a macro"},
    "-Werror": {"dest": "werror", "action": "store_true", "help": "treat warnings as errors"},
    "--workgroup-scope": {
        "dest": "workgroup_scope",
        "action": "store_true",
        "help": "lower gpu.all_reduce to one SPIR-V instruction, as mlir-opt does",
    },
    "--rocm-path": {"dest": "rocm_path", "metavar": "DIR", "help": "where ROCm is, for clang (default: ROCM_PATH)"},
    "-Xclang-arg": {"dest": "clang_args", "action": "append", "metavar": "ARG", "help": "pass ARG to clang"},
}
# OPTIONS takes these too, which say how to run.
SANITIZE_FLAGS = {f"--sanitize={mode}": mode for mode in ("off", "warn", "error")}


def add_to(parser: argparse.ArgumentParser) -> None:
    for flag, row in _FLAGS.items():
        default = getattr(Options(), row["dest"])
        parser.add_argument(flag, **row, default=list(default) if row.get("action") == "append" else default)


def options_of(arguments: argparse.Namespace) -> Options:
    given = {name: value for name, value in vars(arguments).items() if name in Options._fields}
    fields: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
    return Options(**fields)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def joined(words: Iterable[str]) -> Iterator[str]:
    """Makes one word of a flag and its value, which may then start with a dash."""
    rest = iter(words)
    for word in rest:
        value = next(rest, None) if "metavar" in _FLAGS.get(word, ()) else None
        yield from [word] if value is None else [_with_value(word, value)] if value else [word, value]


def _with_value(flag: str, value: object) -> str:
    return f"{flag}{'=' if len(flag) > 2 else ''}{value}"


def read(words: Iterable[str]) -> tuple[tuple[str, ...], Options]:
    """The flags, each as one word, and what they say. A ValueError names one that is wrong."""
    parser, arguments = _Parser(add_help=False, allow_abbrev=False), argparse.Namespace()
    add_to(parser)
    flags = tuple(joined(words))
    for flag in flags:
        if flag in SANITIZE_FLAGS:
            continue
        try:
            if not flag.startswith(tuple(_FLAGS)):  # argparse takes `-W` for `-Werror`, even without abbreviations
                raise ValueError
            parser.parse_args([flag], arguments)
        except ValueError:
            known = ", ".join([*map(_form, _FLAGS), "--sanitize=error"])
            raise ValueError(f"unknown option '{flag}'; the options are {known}") from None
    return flags, options_of(arguments)


def _form(flag: str) -> str:
    if choices := _FLAGS[flag].get("choices"):
        return f"{flag}{choices[0]} to {flag}{choices[-1]}"
    return _with_value(flag, _FLAGS[flag]["metavar"]) if "metavar" in _FLAGS[flag] else flag


def spell(options: Options) -> Iterator[str]:
    """The flags that `read` takes for these options."""
    for flag, row in _FLAGS.items():
        value = getattr(options, row["dest"])
        if row.get("action") == "store_true":
            yield from [flag] if value else []
        elif value is not None:
            yield from (_with_value(flag, each) for each in (value if row.get("action") == "append" else [value]))
