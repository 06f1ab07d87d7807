import subprocess
import sys

GOOD = "// WAVECC-TEST: 1\n// TARGETS: gfx942 gfx1100\nint f(int v) { return v + 1; }\n// CALL: f(1)\n// EXPECT: 2\n"


def run_pytest(folder, *flags):
    command = [sys.executable, "-m", "pytest", "-q", "-rA", "-p", "no:hypothesispytest", "-p", "no:xdist", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_pytest_runs_regression_files_in_a_project_of_its_own(tmp_path):
    (tmp_path / "good.c").write_text(GOOD)
    (tmp_path / "bad.c").write_text(GOOD.replace("EXPECT: 2", "EXPECT(wave32): 2\n// EXPECT(wave64): 3"))
    (tmp_path / "typo.c").write_text(GOOD.replace("EXPECT", "EXPCET"))
    (tmp_path / "ordinary.c").write_text("int main(;\n")
    output = run_pytest(tmp_path, "--continue-on-collection-errors")
    assert "1 failed, 3 passed, 1 error" in output
    assert "FAILED bad.c::gfx942-wave64" in output
    assert "bad.c:6:1: error: the result differs" in output
    assert "typo.c:5:1: error: unknown directive 'EXPCET'" in output
    assert "Traceback" not in output


def test_a_project_without_regression_files_never_loads_the_compiler(tmp_path):
    (tmp_path / "ordinary.c").write_text("int main(void);\n")
    (tmp_path / "test_modules.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    loaded = {name for name in sys.modules if name.startswith(('wavecc.', 'numpy', 'filecheck'))}\n"
        "    parts = ('', '.pytest_plugin', '.regression', '.regression.discovery')\n"
        "    assert loaded == {'wavecc.driver' + part for part in parts}\n"
    )
    assert "1 passed" in run_pytest(tmp_path)
