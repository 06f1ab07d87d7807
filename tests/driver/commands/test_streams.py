"""Closed and full streams, failed writes and failed allocations give a message, never a traceback."""

import os
import subprocess
import sys

import pytest

import wavecc
from support.tools import need
from wavecc.cli import main
from wavecc.driver import execution, inputs

SOURCE = "// WAVECC-TEST: 1\nint f(int v) { return v + 1; }\n// CALL: f(1)\n// EXPECT: 2\n"
FULL = "error: cannot write to standard output: No space left on device\n"
CLOSED = "error: cannot write to standard output: Bad file descriptor\n"


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.c").write_text(SOURCE)


def shell(arguments, before=""):
    line = f'{before}\n"$0" -m wavecc {arguments}'
    done = subprocess.run(["sh", "-c", line, sys.executable], capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "command",
    ["compile a.c", "compile none.c --json", "check a.c --json", "run a.c 1 --trace", "test a.c", "builtins", "run -h"],
)
def test_a_full_output(command):
    assert shell(f"{command} >/dev/full") == (1, "", FULL)


@pytest.mark.parametrize("command", ["compile a.c", "include-dir", "--help"])
def test_a_closed_output(command):
    assert shell(f"{command} >&-") == (1, "", CLOSED)


def test_streams_that_are_not_needed_may_be_closed(tmp_path):
    assert shell("compile a.c -o a.ll <&- >&- 2>&-")[0] == 0
    assert "add nsw i32 %v, 1" in (tmp_path / "a.ll").read_text()


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_lost_messages_change_neither_the_status_nor_the_output(redirection):
    assert shell(f"compile none.c {redirection}") == (1, "", "")
    assert shell(f"run a.c 1,2 {redirection}") == (0, "return = [2, 3]\n", "")


def test_a_closed_input():
    assert shell("compile - <&-") == (1, "", "error: cannot read standard input: Bad file descriptor\n")


def test_where_no_file_can_grow_only_the_output_fails():
    need("llc-22"), need("ld.lld-22")
    assert shell("compile a.c --emit hsaco -o /dev/null", "ulimit -f 0") == (0, "", "")
    failure = "a.hsaco: error: cannot write the file: File too large\n"
    assert shell("compile a.c -o a.hsaco", "ulimit -f 0") == (1, "", failure)
    assert os.listdir() == ["a.c"]


def test_a_failed_allocation():
    status, _, errors = shell("run a.c range:500000000", "ulimit -d 1000000")
    assert (status, errors.count("\n")) == (1, 1)
    assert errors.startswith("error: wavecc ran out of memory")


def test_a_failed_allocation_in_the_python_interface(monkeypatch):
    program = wavecc.compile(SOURCE)
    monkeypatch.setattr(inputs, "load", lambda *_: bytes(1 << 60))
    monkeypatch.setattr(execution, "call_function", lambda *_: bytes(1 << 60))
    with pytest.raises(wavecc.CompileError, match="out of memory"):
        wavecc.compile(SOURCE)
    with pytest.raises(wavecc.SimulationError, match="out of memory"):
        program.call("f", 1)


@pytest.mark.parametrize(
    ("command", "suffix", "content"),
    [
        ("compile a.c -o", ".ll", b"define"),
        ("run a.c 1 -o", ".npy", b"NUMPY"),
        ("run a.c 1 --html", ".html", b"<html"),
        ("test --update", ".c", b"EXPECT: [2"),
    ],
)
def test_a_name_may_have_255_bytes(tmp_path, command, suffix, content):
    path = tmp_path / suffix.rjust(255, "x")
    path.write_text(SOURCE.replace("EXPECT: 2", "EXPECT: 3"))
    assert main([*command.split(), path.name]) == 0
    assert content in path.read_bytes()
    assert sorted(os.listdir()) == ["a.c", path.name]
