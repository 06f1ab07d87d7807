"""Runs a regression file in one configuration, and says what it found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from wavecc.common.diagnostics import CompileError, Diagnostic, Error, SimulationError, diagnostics_of, did_you_mean
from wavecc.common.sources import Sources
from wavecc.driver.compilation import compile_source
from wavecc.driver.mangling import with_source_names
from wavecc.driver.regression import patterns
from wavecc.driver.regression.directives import Directive
from wavecc.driver.regression.model import Configuration, Emit, Execution, Expectation, Expected, TestFile
from wavecc.driver.regression.reader import blaming
from wavecc.driver.values.expressions import Evaluator

if TYPE_CHECKING:
    from wavecc.driver.regression.execution import Results

_UPDATE_ADVICE = "`wavecc test --update` writes"


class Failure(NamedTuple):
    diagnostic: Diagnostic
    directive: Directive | None = None  # the one that is not met, or the step that lacks one


@dataclass
class Outcome:
    configuration: Configuration
    failures: list[Failure] = field(default_factory=list)
    # What happened, for `--update`. Steps go by their line.
    wave: int | None = None
    unexpected: list[Diagnostic] = field(default_factory=list)
    outputs: dict[int, str] = field(default_factory=dict)
    results: "dict[int, Results]" = field(default_factory=dict)
    faults: dict[int, list[Diagnostic]] = field(default_factory=dict)

    def report(self) -> str:
        return "\n".join(str(failure.diagnostic) for failure in self.failures)


def run(file: TestFile, configuration: Configuration) -> Outcome:
    return _Run(file, configuration).run()


def one_line(text: str) -> str:
    return " ".join(text.split())


def _says(diagnostic: Diagnostic, directive: Directive) -> bool:
    """A stored file may have the mangled name of a function that messages call by its source name."""
    texts = directive.text, with_source_names(directive.text, quote="")
    return any(text in one_line(part.message) for part in (diagnostic, *diagnostic.notes) for text in texts)


class _Run:
    def __init__(self, file: TestFile, configuration: Configuration) -> None:
        self._file, self._configuration = file, configuration
        self._outcome = Outcome(configuration)
        self._sources = Sources()
        self._sources.add(file.path, file.text)

    def run(self) -> Outcome:
        expected = [each for each in self._file.diagnostics if self._configuration.meets(each.directive)]
        steps = [step for step in self._file.steps if self._configuration.meets(step.directive)]
        errors = [each.directive for each in expected if each.directive.name == "ERROR"]
        compiled = self._compile(expected, go_on=bool(errors) or not steps)
        if errors and steps:
            self._fail(steps[0].directive, f"this never runs, since line {errors[0].line} expects an error")
        elif not expected and not steps and compiled:
            message = "this file tests nothing" if not self._file.steps else "no directive holds in this configuration"
            self._fail(self._file.version, f"{message}: add an EMIT, CALL, LAUNCH, ERROR or WARNING")
        for step in steps if compiled else ():
            try:
                self._emit(step) if isinstance(step, Emit) else self._execute(step)
            except Error as error:
                self._report(step.directive, error)
        return self._outcome

    def _add(self, diagnostic: Diagnostic, directive: Directive | None = None) -> None:
        failure = Failure(self._sources.quote(diagnostic), directive)
        if failure not in self._outcome.failures:
            self._outcome.failures.append(failure)

    def _fail(self, directive: Directive, message: str, *notes: Diagnostic) -> None:
        self._add(Diagnostic("error", message, directive.location, notes=notes), directive)

    def _report(self, directive: Directive, error: Error) -> None:
        causes = diagnostics_of(error)
        if causes[0].location and causes[0].location.line and isinstance(error, CompileError):
            for cause in causes:
                self._add(cause)
        else:
            self._fail(directive, f"this {directive.name} fails", *causes)

    def _compile(self, expected: list[Expected], go_on: bool) -> bool:
        """With `go_on` the back end runs too, since some errors are found only there."""
        diagnostics: list[Diagnostic] = []
        try:
            self._program = compile_source(self._file.path, self._file.source, self._configuration.options)
            self._outcome.wave = self._program.wave
            diagnostics += self._program.warnings
            if go_on:
                for part in self._program.parts:
                    if part.target.is_spirv:
                        part.emit("spv")
                    else:
                        with part.quoting():
                            part.module("mir")
                        part.code.verify()
        except CompileError as error:
            diagnostics += diagnostics_of(error)

        for each in expected:
            if not any(self._accounts_for(each, diagnostic) for diagnostic in diagnostics):
                place = f" on line {each.line}" if each.line else ""
                self._fail(each.directive, f"there is no such {each.directive.name.lower()}{place}")
        for diagnostic in diagnostics:
            if diagnostic.severity != "note" and not any(self._accounts_for(each, diagnostic) for each in expected):
                self._outcome.unexpected.append(diagnostic)
                self._add(diagnostic._replace(severity=f"unexpected {diagnostic.severity}"))
        return all(diagnostic.severity != "error" for diagnostic in diagnostics)

    def _accounts_for(self, expected: Expected, diagnostic: Diagnostic) -> bool:
        """A diagnostic that has no line in this file may be expected anywhere."""
        place = diagnostic.location
        is_in_place = not place or place.file != self._file.path or place.line in (0, expected.line)
        is_of_kind = diagnostic.severity == expected.directive.name.lower()
        return is_in_place and is_of_kind and _says(diagnostic, expected.directive)

    def _emit(self, step: Emit) -> None:
        kind = step.directive.text
        output = self._program.emit(kind)
        checks = list(filter(self._configuration.meets, step.checks))
        if isinstance(output, bytes):  # that it can be written is the test
            if checks:
                self._fail(checks[0], f"{kind} is binary, so it cannot have CHECK lines")
            return
        self._outcome.outputs[step.directive.line] = output
        if not checks:
            self._fail(step.directive, f"this EMIT has no CHECK line; {_UPDATE_ADVICE} them")
        elif found := patterns.mismatch(checks, output, kind):
            self._add(found, step.directive)

    def _execute(self, step: Execution) -> None:
        from wavecc.driver.regression import execution, sites

        if step.directive.name == "SITE":
            if (counterexample := sites.replay(self._program, step)) is not None:
                table = Diagnostic("note", str(counterexample))
                self._fail(step.directive, "the call site does not give the reference's result", table)
            return
        expectations = [each for each in step.expectations if self._configuration.meets(each.directive)]
        faults = list(filter(self._configuration.meets, step.faults))
        if faults and expectations:
            self._fail(faults[0], "a run that ends in a FAULT has no result to EXPECT")
        for stage in ["mir"] if self._program.target.is_spirv else self._file.stages:
            when = f" at stage {stage}" if self._file.stages != ["mir"] else ""
            try:
                results = execution.execute(self._program, step, stage, self._configuration.sanitize)
            except SimulationError as error:
                self._judge_fault(step, faults, list(diagnostics_of(error)), when)
                continue
            self._outcome.results.setdefault(step.directive.line, results)
            for fault in faults:
                self._fail(fault, f"the run{when} succeeds")
            if not faults and not expectations:
                self._fail(step.directive, f"this {step.directive.name} has no EXPECT line; {_UPDATE_ADVICE} one")
            for expectation in expectations:
                for diagnostic in self._compare(expectation, results, when):
                    self._add(diagnostic, expectation.directive)

    def _judge_fault(self, step: Execution, faults: list[Directive], causes: list[Diagnostic], when: str) -> None:
        self._outcome.faults.setdefault(step.directive.line, causes)
        if not faults:
            self._fail(step.directive, f"this {step.directive.name} fails{when}", *causes)
        for fault in faults:
            if not any(_says(cause, fault) for cause in causes):
                self._fail(fault, f"the run{when} ends in another fault", *causes)

    def _compare(self, expectation: Expectation, results: "Results", when: str) -> Iterator[Diagnostic]:
        from wavecc.driver.regression.results import differences

        directive, buffer, node = expectation
        if buffer not in results:
            names = [name for name in results if name and name != "stdout"]
            hint = did_you_mean(buffer or "", names) or f"; the buffers are: {', '.join(names) or 'none'}"
            raise directive.error((f"there is no buffer '{buffer}'" if buffer else "there is no result") + hint)
        if node is None:
            yield Diagnostic("error", f"this EXPECT has no value; {_UPDATE_ADVICE} it", directive.location)
            return
        with blaming(directive):
            value = Evaluator(self._program.wave).evaluate(node)
        try:
            lines = differences(value, results[buffer])
        except ValueError as error:
            yield Diagnostic("error", f"the expected value {error}", directive.location)
            return
        if lines:
            subject = f"'{buffer}'" if buffer else "the result"
            table = Diagnostic("note", "\n    ".join(["these differ:", *lines[1:]]))
            yield Diagnostic("error", f"{subject}{when} {lines[0]}", directive.location, notes=(table,))
