"""Makes a TestFile of a file's directives. Whatever could never be tested is an error here."""

import ast
import bisect
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product

from wavecc.common.diagnostics import CompileError, Error, Location, diagnostics_of, did_you_mean
from wavecc.common.sources import Sources, read_bytes
from wavecc.common.targets import Target, find_target
from wavecc.driver import flags
from wavecc.driver.compilation import KINDS, STAGES
from wavecc.driver.inputs import Options
from wavecc.driver.regression import directives, patterns
from wavecc.driver.regression.directives import VERSION, Directive
from wavecc.driver.regression.discovery import COMMENT_LEADERS, suffix_of
from wavecc.driver.regression.model import Configuration, Emit, Execution, Expectation, Expected, TestFile
from wavecc.driver.values import expressions

FORMAT_VERSION = 1
MAX_CONFIGURATIONS = 1_000
_SETTINGS = (VERSION, "TARGETS", "OPTIONS", "STAGES")
_KEYWORDS = {
    "CALL": ("exec", "max_steps", "globals"),
    "LAUNCH": ("grid", "block", "max_steps", "globals", "shared_bytes"),
    "SITE": ("exec", "site", "stage", "lowers"),
}


def read(path: str, data: bytes | None = None) -> TestFile:
    """Without `data`, the file is read."""
    sources = Sources()
    text = sources.add(path, read_bytes(path) if data is None else data)
    if suffix_of(path) not in COMMENT_LEADERS:
        raise CompileError(f"a regression file's name ends in one of {', '.join(COMMENT_LEADERS)}", Location(path))
    try:
        return _read(path, text)
    except Error as error:
        raise CompileError(map(sources.quote, diagnostics_of(error))) from None


def _read(path: str, text: str) -> TestFile:
    _require_known_version(path, text)
    found, source, code_lines = directives.scan(path, text)
    if not found or found[0].name != VERSION:
        line = f"{COMMENT_LEADERS[suffix_of(path)][0]} {VERSION}: {FORMAT_VERSION}"
        place = found[0].location if found else Location(path, 1)
        raise CompileError(f"a regression file needs the line '{line}' before any other directive", place)
    if found[0].text != str(FORMAT_VERSION):
        raise found[0].error(f"the version must be {FORMAT_VERSION}, not '{found[0].text}'")
    settings = {name: [directive for directive in found if directive.name == name] for name in _SETTINGS}
    for name in (VERSION, "STAGES"):
        if settings[name][1:]:
            raise settings[name][1].error(f"{name} is already given on line {settings[name][0].line}")

    configurations = _configurations(path, settings["TARGETS"], settings["OPTIONS"])
    file = TestFile(path, text, source, found[0], configurations, _stages(settings["STAGES"]), [], [])
    for directive in found:
        _check_condition(directive, configurations)
        if not directive.text and not directive.name.startswith(("OPTIONS", "EXPECT", "CHECK-EMPTY")):
            raise directive.error(f"{directive.name} needs some text after the colon")
        if directive.name in ("ERROR", "WARNING"):
            index = bisect.bisect_left(code_lines, directive.line)
            file.diagnostics.append(Expected(directive, code_lines[index] if index < len(code_lines) else None))
        elif directive.name not in _SETTINGS:
            with blaming(directive):
                _add_to_steps(file, directive)
    return file


def _require_known_version(path: str, text: str) -> None:
    """This comes first, since a later version may have directives that are unknown here."""
    found = re.search(rf"{VERSION}:[ \t]*(\d{{1,9}})\b", text)
    if found and int(found[1]) > FORMAT_VERSION:
        message = f"this file is of version {found[1]}, and this wavecc reads up to {FORMAT_VERSION}: upgrade wavecc"
        raise CompileError(message, Location(path, text.count("\n", 0, found.start()) + 1))


@contextmanager
def blaming(directive: Directive, subject: str = "") -> Iterator[None]:
    """Gives a ValueError the directive's place."""
    try:
        yield
    except ValueError as error:
        raise directive.error(f"{subject or f'in this {directive.name}:'} {error}") from None


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text.lower())


def _configurations(path: str, targets: list[Directive], options: list[Directive]) -> list[Configuration]:
    all_targets: list[Target | None] = [target for directive in targets for target in _targets(directive)]
    variants = dict(_options(path, directive) for directive in options)
    distinct = list(dict.fromkeys(all_targets)) or [None]
    if len(distinct) * len(variants) > MAX_CONFIGURATIONS:
        raise options[-1].error(f"targets times OPTIONS lines are above the limit of {MAX_CONFIGURATIONS:,}")
    configurations = []
    for target, (words, found) in product(distinct, variants.items() or [((), Options())]):
        if target:
            found = found._replace(target=target.name, wave=target.wave if target.exact_wave else None)
        configurations.append(Configuration(target, words, found._replace(language=suffix_of(path)[1:])))
    return configurations


