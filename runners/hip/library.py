"""Builds `forward.c` into the library that a program loads. That is done once, and kept in the user's cache."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

import platformdirs

from wavecc.common import children
from wavecc.common.diagnostics import Error

_FOLDER = Path(__file__).parent
NAMES = (_FOLDER / "exports.txt").read_text().partition("\n")[2].split()
_COMPILERS = ("cc", "clang-22", "clang", "gcc")
# A program names the version of each symbol. The loader wants those versions to exist, but takes a symbol without one.
_VERSIONS = ["hip_profiler_ext", *(f"hip_{major}.{minor}" for major in range(4, 8) for minor in range(32))]


def is_registration(name: str) -> bool:
    """Such calls come by the thousand before `main`, so the library only keeps a list of them."""
    return name.startswith(("__hipRegister", "__hipUnregister"))


def library() -> bytes:
    source = (_FOLDER / "forward.c").read_text()
    for number, name in enumerate(NAMES):
        is_urgent = not is_registration(name) or name == "__hipRegisterManagedVar"
        source += f"EXPORT({name}, {number}, {is_registration(name):d}, {is_urgent:d})\n"
    key = hashlib.sha256(repr((source, _VERSIONS, os.uname().machine, os.confstr("CS_GNU_LIBC_VERSION"))).encode())
    path = platformdirs.user_cache_path("wavecc") / f"hip-{key.hexdigest()[:16]}.so"
    with suppress(OSError):
        return path.read_bytes()
    built = _build(source)
    with suppress(OSError):  # then it is built each time
        path.parent.mkdir(parents=True, exist_ok=True)
        (draft := path.with_suffix(f".{os.getpid()}")).write_bytes(built)
        draft.replace(path)
    return built


def _build(source: str) -> bytes:
    import tempfile

    if not (compiler := next(filter(None, map(shutil.which, _COMPILERS)), None)):
        raise Error(f"exec needs a C compiler on its first run, and PATH has none of {', '.join(_COMPILERS)}")
    with tempfile.TemporaryDirectory(prefix="wavecc-") as folder:
        Path(folder, "versions").write_text("".join(f"{version} {{}};\n" for version in _VERSIONS))
        linking = ["-pthread", "-ldl", f"-Wl,--version-script={folder}/versions,-z,nodelete,-Bsymbolic"]
        try:
            command = [compiler, "-shared", "-fPIC", "-w", "-x", "c", "-", *linking, "-o", f"{folder}/library"]
            children.run(command, source.encode(), 300, {"TMPDIR": folder})
        except children.Death as death:
            raise Error(f"{compiler} cannot build the stand-in for HIP's runtime:\n{death.log.strip()}") from None
        return Path(folder, "library").read_bytes()
