"""LLVM runs in other processes. Whatever happens to them, the caller gets an error and can go on."""

import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import wavecc
from wavecc.backend.llvm import process

PLAIN = "int f(int v) { return v + 1; }"


def add_constant(number):
    return wavecc.compile(f"int f(int v) {{ return v + {number}; }}").emit("ll")


def test_an_intrinsic_that_llvm_cannot_select_is_an_error():
    text = """define i32 @f(i32 %v) {
      %r = call i32 @llvm.amdgcn.sudot4(i1 1, i32 %v, i1 1, i32 %v, i32 0, i1 0)
      ret i32 %r
    }"""
    with pytest.raises(wavecc.CompileError, match=r"<source>.*(Cannot select|not supported)"):
        wavecc.compile(text, "gfx900", language="ll").emit("mir")
    assert "add" in add_constant(1)


def test_a_killed_worker_is_replaced():
    add_constant(1)
    os.kill(pid := process._worker.start(), signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert "%v, 2" in add_constant(2)


def test_a_worn_worker_is_renewed(monkeypatch):
    add_constant(1)
    first = process._worker.start()
    monkeypatch.setattr(process._worker, "most_jobs", process._worker.jobs)
    add_constant(1)
    assert process._worker.start() != first


def test_a_job_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(process, "JOB_SECONDS", -1)
    with pytest.raises(wavecc.CompileError, match="did not finish"):
        add_constant(1)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("pool", [ThreadPoolExecutor, multiprocessing.get_context("fork").Pool])
def test_threads_and_forks_get_their_own_answers(pool):
    add_constant(1)
    with pool(2) as workers:
        texts = list(workers.map(add_constant, range(100, 108)))
    assert all(f"%v, {number}" in text for number, text in enumerate(texts, 100))
    assert "%v, 7" in add_constant(7)


@pytest.mark.parametrize("kind", ["asm", "hsaco"])
def test_without_llc_the_error_says_what_to_install(kind, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(wavecc.CompileError, match="apt install llvm-22"):
        wavecc.compile(PLAIN).emit(kind)
