"""Lets pytest collect regression files. It loads in every project beside wavecc, so it imports the compiler late."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from wavecc.driver.regression import discovery

if TYPE_CHECKING:
    from wavecc.driver.regression.model import Configuration, TestFile


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> RegressionFile | None:
    return RegressionFile.from_parent(parent, path=file_path) if discovery.is_regression_file(str(file_path)) else None


class RegressionFile(pytest.File):
    def collect(self) -> Iterator[RegressionItem]:
        from wavecc.common.diagnostics import Error
        from wavecc.driver.regression import reader

        try:
            file = reader.read(str(self.path))
        except Error as error:
            raise self.CollectError(str(error)) from None
        for configuration in file.configurations:
            name = "-".join(word.lstrip("-") for word in configuration.words) or "default"
            yield RegressionItem.from_parent(self, name=name, file=file, configuration=configuration)


class RegressionItem(pytest.Item):
    """One configuration of a file."""

    def __init__(self, *, file: TestFile, configuration: Configuration, **options: Any) -> None:
        super().__init__(**options)
        self._file, self._configuration = file, configuration

    def runtest(self) -> None:
        from wavecc.driver.regression import runner

        if (outcome := runner.run(self._file, self._configuration)).failures:
            pytest.fail(outcome.report(), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._file.version.line - 1, f"{self.path.name} {self._configuration}".rstrip()
