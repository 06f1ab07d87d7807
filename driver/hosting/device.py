"""The process that serves one process of the program. It sends what it has to say to the supervisor."""

import logging
import os
import signal
import socket
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

from wavecc.backend.objects.code import CodeObject
from wavecc.common.diagnostics import Diagnostic, Error
from wavecc.common.sources import Sources
from wavecc.driver.mangling import with_source_names
from wavecc.driver.progress import progress_bar
from wavecc.runners.hip.journal import Kind, Replay
from wavecc.runners.hip.runtime import Settings
from wavecc.runners.hip.server import serve
from wavecc.runners.interface import Progress
from wavecc.runners.simulator.findings import Findings
from wavecc.runners.simulator.options import LaunchOptions

_NO_LINES = "this code has no line table; compile it with -g or -gline-tables-only, and reports name their lines"


def run_device(connection: socket.socket, pid: int, settings: Settings, pipe: Connection, wants_page: bool) -> None:
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):  # the supervisor ends it
        signal.signal(number, signal.SIG_IGN)
    logging.getLogger("wavecc").disabled = True
    with closing(_Journal(pipe, wants_page, settings.sanitize)) as journal:
        serve(connection, pid, settings, journal)


class _Journal:
    """A `journal.Journal`. Each message is the name of a method of `Ledger`, and its arguments."""

    def __init__(self, pipe: Connection, wants_page: bool, sanitize: str) -> None:
        self._pipe, self.wants_page, self._sanitize = pipe, wants_page, sanitize
        self._told: set[Hashable] = set()
        self._sources = Sources()
        self._counts: dict[str, Counter[str]] = {}
        self._long_launch: ExitStack | None = None
        self._bar: Progress | None = None

    def _ask(self, *message: object) -> Any:
        self._pipe.send(message)
        return self._pipe.recv()

    def _is_first(self, key: Hashable) -> bool:
        is_first = key not in self._told and self._ask("claim", key)
        self._told.add(key)
        return bool(is_first)

    def tell(self, kind: Kind, key: Hashable, complete: Callable[[], Diagnostic]) -> None:
        if not self._is_first(key):
            return
        diagnostic = complete()
        if diagnostic.location and not diagnostic.location.line and self._is_first(_NO_LINES):
            diagnostic = diagnostic._replace(notes=(*diagnostic.notes, Diagnostic("note", _NO_LINES)))
        for each in (diagnostic, *diagnostic.notes):
            if each.location and each.location.line and os.path.isfile(each.location.file):
                with suppress(Error):
                    self._sources.read(each.location.file)
        self._ask("report", kind, with_source_names(str(self._sources.quote(diagnostic))))

    def progress(self, symbol: str, done: int, total: int) -> None:
        if not self._long_launch:
            self._long_launch = ExitStack()
            self._ask("launching", os.getpid(), symbol)
            self._long_launch.callback(self._ask, "launching", os.getpid(), None)
            self._bar = self._long_launch.enter_context(progress_bar("workgroups"))
        if self._bar:
            self._bar(done, total)

    def launched(self, symbol: str, waves: int, instructions: int) -> None:
        self._counts.setdefault(symbol, Counter()).update(launches=1, waves=waves, instructions=instructions)
        self._end_launch()

    def _end_launch(self) -> None:
        if self._long_launch:
            self._long_launch.close()
        self._long_launch = None

    def close(self) -> None:
        self._end_launch()
        self._ask("add_counts", self._counts)

    def show(self, module: CodeObject, symbol: str, options: LaunchOptions, replay: Replay) -> None:
        from wavecc.driver import execution, inputs
        from wavecc.driver.compilation import compile_source
        from wavecc.driver.views.watcher import Watcher

        self.wants_page = False
        if not self._is_first("page"):
            return
        program = compile_source(str(module.file), module.data, inputs.Options(language="hsaco"))
        code, watcher = program.module("final"), Watcher(program, symbol, execution.Settings("final"), None)
        assert isinstance(code, CodeObject)

        def run(settings: execution.Settings) -> None:
            findings = None if self._sanitize == "off" else Findings(listener=settings.on_finding)
            with program.quoting():
                replay(
                    code, replace(options, observer=settings.observer, findings=findings, on_fault=settings.on_fault)
                )

        failure = None
        try:
            run(watcher.settings(None))
        except Error as error:
            failure = error
        self._ask("keep_page", watcher.page(run, failure))
