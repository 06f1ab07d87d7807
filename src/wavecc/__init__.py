"""A compiler and lane simulator for masked wave reductions on GPUs.

The names in `__all__` are the public interface. Everything in the submodules may change.
"""

__all__ = ["CompileError", "Error", "Program", "SimulationError", "compile"]

TYPE_CHECKING = False  # the command line starts LLVM before it pays for importing `typing`
if TYPE_CHECKING:
    from wavecc.common.diagnostics import CompileError, Error, SimulationError
    from wavecc.driver.program import Program, compile


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'wavecc' has no attribute '{name}'")
    from wavecc.driver import program
    from wavecc.common import forks  # noqa: F401, I001 (first, so that a fork waits for the other imports)
    from wavecc.common import diagnostics

    return getattr(diagnostics if name.endswith("Error") else program, name)


def __dir__() -> list[str]:
    return __all__
