"""The spelling of values in regression files: a small part of Python's expressions. Nothing is ever executed."""

import ast
import math
import operator
import warnings
from collections.abc import Callable
from typing import Any

from wavecc.common.diagnostics import did_you_mean
from wavecc.driver.values.written import ANYTHING, ELEMENT_TYPES, Approximate, Bits, Typed

MAX_ELEMENTS = 1 << 20  # of all lists in one directive
MAX_CHARACTERS = 1 << 20
MAX_INTEGER_BITS = 128
MAX_DEPTH = 50

_TOO_LARGE = f"a number is above the limit of {MAX_INTEGER_BITS} bits"
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: lambda a, b: a << min(b, MAX_INTEGER_BITS + 1),
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}


def parse(text: str) -> ast.expr:
    """Every error in this module is a ValueError."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the text is above the limit of {MAX_CHARACTERS:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode="eval").body
    except SyntaxError as error:
        near = text[max(0, (error.offset or 1) - 10) :][:30]
        raise ValueError(f"{error.msg.split(';')[0]} near '{near}'" if text else "a value is missing") from None
    except (RecursionError, MemoryError):
        raise ValueError(f"the nesting is above the limit of {MAX_DEPTH}") from None


class Evaluator:
    def __init__(self, wave: int | None) -> None:
        self._names: dict[str, Any] = {"wave": wave, "nan": math.nan, "inf": math.inf, "_": ANYTHING}
        self._budget = MAX_ELEMENTS
        self._depth = 0

    def evaluate(self, node: ast.expr) -> Any:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ValueError(f"the nesting is above the limit of {MAX_DEPTH}")
        try:
            value = self._evaluate(node)
        except (TypeError, ArithmeticError):
            raise ValueError(f"cannot compute '{_shown(node)}'") from None
        self._depth -= 1
        if isinstance(value, int) and value.bit_length() > MAX_INTEGER_BITS:
            raise ValueError(_TOO_LARGE)
        return value

    def evaluate_named(self, node: ast.expr) -> dict[str, Any]:
        match node:
            case ast.Dict(keys, values):
                names = [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
                if len(set(names)) == len(keys):
                    return dict(zip(names, map(self.evaluate, values), strict=True))
        raise ValueError(f"""'{_shown(node)}' must give each name one value, as in {{"scale": 3}}""")

    def _spend(self, elements: int) -> None:
        self._budget -= max(0, elements)
        if self._budget < 0:
            raise ValueError(f"the lists are above the limit of {MAX_ELEMENTS:,} elements; use the Python interface")

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() | str() | None as value):
                return value
            case ast.Name(name):
                if name not in self._names:
                    raise ValueError(f"unknown name '{name}'{did_you_mean(name.lower(), self._names)}")
                if self._names[name] is None:
                    raise ValueError("the device decides 'wave': give a size in TARGETS, as in 'vulkan wave8'")
                return self._names[name]
            case ast.List(elements) | ast.Tuple(elements):
                self._spend(len(elements))
                return (list if isinstance(node, ast.List) else tuple)(map(self.evaluate, elements))
            case ast.UnaryOp(symbol, operand) if type(symbol) in _OPERATORS:
                return _OPERATORS[type(symbol)](self.evaluate(operand))
            case ast.BinOp(_, symbol, _) if type(symbol) in _OPERATORS:
                return self._chain(node)
            case ast.ListComp(element, [ast.comprehension(ast.Name(name), source, [], 0)]):
                return self._comprehension(element, name, self.evaluate(source))
            case ast.Call(ast.Name(name), arguments, keywords):
                named = {str(keyword.arg): self.evaluate(keyword.value) for keyword in keywords}
                return self._call(name, list(map(self.evaluate, arguments)), named)
        raise ValueError(f"'{_shown(node)}' is not a value that a regression file can hold")

    def _chain(self, node: ast.expr) -> Any:
        """`a + b + c + ...` leans to the left, and may be long without being nested."""
        links = []
        while isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            links.append(node)
            node = node.left
        value = self.evaluate(node)
        for link in reversed(links):
            value = self._binary(type(link.op), value, self.evaluate(link.right))
        return value

    def _binary(self, symbol: type, left: Any, right: Any) -> Any:
        match left, right:
            case (list() as items, int() as times) | (int() as times, list() as items) if symbol is ast.Mult:
                self._spend(_size(items) * times)
            case list(), list() if symbol is ast.Add:
                return operator.iadd(left, right)  # no name stands for a list, so nothing else sees this one
            case int() | float(), int() | float():
                if isinstance(left, int) and left.bit_length() > MAX_INTEGER_BITS:
                    raise ValueError(_TOO_LARGE)
            case _:
                raise TypeError
        return _OPERATORS[symbol](left, right)

    def _comprehension(self, element: ast.expr, name: str, source: Any) -> list[Any]:
        if not isinstance(source, list) or not all(isinstance(item, int | float) for item in source):
            raise ValueError(f"'{name}' must run over a range or a list of numbers")
        self._spend(len(source) * (sum(1 for _ in ast.walk(element)) // 16))  # a long formula costs time, too
        outer, results = dict(self._names), []
        for self._names[name] in source:
            results.append(self.evaluate(element))
        self._names = outer
        return results

    def _call(self, name: str, arguments: list[Any], named: dict[str, Any]) -> Any:
        match name, arguments:
            case "approx", [_] if all(isinstance(bound, int | float) and bound >= 0 for bound in named.values()):
                return Approximate(*arguments, **named)
            case "range", _ if not named:
                self._spend(len(range(*arguments)))
                return list(range(*arguments))
            case "bits", [int(pattern)] if not named:
                return Bits(pattern)
            case _, [list(elements)] if name in ELEMENT_TYPES.values() and not named:
                return Typed(name, elements)
        if name in (known := ("approx", "range", "bits", *ELEMENT_TYPES.values())):
            raise TypeError
        raise ValueError(f"unknown function '{name}'{did_you_mean(name, known)}")


def _size(value: Any) -> int:
    match value:
        case list(items) | tuple(items) | Typed(_, items):
            return max(1, sum(map(_size, items)))
    return 1


def _shown(node: ast.expr) -> str:
    try:
        text = ast.unparse(node)
    except (RecursionError, ValueError):
        return "..."
    return text if len(text) <= 40 else text[:37] + "..."
