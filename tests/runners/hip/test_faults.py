"""Planted faults in a whole program, and what `wavecc exec` makes of its processes."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import termios

import psutil
import pytest

from support.programs import SOURCES, WAVECC, build, execute, outcome
from support.tools import need

LINES = (SOURCES / "faults.hip").read_text().splitlines()
PLANTED = {  # the status that the program gets, and how the report starts
    "race": ("hipSuccess", "data race: nothing orders this load by thread 127 with the atomic update"),
    "twins": ("hipSuccess", "data race: nothing orders this store"),
    "barrier": ("hipSuccess", "divergent barrier"),
    "overrun": (
        "hipErrorIllegalAddress",
        r"out-of-bounds store of 4 bytes at offset 400 of allocation 1 \(hipMalloc\)",
    ),
    "host": ("hipErrorIllegalAddress", "out-of-bounds store at 0x"),
    "memset": ("hipSuccess", "uninitialised memory: an undefined value is stored at offset 4 of allocation 1"),
    "branch": ("hipSuccess", "uninitialised memory: a branch depends on an undefined value"),
    "moved": ("hipSuccess", "uninitialised memory: an undefined value is stored at offset 0 of allocation 2"),
    "freed": ("hipErrorIllegalAddress", "use after free: store of 4 bytes at offset 0 of allocation 1"),
    "freed-copy": (
        "hipErrorInvalidValue",
        "use after free: read of 4 bytes at offset 0 of allocation 1.* in hipMemcpy",
    ),
    "long-copy": (
        "hipErrorInvalidValue",
        "out-of-bounds read of 404 bytes .* allocation 1 .*has 400 bytes, in hipMemcpy",
    ),
    "long-fill": ("hipErrorInvalidValue", "out-of-bounds write of 400 bytes at offset 4 .* in hipMemset"),
    "assertion": ("hipErrorAssert", "the assertion `n > 0' failed"),
    "endless": ("hipErrorLaunchTimeOut", "deadlock: lane 0 .* waits for a change at offset 0 of allocation 3"),
}


def at(mark):
    (number,) = (n for n, line in enumerate(LINES, 1) if mark in line.partition(" // ")[2].split(", "))
    return rf"faults\.hip:{number}(:\d+)?: "


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    return build(folder / "faults", "faults.hip", "-gline-tables-only", targets=("gfx942", "gfx1100"))


def each(program, names, *more):
    return ["sh", "-c", f'for name in {" ".join(names)}; do "$0" $name {" ".join(more)}; done', program]


@pytest.mark.parametrize("target", ["gfx942", pytest.param("gfx1100", marks=pytest.mark.long)])
def test_each_is_reported_at_its_line(faults, target, tmp_path):
    done = execute("--target", target, "--report", tmp_path / "r.json", *each(faults, PLANTED))
    assert (done.returncode, done.stdout.split()) == (1, [status for status, _ in PLANTED.values()])
    report = json.loads((tmp_path / "r.json").read_text())
    texts = {kind: iter(report[kind]) for kind in ("findings", "faults")}
    for name, (status, start) in PLANTED.items():
        text = next(texts["findings" if status == "hipSuccess" else "faults"])
        assert re.match(f".*{at(name)}error: {start}", text) and text in done.stderr
        assert re.search(rf"note: process \d+ \({faults}\) ", text)
    assert not report["ok"] and not any(map(list, texts.values()))
    assert re.search(
        f"{at('made')}note: allocation 1 was made here\n.*\n.*\n.*{at('release')}note: .* freed", done.stderr
    )


@pytest.mark.parametrize("target", ["gfx942", pytest.param("gfx1100", marks=pytest.mark.long)])
def test_the_mended_twins_are_silent(faults, target):
    command = each(faults, [*PLANTED, "relayed"], "mended")
    assert outcome("--target", target, *command) == (0, "hipSuccess\n" * (len(PLANTED) + 1), "")


def test_padding_and_unwritten_bytes_may_be_copied(faults):
    assert outcome(faults, "padding") == (0, "hipSuccess\n", "")


def test_an_undefined_value_is_followed_through_launches(faults):
    errors = execute(faults, "relayed").stderr
    assert re.match(
        f"(?s).*{at('moved')}error: uninit.*{at('relayed')}note: the value was read here, from offset 0", errors
    )


def test_modes_statuses_and_counts(faults, tmp_path):
    report = tmp_path / "r.json"
    status, _, errors = outcome("--sanitize", "warn", "--report", report, *each(faults, ["race", "race"]))
    assert status == 0 and errors.count("warning: data race") == 1
    (kernel,) = json.loads(report.read_text())["kernels"]
    assert kernel.pop("instructions") > 0 and kernel == {"name": "total<false>", "launches": 2, "waves": 8}
    assert outcome("--sanitize=off", *each(faults, ["race", "memset", "branch"]))[::2] == (0, "")
    assert execute("--", "sh", "-c", '"$0" overrun; exit 7', faults).returncode == 7
    assert "step limit of 500 instructions" in execute("--max-steps", 500, faults, "long-alone").stderr


def test_the_page_shows_the_first_launch_that_went_wrong(faults, tmp_path):
    page = tmp_path / "p.html"
    assert "is not written" in execute("--html", page, faults, "race", "mended").stderr
    assert not page.exists()
    assert execute("--html", page, *each(faults, ["overrun", "race"])).returncode == 1
    text = page.read_text()
    assert '"function":"fill"' in text and "offset 400 of allocation 1" in text and "out[i] = i;" in text


@pytest.mark.long
def test_without_lines_or_a_known_target(tmp_path):
    errors = execute(*each(build(tmp_path / "bare", "faults.hip"), ["race", "overrun"])).stderr
    assert errors.count("compile it with -g or -gline-tables-only") == 1 and "launches 'total<false>'" in errors
    status, printed, errors = outcome(build(tmp_path / "old", "faults.hip", targets=["gfx803"]), "overrun")
    assert status == 1 and "has code for gfx803, and wavecc cannot run that" in errors, printed


def test_programs_that_get_no_device(tmp_path, faults):
    assert outcome("true") == (
        0,
        "",
        "wavecc: warning: no GPU was simulated: "
        "'true' does not link libamdhip64.so, and started nothing that called it\n",
    )
    (tmp_path / "a.c").write_text('char code[] __attribute__((section(".hip_fatbin"))) = "x"; int main() { return 4; }')
    subprocess.run([need("gcc"), "a.c", "-o", "own"], cwd=tmp_path, check=True)
    status, _, errors = outcome("./own", cwd=tmp_path)
    assert status == 4 and "has device code, but links HIP's runtime statically" in errors
    assert outcome("own", cwd=tmp_path)[::2] == (
        127,
        "own: error: cannot start the program: No such file or directory; to run the one in this folder, write ./own\n",
    )
    assert outcome("./a.c", cwd=tmp_path)[::2] == (126, "./a.c: error: cannot start the program: Permission denied\n")
    assert outcome("cat", input="text")[:2] == (0, "text")
    for flags, cause in ((["--target", "vulkan"], "needs a gfx target"), (["--report", faults], "is an input file")):
        assert cause in execute(*flags, faults).stderr


def test_a_crash_of_the_program(faults):
    status, _, errors = outcome(faults, "crash")
    assert status == 128 + signal.SIGSEGV and "was killed by SIGSEGV" in errors


@pytest.mark.parametrize("victim", ["terminal", "simulator", "program", "wavecc"])
def test_a_long_launch_shows_progress_and_leaves_nothing_behind(faults, victim, tmp_path):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    options = {"stdout": subprocess.PIPE, "stderr": theirs, "start_new_session": True}
    wavecc = subprocess.Popen([*WAVECC, "exec", faults, "long"], env=os.environ | {"TMPDIR": str(tmp_path)}, **options)
    os.close(theirs)
    program, shown = psutil.Process(int(wavecc.stdout.readline())), b""
    while b"workgroups" not in shown:
        shown += os.read(ours, 1000)
    (simulator,) = set(psutil.Process(wavecc.pid).children()) - {program}
    everyone = [simulator, program, *program.children()]
    if victim == "terminal":
        os.killpg(wavecc.pid, signal.SIGINT)
    else:
        {"simulator": simulator, "program": program, "wavecc": wavecc}[victim].kill()
    if victim in ("simulator", "wavecc"):  # the program's own child is no business of wavecc's, or is beyond its reach
        everyone.pop().kill()
    status = wavecc.wait()
    _, alive = psutil.wait_procs(everyone, timeout=2)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == [] and not os.listdir(tmp_path)
    try:
        while select.select([ours], [], [], 0)[0]:
            shown += os.read(ours, 1000)
    except OSError:
        os.close(ours)
    expected, message = {
        "terminal": (130, "interrupted by SIGINT during a launch of 'churn'"),
        "simulator": (1, "the simulator's process was killed by SIGKILL during a launch of 'churn'"),
        "program": (137, "was killed by SIGKILL"),
        "wavecc": (-9, ""),
    }[victim]
    assert status == expected and message in shown.decode()
