"""No child outlives wavecc, and one that dies is reported for what happened to it."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import wavecc
from support.devices import need_device
from wavecc.backend.llvm import process
from wavecc.common import children

PLAIN = "int f(int v) { return v + 1; }"
# lavapipe ends a kernel's loops after 65,535 rounds, so the work lies in the grid, too.
ENDLESS = "__attribute__((amdgpu_kernel)) void k(volatile int *p) { while (p[0] == 0) p[1] += 1; }"
SCRIPT = """
import ctypes, os, re
def answer(request):
    print("a library's own output", flush=True)
    return eval(request) if isinstance(request, str) else request
"""
IN_A_THREAD_THAT_ENDS = """
import os, sys, threading, time
from wavecc.common import children
worker = children.Worker("it", sys.argv[1])
thread = threading.Thread(target=worker.ask, args=(1,))
thread.start(), thread.join()
pid = worker.start()
if not os.fork():
    sys.stdin.read()  # a fork that lives on must not keep the worker alive
    os._exit(0)
print(pid, worker.ask("os.getpid()"), flush=True)
worker.ask("re.match('(a+)+b', 'a' * 99)")  # which never gives up the interpreter's lock
"""


@pytest.fixture
def worker(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    worker = children.Worker("the worker", str(tmp_path / "script.py"))
    yield worker
    worker.stop()


def fake_llc(folder, monkeypatch, body):
    (folder / "llc-22").write_text(f"#!/bin/sh\n{body}\n")
    (folder / "llc-22").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def status_of(pid):
    """The fields of /proc/PID/stat after the name: the state, the parent, and so on."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def children_of(pid):
    return [int(name) for name in os.listdir("/proc") if name.isdecimal() and status_of(name)[1:2] == [str(pid)]]


def cpu_seconds(pid):
    return sum(map(int, status_of(pid)[11:13])) / os.sysconf("SC_CLK_TCK")


def assert_they_die_with(parent, pids):
    handles = list(map(os.pidfd_open, pids))
    assert handles and not select.select(handles, [], [], 0)[0]
    parent.kill()
    parent.wait()
    survivors = [handle for handle in handles if not select.select([handle], [], [], 10)[0]]
    for handle in survivors:
        signal.pidfd_send_signal(handle, signal.SIGKILL)
    for handle in handles:
        os.close(handle)
    assert not survivors


def test_a_busy_worker_dies_with_its_process_and_not_with_its_thread(worker):
    command = [sys.executable, "-c", IN_A_THREAD_THAT_ENDS, worker.script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        first, second = map(int, parent.stdout.readline().split())
        wait_for(lambda: cpu_seconds(second) > 0.2)
        assert_they_die_with(parent, [second])
    assert first == second


def test_a_tool_and_its_own_children_die_with_the_command(tmp_path, monkeypatch):
    fake_llc(tmp_path, monkeypatch, "sleep 100; true")
    (tmp_path / "a.c").write_text(PLAIN)
    with subprocess.Popen([sys.executable, "-m", "wavecc", "compile", tmp_path / "a.c", "--emit", "asm"]) as parent:
        sleeping = wait_for(lambda: [pid for child in children_of(parent.pid) for pid in children_of(child)])
        assert_they_die_with(parent, [*children_of(parent.pid), *sleeping])


def test_an_endless_kernel_dies_with_the_command(tmp_path, monkeypatch):
    need_device(monkeypatch)
    (tmp_path / "a.c").write_text(ENDLESS)
    arguments = ["run", tmp_path / "a.c", "zeros:2", "--target", "vulkan", "--grid", "60000,1000", "--block", "64"]
    with subprocess.Popen([sys.executable, "-m", "wavecc", *arguments]) as parent:
        wait_for(lambda: any(cpu_seconds(pid) > 1.5 for pid in children_of(parent.pid)))
        assert_they_die_with(parent, children_of(parent.pid))


@pytest.mark.parametrize("name", ["KILL", "TERM"])
def test_a_killed_tool_is_not_blamed_on_the_source(tmp_path, monkeypatch, name):
    fake_llc(tmp_path, monkeypatch, f"kill -{name} $$")
    with pytest.raises(wavecc.Error, match=f"^error: llc-22 was killed from outside by SIG{name}") as caught:
        wavecc.compile(PLAIN).emit("asm")
    assert type(caught.value) is wavecc.Error


def test_a_crash_names_its_signal(tmp_path, monkeypatch):
    fake_llc(tmp_path, monkeypatch, "kill -SEGV $$")
    with pytest.raises(wavecc.CompileError, match=r"llc crashed \(Segmentation fault.*\) with SIGSEGV"):
        wavecc.compile(PLAIN).emit("asm")


def test_llvm_killed_during_a_job_is_reported_and_replaced():
    os.kill(pid := process._worker.start(), signal.SIGSTOP)
    threading.Timer(1, os.kill, (pid, signal.SIGKILL)).start()
    with pytest.raises(wavecc.Error, match="LLVM was killed from outside by SIGKILL"):
        process.run("normalize", "")
    assert "add" in wavecc.compile(PLAIN).emit("ll")


@pytest.mark.parametrize(
    ("job", "cause"),
    [("ctypes.string_at(0)", "with SIGSEGV"), ("bytes(1 << 60)", "out of memory"), ("os._exit(3)", "exit status 3")],
)
def test_a_death_has_its_cause_and_the_next_job_runs(worker, job, cause):
    with pytest.raises(children.Death) as caught:
        worker.ask(job)
    assert caught.value.cause.endswith(cause)
    assert worker.ask("6 * 7") == 42
    assert worker.log == "a library's own output\n"


def test_data_larger_than_a_pipe_passes_both_ways(worker):
    data = os.urandom(1 << 20)
    assert worker.ask(data) == data
    output, log = children.run(["/bin/sh", "-c", "tee /dev/stderr"], b"x" * (1 << 20), 60)
    assert (output, log) == (b"x" * (1 << 20), "x" * (1 << 20))


def test_a_program_that_cannot_start_is_an_error_and_leaks_nothing(tmp_path):
    before = os.listdir("/proc/self/fd")
    with pytest.raises(wavecc.Error, match="cannot start none: No such file"):
        children.run([str(tmp_path / "none")], b"", 1)
    assert os.listdir("/proc/self/fd") == before
