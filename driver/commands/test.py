"""`wavecc test`."""

import argparse
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from wavecc.common.diagnostics import Diagnostic, Error, Location, diagnostics_of
from wavecc.common.sources import read_bytes
from wavecc.driver.commands import shared
from wavecc.driver.regression import discovery, reader, runner, update


class _Verdict(NamedTuple):
    path: str
    # The failures of each configuration. A file that cannot be read has one, without a name.
    failures: dict[str, list[Diagnostic]]
    updated: bool = False

    @property
    def ok(self) -> bool:
        return not any(self.failures.values())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="+", help="a regression file, or a folder to search for them")
    parser.add_argument("--update", action="store_true", help="rewrite the expectations that are not met")
    parser.add_argument("--json", action="store_true", help="print the report as one JSON object")


def run(arguments: argparse.Namespace) -> int:
    verdicts = []
    for path in dict.fromkeys(_files(arguments.paths)):
        try:
            verdicts.append(_test(path, arguments.update))
        except Error as error:
            verdicts.append(_Verdict(path, {"": list(diagnostics_of(error))}))
        if not arguments.json:
            _print(verdicts[-1])
    failed = sum(not verdict.ok for verdict in verdicts)
    if arguments.json:
        shared.print_json({"ok": not failed, "files": list(map(_as_json, verdicts))})
    else:
        counts = {"passed": len(verdicts) - failed, "failed": failed, "updated": sum(v.updated for v in verdicts)}
        print(", ".join(f"{count} {word}" for word, count in counts.items() if count))
    return 1 if failed else 0


def _files(paths: list[str]) -> Iterator[str]:
    for path in paths:
        if not os.path.isdir(path):
            yield path
        elif found := list(discovery.files_under(path)):
            yield from found
        else:
            raise Error("no file in this folder has a 'WAVECC-TEST: 1' comment", Location(path))


def _test(path: str, may_update: bool) -> _Verdict:
    data = read_bytes(path)
    file = reader.read(path, data)
    outcomes = [runner.run(file, configuration) for configuration in file.configurations]
    is_stale = may_update and any(outcome.failures for outcome in outcomes)
    if is_stale and (new := update.updated(file, data, outcomes)) != data:
        reader.read(path, new)  # never write what cannot be read back
        shared.write_file(path, new)
        return _test(path, False)._replace(updated=True)
    return _Verdict(path, {str(o.configuration): [failure.diagnostic for failure in o.failures] for o in outcomes})


def _print(verdict: _Verdict) -> None:
    if verdict.ok:
        count = len(verdict.failures)
        print(
            "UPDATED" if verdict.updated else "PASS", verdict.path + (f" ({count} configurations)" if count > 1 else "")
        )
    alike: dict[tuple[Diagnostic, ...], list[str]] = {}
    for name, failures in verdict.failures.items():
        if failures:
            alike.setdefault(tuple(failures), []).append(name)
    for diagnostics, names in alike.items():
        print(f"FAIL {verdict.path}" + (f" ({', '.join(names)})" if any(names) else ""), *diagnostics, "", sep="\n")


def _as_json(verdict: _Verdict) -> dict[str, Any]:
    runs = [
        {"configuration": name, "ok": not failures, "diagnostics": shared._diagnostics_json(failures)}
        for name, failures in verdict.failures.items()
    ]
    return {"file": verdict.path, "ok": verdict.ok, "updated": verdict.updated, "runs": runs}
