"""Checks a whole translation unit."""

import os

from wavecc.common.diagnostics import CompileError, Diagnostic, diagnostics_of
from wavecc.frontend.c import limits, tree
from wavecc.frontend.c.checker import declarations, statements
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.lexemes import convert_tokens
from wavecc.frontend.c.parser import Node, Parser, SkippedBody
from wavecc.frontend.c.preprocessor.directives import BUNDLED_HEADERS, Preprocessor


def check_unit(cx: Context, nodes: list[Node]) -> None:
    """An error in a function's body leaves the other functions to be checked. Any other error ends the check."""
    errors: list[Diagnostic] = []
    try:
        for node in nodes:
            function = declarations.check_external(cx, node)
            if function and not isinstance(node.body, SkippedBody):
                _check_body(cx, function, errors)
        declarations.complete_tentative_definitions(cx)
        wanted = [
            symbol for symbol in cx.linked.values() if isinstance(symbol, tree.FunctionDefinition) and symbol.exported
        ]
        cx.called += wanted
        while cx.called:
            function = cx.called.pop()
            if function.definition and isinstance(function.definition.body, SkippedBody):
                function.definition.body = cx.parser.parse_skipped_body(function.definition)
                _check_body(cx, function, errors)
    except CompileError as error:
        errors += diagnostics_of(error)
    if errors:
        raise CompileError(errors)


def library_function(cx: Context, name: str) -> tree.FunctionDefinition:
    """A function of the bundled C that stands in for a builtin which LLVM cannot lower for AMDGPU."""
    if f"__wavecc_{name}" not in cx.linked:
        path = os.path.join(BUNDLED_HEADERS, "__wavecc_math.h")
        tokens = Preprocessor(cx.sources, cx.target, (), cx.warnings).run(path)
        outer = cx.scopes, cx.body, cx.at
        cx.scopes, cx.body = cx.scopes[:2], None
        for node in Parser(main_file="").parse_file(convert_tokens(tokens)):
            declarations.check_external(cx, node)
        cx.scopes, cx.body, cx.at = outer
    function = cx.linked[f"__wavecc_{name}"]
    if not isinstance(function, tree.FunctionDefinition):
        raise CompileError(f"the name '{function.name}' is reserved", function.at)
    return function


def _check_body(cx: Context, function: tree.FunctionDefinition, errors: list[Diagnostic]) -> None:
    try:
        statements.check_function(cx, function)
    except CompileError as error:
        if len(errors) + 1 >= limits.ERRORS:
            raise
        errors += diagnostics_of(error)
    finally:
        del cx.scopes[2:]
        cx.body, cx.unevaluated = None, 0
