"""The main job, from an install and outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import wavecc
from support import ROOT
from support.tools import need

PIP = [sys.executable, "-m", "pip", "-q"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "tests", "docs")
    shutil.copytree(ROOT, folder, symlinks=True, ignore=ignored, dirs_exist_ok=True)
    return folder


def assert_main_job_works(requirement, folder):
    site = folder / "site"
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, requirement)
    shutil.copy(ROOT / "examples" / "max.c", folder)
    # An empty PATH shows that neither llc nor any other program is needed.
    options = {"cwd": folder, "env": {**os.environ, "PYTHONPATH": str(site), "PATH": ""}}
    assert run(sys.executable, "-c", "import wavecc; print(wavecc.__file__)", **options).startswith(str(site))
    command = (sys.executable, site / "bin" / "wavecc")
    assert "call i32 @llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32(" in run(
        *command, "compile", "max.c", **options
    )
    run(*command, "compile", "max.c", "-o", "max.mir", **options)
    assert "DS_BPERMUTE_B32" in (folder / "max.mir").read_text()
    assert "umax_i32" in run(*command, "check", "max.mir", **options)
    assert sorted(os.listdir(run(*command, "include-dir", **options).strip())) == ["wave_reduce.h", "wavecc.hpp"]


def assert_cmake_finds_the_headers(prefix, version, folder):
    """By the folder of the `wavecc` command on PATH, as in an activated environment."""
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(user LANGUAGES NONE)
        find_package(wavecc {version} EXACT REQUIRED)
        get_target_property(headers wavecc::wavecc INTERFACE_INCLUDE_DIRECTORIES)
        file(WRITE found "${{headers}}")""")
    path = f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
    run(need("cmake"), "-B", "build", cwd=folder, env={**os.environ, "PATH": path})
    headers = Path((folder / "found").read_text())
    assert headers.is_relative_to(prefix)
    assert (headers / "wavecc.hpp").read_text() == (ROOT / "include/wavecc.hpp").read_text()


def test_wheel(checkout, tmp_path):
    found = os.walk(checkout / "src/wavecc", followlinks=True)
    sources = {str(Path(folder, name).relative_to(checkout / "src")) for folder, _, names in found for name in names}
    run(*PIP, "wheel", *OFFLINE, "-w", tmp_path, checkout)
    (wheel,) = tmp_path.glob("*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if not name.startswith("wavecc-")}
    assert packed == sources
    assert_main_job_works(wheel, tmp_path)
    assert_cmake_finds_the_headers(tmp_path / "site", wheel.name.split("-")[1], tmp_path)


def test_git_url(checkout, tmp_path):
    git = (need("git"), "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "-m", "Snapshot")
    assert_main_job_works(f"git+{checkout.as_uri()}", tmp_path)


def test_the_tests_run_the_checkout():
    assert Path(wavecc.__file__).resolve().is_relative_to(ROOT.resolve()), "install with pip install -e"


def test_compiling_c_imports_nothing_heavy():
    script = "import sys, wavecc; wavecc.compile('int f(int v) { return v; }').emit('mir'); print(*sys.modules)"
    modules = set(run(sys.executable, "-c", script).split())
    assert "wavecc.frontend.c" in modules
    assert not modules & {"numpy", "llvmlite.binding", "iree", "vulkan", "filecheck", "tqdm"}