def _targets(directive: Directive) -> Iterator[Target]:
    """Each target is followed by its wave sizes, if it is not to run in its default one."""
    waves: list[tuple[str, list[int | None]]] = []
    for word in _words(directive.text):
        if not (size := re.fullmatch(r"(?:wave)?(\d{1,4})", word)):
            waves.append((word, []))
        elif waves and word.startswith("wave"):
            waves[-1][1].append(int(size[1]))
        else:
            raise directive.error("a wave size follows its target, as in 'gfx1100 wave32 wave64'")
    if not waves:
        raise directive.error("TARGETS names no target")
    return (find_target(name, wave, directive.location) for name, sizes in waves for wave in sizes or [None])


def _options(path: str, directive: Directive) -> tuple[tuple[str, ...], Options]:
    with blaming(directive):
        words = shlex.split(directive.text)
    try:
        spelled, options = flags.read(words)
    except ValueError as error:
        raise directive.error(f"{error}; targets and wave sizes go in TARGETS") from None
    folders = tuple(os.path.join(os.path.dirname(path), folder) for folder in options.include_dirs)
    rocm = options.rocm_path and os.path.join(os.path.dirname(path), options.rocm_path)
    return spelled, options._replace(include_dirs=folders, rocm_path=rocm)


def _stages(found: list[Directive]) -> list[str]:
    stages = _words(found[0].text) if found else [STAGES[0]]
    for stage in stages or [""]:
        if stage not in STAGES:
            raise found[0].error(f"unknown stage '{stage}'; the stages are {' and '.join(STAGES)}")
    return list(dict.fromkeys(stages))


def _check_condition(directive: Directive, configurations: list[Configuration]) -> None:
    if directive.condition is None:
        return
    if directive.name in _SETTINGS:
        raise directive.error(f"{directive.name} takes no condition")
    for alternative in directive.condition.split(","):
        if not alternative.strip() or not any(configuration.has_all(alternative) for configuration in configurations):
            words = " ".join(dict.fromkeys(word for configuration in configurations for word in configuration.words))
            advice = f"TARGETS and OPTIONS offer: {words}" if words else "list it in TARGETS or OPTIONS"
            raise directive.error(f"the condition '{alternative.strip()}' never holds; {advice}")


def _add_to_steps(file: TestFile, directive: Directive) -> None:
    name, step = directive.name, file.steps[-1] if file.steps else None
    if name == "EMIT":
        if directive.text not in KINDS:
            hint = did_you_mean(directive.text.lower(), KINDS) or f"; use {', '.join(KINDS)}"
            raise directive.error(f"unknown kind '{directive.text}'{hint}")
        file.steps.append(Emit(directive))
        return
    if name in _KEYWORDS:
        file.steps.append(_execution(directive))
        return

    if name.startswith("CHECK"):
        step = next((step for step in reversed(file.steps) if isinstance(step, Emit)), None)
        if step is None:
            raise directive.error(f"{name} needs a line such as 'EMIT: mir' before it, to say which output it is for")
        patterns.parse(directive)
        step.checks.append(directive)
    elif name not in ("EXPECT", "FAULT"):
        raise directive.error("only CHECK lines take {LITERAL}")
    elif not isinstance(step, Execution) or step.directive.name == "SITE":
        raise directive.error(f"{name} must follow a CALL or a LAUNCH")
    elif name == "FAULT":
        step.faults.append(directive)
    else:
        step.expectations.append(_expectation(directive, step))
    if not any(each.meets(directive) and each.meets(step.directive) for each in file.configurations):
        raise directive.error(f"this condition never holds together with that on line {step.directive.line}")


def _execution(directive: Directive) -> Execution:
    # The name is taken apart from the rest, since `in` or `lambda` is a good name in C.
    found = re.fullmatch(r"([\w.$:-]+(?:<.*>)?) ?(\(.*)", directive.text)
    match found and expressions.parse("f" + found[2]):
        case ast.Call(ast.Name(), arguments, keywords) if found:
            named = {keyword.arg or "**": keyword.value for keyword in keywords}
            known = _KEYWORDS[directive.name]
            if len(named) < len(keywords):
                raise ValueError("a keyword is given twice")
            for unknown in sorted(named.keys() - known):
                raise ValueError(f"unknown keyword '{unknown}'; arguments go by position, then {', '.join(known)}")
            return Execution(directive, found[1], arguments, named)
    raise ValueError("expected a function with its arguments, such as f([1, 2], 0x3); results go in an EXPECT line")


def _expectation(directive: Directive, step: Execution) -> Expectation:
    named = re.fullmatch(r"([A-Za-z_$](?:[\w.$]|\[\d+\])*) ?==?(.*)", directive.text)
    buffer, text = (named[1], named[2].strip()) if named else (None, directive.text)
    if not buffer and step.directive.name == "LAUNCH":
        raise ValueError("a kernel has no result: name a buffer, as in 'out = [1, 2]' or 'arg1 = [1, 2]'")
    return Expectation(directive, buffer, expressions.parse(text) if text else None)
