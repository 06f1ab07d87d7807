"""Evaluates the expression of an `#if`, once its macros are expanded, in 64-bit arithmetic."""

from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.c import limits
from wavecc.frontend.c.arithmetic import COMPARISONS, PRECEDENCE, fold
from wavecc.frontend.c.literals import parse_character, parse_number
from wavecc.frontend.c.preprocessor.tokens import Token
from wavecc.frontend.c.types import LONG, UNSIGNED_LONG, Integer

Value = tuple[int, Integer]


def evaluate(tokens: list[Token], at: Location) -> bool:
    reader = _Reader(tokens, at)
    value, _ = reader.conditional(live=True)
    if len(reader.rest) > 1:
        raise CompileError(f"unexpected '{reader.rest[-1].text}' in a preprocessor expression", reader.rest[-1].at)
    return value != 0


def _common(left: Integer, right: Integer) -> Integer:
    return LONG if left.signed and right.signed else UNSIGNED_LONG


class _Reader:
    """`live` is false in an operand that is not evaluated, where dividing by zero is allowed."""

    def __init__(self, tokens: list[Token], at: Location) -> None:
        self.rest = [Token("end", "", tokens[-1].at if tokens else at), *reversed(tokens)]
        self.depth = 0

    def accept(self, text: str) -> bool:
        return self.rest[-1].text == text and bool(self.rest.pop())

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise CompileError(f"expected '{text}' in the preprocessor expression", self.rest[-1].at)

    def conditional(self, live: bool) -> Value:
        value, type = self.binary(0, live)
        if not self.accept("?"):
            return value, type
        chosen, chosen_type = self.conditional(live and value != 0)
        self.expect(":")
        other, other_type = self.conditional(live and value == 0)
        type = _common(chosen_type, other_type)
        return type.wrap(chosen if value else other), type

    def binary(self, lowest: int, live: bool) -> Value:
        left, type = self.unary(live)
        while PRECEDENCE.get(self.rest[-1].text, -1) >= lowest:
            token = self.rest.pop()
            operator = token.text
            decided = operator == ("||" if left else "&&")
            right, right_type = self.binary(PRECEDENCE[operator] + 1, live and not decided)
            if operator in ("&&", "||"):
                left, type = int(bool(left if decided else right)), LONG
                continue
            if operator not in ("<<", ">>"):
                type = _common(type, right_type)
                left, right = type.wrap(left), type.wrap(right)
            result = fold(operator, left, right, type)
            if result is None and live:
                cause = "division by zero" if operator in "/%" else "shift count out of range"
                raise CompileError(f"{cause} in a preprocessor expression", token.at)
            left, type = int(result or 0), LONG if operator in COMPARISONS else type
        return left, type

    def unary(self, live: bool) -> Value:
        token = self.rest.pop()
        if token.text in ("+", "-", "~", "!"):
            value, type = self.unary(live)
            if token.text == "!":
                return int(not value), LONG
            return type.wrap({"+": value, "-": -value, "~": ~value}[token.text]), type
        if token.text == "(":
            self.depth += 1
            if self.depth > limits.NESTING:
                raise CompileError(f"brackets are nested deeper than the limit of {limits.NESTING}", token.at)
            inner = self.conditional(live)
            while self.accept(","):
                inner = self.conditional(live)
            self.expect(")")
            self.depth -= 1
            return inner
        if token.kind == "number":
            number, number_type = parse_number(token.text, token.at)
            if not isinstance(number_type, Integer):
                raise CompileError("a floating constant cannot stand in a preprocessor expression", token.at)
            return int(number), UNSIGNED_LONG if "u" in token.text.lower() or number > LONG.largest else LONG
        if token.kind == "char":
            return parse_character(token.text, token.at)[0], LONG
        if token.kind in ("name", "painted"):
            if self.rest[-1].text == "(":
                raise CompileError(f"function-like macro '{token.text}' is not defined", token.at)
            return int(token.text == "true"), LONG
        raise CompileError("expected a value in the preprocessor expression", token.at)
