"""A compiler and lane simulator for masked wave reductions on GPUs.

The names in `__all__` are the public interface. Everything in the submodules may change.
"""

from wavecc.common import forks as _forks  # noqa: F401 (it must be in place before any late import)

__all__ = ["CompileError", "Error", "Program", "SimulationError", "compile"]

TYPE_CHECKING = False  # the command line starts LLVM before it pays for importing `typing`
if TYPE_CHECKING:
    from wavecc.common.diagnostics import CompileError, Error, SimulationError
    from wavecc.driver.program import Program, compile


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'wavecc' has no attribute '{name}'")
    from wavecc.driver import program
    from wavecc.common import diagnostics

    return getattr(diagnostics if name.endswith("Error") else program, name)


def __dir__() -> list[str]:
    return __all__
