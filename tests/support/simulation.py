"""MIR for the simulator's tests, made by stock clang and llc or written out, and the same C built for the host."""

import ctypes
import functools
import subprocess
import tempfile
import textwrap
from pathlib import Path

from support.tools import need
from wavecc.backend.llvm import tools
from wavecc.backend.mir.parser import parse_module
from wavecc.backend.mir.printer import print_module
from wavecc.backend.objects.code import CodeObject
from wavecc.runners.simulator.runner import Simulator

STAGES = {"selected": "finalize-isel", "allocated": "branch-relaxation", "final": "finalize-isel"}
KERNEL_MACROS = """\
#define KERNEL __attribute__((amdgpu_kernel)) void
#define SHARED __attribute__((address_space(3), loader_uninitialized))
#define THREAD __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#line 1 "test.c"
"""
_EXACT = ["-ffp-contract=off", "-fwrapv", "-fno-math-errno", "-fno-strict-aliasing", "-w"]


def _run(command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@functools.cache
def _ir(source, target, wave, level, flags):
    features = ["-Xclang", "-target-feature", "-Xclang", "-real-true16", *["-mwavefrontsize64"] * (wave == 64)]
    command = [need("clang-22"), "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", f"-O{level}", *features]
    options = [*_EXACT, "-gline-tables-only", "-S", "-emit-llvm", "-x", "c", *flags, "-o-", "-"]
    return _run([*command, *options], KERNEL_MACROS + textwrap.dedent(source).lstrip("\n"))


@functools.cache
def build(source, target="gfx1100", wave=None, stage="selected", level=2, flags=(), llc_flags=()):
    command, text = [need("llc-22"), f"-O{level}", *llc_flags], _ir(source, target, wave, level, flags)
    module = parse_module(_run([*command, f"-stop-after={STAGES[stage]}"], text))
    if stage != "final":
        return module
    data = subprocess.run([*command, "-filetype=obj"], input=text.encode(), capture_output=True, check=True).stdout
    return CodeObject(tools.link(data, "test.o"), "test.o", module)


@functools.cache
def host_library(source):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "host.so"
        _run([need("gcc"), "-O1", *_EXACT, "-shared", "-fPIC", "-x", "c", "-", "-o", str(library), "-lm"], source)
        return ctypes.CDLL(str(library))


def written(body, target="gfx1100", wave=32, signature="i32 @f(i32 %a, i32 %b)"):
    """A file `edited.mir` with one plain function, whose body starts on line 10."""
    text = f"""\
--- |
  define {signature} #0 {{
    unreachable
  }}
  attributes #0 = {{ "target-cpu"="{target}" "target-features"="+wavefrontsize{wave}" }}
---
name: f
body: |
  bb.0:
{textwrap.indent(textwrap.dedent(body).strip(), "    ")}
...
"""
    return parse_module(text, "edited.mir")


def call_function(module, name, arguments, exec=None, **settings):
    return Simulator(module, **settings).call(name, arguments, exec)


def run_kernel(module, name, arguments, grid, block, **settings):
    return Simulator(module, **settings).run(name, arguments, grid, block)


def allocated_mir(program):
    """What `llc` makes of a program's MIR by the end of register allocation."""
    command = [need("llc-22"), "-x", "mir", "-start-after=finalize-isel", f"-stop-after={STAGES['allocated']}"]
    return _run([*command, f"-mcpu={program.target}", "-o", "-"], print_module(program._compilation.code._plain_mir))
