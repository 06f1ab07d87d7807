"""A fork gets its own answers, wherever another thread happens to be."""

import subprocess
import sys

import pytest

PROGRAM = """
import gc, os, signal, sys, threading, time, warnings
import wavecc

warnings.simplefilter("ignore")
inside, frames = threading.Event(), sys.getrecursionlimit()

def compile():
    return wavecc.compile("int f(int v) { return v + 1; }").emit("mir")

def pause_once(frame, event, _):
    if event == "call" and sys.argv[1] in f"{frame.f_code.co_filename}:{frame.f_code.co_name}":
        sys.setprofile(None)
        inside.set()
        time.sleep(0.3)

threading.Thread(target=lambda: (sys.setprofile(pause_once), compile())).start()
assert inside.wait(60)
if not (pid := os.fork()):
    signal.alarm(30)
    os._exit(0 if "V_ADD" in compile() and gc.isenabled() and sys.getrecursionlimit() == frames else 1)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
"""


@pytest.mark.parametrize(
    "place",
    [
        "frontend/c/parser.py:<module>",
        "frontend/c/__init__.py:_translate",
        "children.py:_pipe",
        "children.py:exchange",
        "jobs.py:select_instructions",  # within cached properties
    ],
)
def test_a_fork_while_another_thread_compiles(place):
    done = subprocess.run([sys.executable, "-c", PROGRAM, place], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
