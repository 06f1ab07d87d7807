"""What a regression file says, once it is read."""

import ast
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from wavecc.common.targets import Target
from wavecc.driver.flags import SANITIZE_FLAGS
from wavecc.driver.inputs import Options
from wavecc.driver.regression.directives import Directive


class Configuration(NamedTuple):
    """One compilation: a target with one OPTIONS line."""

    target: Target | None  # None leaves it to the source, or to the default
    flags: tuple[str, ...]
    options: Options

    @property
    def words(self) -> tuple[str, ...]:
        """What a condition can ask for."""
        return (*str(self.target or "").split(), *self.flags)

    @property
    def sanitize(self) -> str:
        return next((SANITIZE_FLAGS[flag] for flag in reversed(self.flags) if flag in SANITIZE_FLAGS), "off")

    def __str__(self) -> str:
        return " ".join(self.words)

    def meets(self, directive: Directive) -> bool:
        return directive.condition is None or any(map(self.has_all, directive.condition.split(",")))

    def has_all(self, alternative: str) -> bool:
        return all(any(fnmatchcase(word, wanted) for word in self.words) for wanted in alternative.split())


class Expected(NamedTuple):
    """An ERROR or a WARNING."""

    directive: Directive
    line: int | None  # of the code that it is about


@dataclass
class Emit:
    directive: Directive
    checks: list[Directive] = field(default_factory=list)


class Expectation(NamedTuple):
    directive: Directive
    buffer: str | None  # None for the result of a call
    value: ast.expr | None  # None until `--update` fills it in


@dataclass
class Execution:
    """A CALL, a LAUNCH or a SITE."""

    directive: Directive
    function: str
    arguments: list[ast.expr]
    keywords: dict[str, ast.expr]
    expectations: list[Expectation] = field(default_factory=list)
    faults: list[Directive] = field(default_factory=list)


@dataclass
class TestFile:
    __test__ = False  # not a class for pytest to collect

    path: str
    text: str
    source: str  # the text without its directives
    version: Directive
    configurations: list[Configuration]
    stages: list[str]
    diagnostics: list[Expected]
    steps: list[Emit | Execution]
