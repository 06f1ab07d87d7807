"""pycparser's parser and tree classes, loaded without the parts that wavecc replaces.

A plain `import pycparser` takes as long as clang takes to compile a snippet. Most of that builds a lexer, and imports
`subprocess` to run cpp and `dataclasses` for a coordinate class, none of which we use. So we load the package's other
modules, unchanged, under a name of our own. The real `pycparser` is not affected, should the process use it too.
"""

import builtins
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec
from types import SimpleNamespace
from typing import Any

_PACKAGE = f"{__name__}_modules"
_IDLE_LEXER = SimpleNamespace(token=None, filename="")
_STAND_INS = {
    "c_lexer": SimpleNamespace(CLexer=lambda **options: _IDLE_LEXER, Dialect=str, Token=object),
    "dataclasses": SimpleNamespace(dataclass=lambda **options: lambda coordinate_class: coordinate_class),
}


def _import(name: str, *context: Any) -> Any:
    return _STAND_INS.get(name) or __import__(name, *context)


def _load_parser() -> Any:
    installed = find_spec("pycparser")
    folders = installed.submodule_search_locations if installed else None
    spec = PathFinder.find_spec(f"{_PACKAGE}.c_parser", folders or [])
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("No module named 'pycparser'", name="pycparser")
    package = ModuleSpec(_PACKAGE, None, is_package=True)
    package.submodule_search_locations = folders
    sys.modules[_PACKAGE] = module_from_spec(package)
    module = sys.modules[spec.name] = module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}  # seen by this one module only
    spec.loader.exec_module(module)
    return module


_parser = _load_parser()
c_ast: Any = _parser.c_ast
CParser: Any = _parser.CParser
