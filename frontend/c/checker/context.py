"""The checker's state: scopes, warnings, and the function in hand."""

from wavecc.common.conversions import Conversion
from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.common.sources import Sources
from wavecc.common.targets import Target
from wavecc.frontend.c import limits, tree
from wavecc.frontend.c.parser import Parser
from wavecc.frontend.c.types import BOOL, PREDECLARED_TYPES, VOID, Pointer, Type

# A typedef is its type, and an enumerator its constant.
Symbol = tree.Variable | tree.FunctionDefinition | tree.Constant | Type


class Scope:
    def __init__(self) -> None:
        self.names: dict[str, Symbol] = {}
        self.tags: dict[str, Type] = {}


class Body:
    """The state of the function whose statements are being checked."""

    def __init__(self, function: tree.FunctionDefinition) -> None:
        self.function = function
        self.statements: list[tree.Statement] = []
        self.labels: dict[str, tree.Label] = {}
        self.break_target: tree.Label | None = None
        self.continue_target: tree.Label | None = None
        self.switch: tree.Switch | None = None
        self.unroll: int | None = None  # from a pragma, for the next loop
        # A region is the list of the statement expressions around a point. No jump may enter one.
        self.region: tuple[object, ...] = ()
        self.label_regions: dict[str, tuple[object, ...]] = {}
        self.gotos: list[tuple[tree.Goto, tuple[object, ...]]] = []


class Context:
    def __init__(self, sources: Sources, target: Target, parser: Parser, warnings: list[Diagnostic]) -> None:
        self.sources = sources
        self.target = target
        self.parser = parser
        self.warnings = warnings
        self.conversions: list[Conversion] = []
        self.at = parser.at  # the statement or declaration in hand
        self.scopes = [_predeclared(self.at), Scope()]
        # All that has linkage, whatever scope declared it.
        self.linked: dict[str, tree.Variable | tree.FunctionDefinition] = {}
        self.called: list[tree.FunctionDefinition] = []
        self.specifiers: dict[object, Type] = {}  # several declarators can share one struct's definition
        self.body: Body | None = None
        self.unevaluated = 0  # above 0 in code that never runs, where warnings about values would be wrong
        self.range_budget = limits.EXPANSION_TOKENS

    @property
    def scope(self) -> Scope:
        return self.scopes[-1]

    def find(self, name: str) -> Symbol | None:
        for scope in reversed(self.scopes):
            if name in scope.names:
                return scope.names[name]
        return None

    def declare(self, name: str, symbol: Symbol, at: Location) -> None:
        earlier = self.scope.names.setdefault(name, symbol)
        if earlier is not symbol:
            raise redefinition(f"redefinition of '{name}'", at, getattr(earlier, "at", None))

    def warn(self, message: str, at: Location) -> None:
        if not self.unevaluated:
            self.warnings.append(Diagnostic("warning", message, at))


def redefinition(message: str, at: Location, earlier: Location | None) -> CompileError:
    notes = (Diagnostic("note", "the previous declaration is here", earlier),) if earlier else ()
    return CompileError(Diagnostic("error", message, at, notes=notes))


def _predeclared(at: Location) -> Scope:
    """C23's keywords stand in a scope outside the file's, so that older code may define its own."""
    scope = Scope()
    scope.names.update(PREDECLARED_TYPES)
    scope.names["false"], scope.names["true"] = tree.Constant(BOOL, at, 0), tree.Constant(BOOL, at, 1)
    scope.names["nullptr"] = tree.Constant(Pointer(VOID), at, 0)
    return scope
