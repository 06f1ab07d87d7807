"""Macro definitions and their expansion (C17 6.10.3), with `__VA_OPT__` and GNU's `, ## __VA_ARGS__`.

A token from a macro's body takes the location of the macro's use. A token from an argument keeps its own.
"""

from collections.abc import Callable

from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.c import limits
from wavecc.frontend.c.preprocessor.tokens import Token, quote, single_token, spell

MoreText = Callable[[], list[Token] | None]


class Macro:
    def __init__(self, body: list[Token], parameters: list[str] | None = None, variadic: bool = False) -> None:
        self.body = body
        self.parameters = parameters  # None for an object-like macro
        self.positions = {name: position for position, name in enumerate(parameters or ())}
        self.variadic = variadic
        self.active = False  # its expansion is being rescanned

    def same_as(self, other: "Macro") -> bool:
        return self.parameters == other.parameters and spell(self.body) == spell(other.body)


def parse_macro(name: Token, rest: list[Token]) -> Macro:
    """The macro that `#define name rest` defines."""
    macro = _parse_function_macro(name, rest) if rest and rest[0].text == "(" and not rest[0].spaced else Macro(rest)
    body = macro.body
    for end in body[:1] + body[-1:]:
        if end.text == "##":
            raise CompileError("'##' cannot stand at either end of a macro", end.at)
    if macro.parameters is not None:
        for position, token in enumerate(body):
            following = body[position + 1].text if position + 1 < len(body) else ""
            is_operand = following in macro.positions or (macro.variadic and following == "__VA_OPT__")
            if token.text == "#" and not is_operand:
                raise CompileError("'#' is not followed by a macro parameter", token.at)
            if token.text == "__VA_OPT__" and macro.variadic:
                _optional_part(body, position)
    return macro


def _parse_function_macro(name: Token, rest: list[Token]) -> Macro:
    end = next((position for position, token in enumerate(rest) if token.text == ")"), None)
    if end is None:
        raise CompileError("missing ')' in the macro's parameter list", name.at)
    listed = rest[1:end]
    variadic = bool(listed) and listed[-1].text == "..."
    if variadic:
        dots = listed.pop()
        if len(listed) % 2 == 0:
            listed.append(Token("name", "__VA_ARGS__", dots.at))
    for position, token in enumerate(listed):
        if position % 2 == 0 and token.kind != "name":
            raise CompileError("expected the name of a macro parameter", token.at)
        if position % 2 and (token.text != "," or position + 1 == len(listed)):
            raise CompileError("expected ',' and another macro parameter, or ')'", token.at)
    macro = Macro(rest[end + 1 :], [token.text for token in listed[::2]], variadic)
    if len(macro.positions) < len(listed[::2]):
        raise CompileError(f"macro '{name.text}' has two parameters of one name", name.at)
    return macro


def _optional_part(body: list[Token], position: int) -> list[Token]:
    """What stands between the parentheses of the `__VA_OPT__` at this position."""
    depth = 0
    for end in range(position + 1, len(body)):
        depth += (body[end].text == "(") - (body[end].text == ")")
        if body[end].text == "__VA_OPT__" or (depth <= 0 and end == position + 1):
            break
        if depth == 0:
            part = body[position + 2 : end]
            if not part or "##" not in (part[0].text, part[-1].text):
                return part
            break
    raise CompileError("malformed __VA_OPT__(...)", body[position].at)


class Expander:
    """Expands the macros of a table. `special` gives the value of names such as `__LINE__`, and None for others."""

    def __init__(self, special: Callable[[Token], Macro | None], special_names: set[str]) -> None:
        self.macros: dict[str, Macro] = {}
        self.special = special
        self.special_names = special_names
        self.budget = limits.EXPANSION_TOKENS
        self._depth = 0

    def spend(self, tokens: int, at: Location) -> None:
        self.budget -= tokens
        if self.budget < 0:
            raise CompileError(f"macro expansion passes the limit of {limits.EXPANSION_TOKENS:,} tokens", at)

    def expand(self, tokens: list[Token], more: MoreText | None = None, in_condition: bool = False) -> list[Token]:
        """The tokens with every macro expanded. `more` supplies further text for a call that a directive cuts."""
        # Last token first. A macro on the stack marks the end of its own expansion.
        stack: list[Token | Macro] = list(reversed(tokens))
        output: list[Token] = []
        spaced = False
        while stack:
            token = stack.pop()
            if isinstance(token, Macro):
                token.active = False
                continue
            if spaced and not token.spaced:
                token = Token(token.kind, token.text, token.at, True)
            spaced = False
            macro = None
            if token.kind == "name" and not (in_condition and _follows_defined(output)):
                macro = self.macros.get(token.text)
                if macro is None and token.text in self.special_names:
                    macro = self.special(token)
            if macro is None:
                output.append(token)
            elif macro.active:
                output.append(Token("painted", token.text, token.at, token.spaced))
            elif macro.parameters is not None and not _take_parenthesis(stack):
                output.append(token)
            else:
                arguments = [] if macro.parameters is None else self._take_arguments(token, macro, stack, more)
                replacement = _Call(self, macro, token.at, arguments).substitute(macro.body)
                if replacement:
                    first = replacement[0]
                    replacement[0] = Token(first.kind, first.text, first.at)
                macro.active, spaced = True, token.spaced
                stack.append(macro)
                stack.extend(reversed(replacement))
        return output

    def expand_argument(self, tokens: list[Token], at: Location) -> list[Token]:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise CompileError(f"macro calls are nested deeper than the limit of {limits.NESTING}", at)
        expanded = self.expand(tokens)
        self._depth -= 1
        return expanded

    def _take_arguments(
        self, name: Token, macro: Macro, stack: list[Token | Macro], more: MoreText | None
    ) -> list[list[Token]]:
        wanted = len(macro.positions)
        arguments: list[list[Token]] = [[]]
        depth = 0
        while True:
            if not stack:
                text = more() if more else None
                if text is None:
                    raise CompileError(f"the call of macro '{name.text}' lacks its closing ')'", name.at)
                stack.extend(reversed(text))
            token = stack.pop()
            if isinstance(token, Macro):
                token.active = False
                continue
            if token.text == ")" and depth == 0:
                break
            if token.text == "," and depth == 0 and not (macro.variadic and len(arguments) == wanted):
                arguments.append([])
                continue
            depth += (token.text == "(") - (token.text == ")")
            if depth > limits.NESTING:
                raise CompileError(f"brackets are nested deeper than the limit of {limits.NESTING}", token.at)
            if token.kind == "name" and token.text in self.macros and self.macros[token.text].active:
                token = Token("painted", token.text, token.at, token.spaced)
            arguments[-1].append(token)
        self.spend(sum(map(len, arguments)), name.at)
        given = 0 if arguments == [[]] and not wanted else len(arguments)
        if given != wanted and not (macro.variadic and given == wanted - 1):
            amount = "many" if given > wanted else "few"
            counts = f"expected {'at least ' if macro.variadic else ''}{wanted - macro.variadic}, have {given}"
            raise CompileError(f"too {amount} arguments to macro '{name.text}', {counts}", name.at)
        return arguments


def _follows_defined(output: list[Token]) -> bool:
    last = [token.text for token in output[-2:]]
    return last[-1:] == ["defined"] or last == ["defined", "("]


def _take_parenthesis(stack: list[Token | Macro]) -> bool:
    while stack:
        top = stack[-1]
        if isinstance(top, Token):
            return top.text == "(" and bool(stack.pop())
        top.active = False
        stack.pop()
    return False


class _Call:
    """One use of a macro."""

    def __init__(self, expander: Expander, macro: Macro, at: Location, arguments: list[list[Token]]) -> None:
        self.expander = expander
        self.macro = macro
        self.at = at
        self.rest_omitted = len(arguments) < len(macro.positions) or (len(macro.positions) == 1 and not arguments[0])
        self.arguments = [*arguments, []]
        self.expanded: dict[int, list[Token]] = {}

    def substitute(self, body: list[Token]) -> list[Token]:
        output: list[Token] = []
        position, pasting, left_is_empty, spaced = 0, False, True, False
        while position < len(body):
            token = body[position]
            if token.text == "##":
                position, pasting = position + 1, True
                continue
            if token.text == "#" and self.macro.parameters is not None:
                operand, position = self._piece(body, position + 1, raw=True)
                piece = [self._stringize(operand)]
            else:
                piece, position = self._piece(body, position, raw=pasting)
            self.expander.spend(len(piece) + 1, self.at)
            if pasting and not left_is_empty and output[-1].text == "," and self._is_rest(token):
                output[-1:] = [] if self.rest_omitted else [output[-1], *piece]
                left_is_empty = self.rest_omitted
            elif pasting and not left_is_empty:
                if piece:
                    output[-1:] = [self._paste(output[-1], piece[0]), *piece[1:]]
            else:
                spaced = spaced or (token.spaced and not pasting)
                if piece:
                    first = piece[0]
                    output.append(first if first.spaced == spaced else Token(first.kind, first.text, first.at, spaced))
                    output += piece[1:]
                    spaced = False
                left_is_empty = not piece
            pasting = False
        return output

    def _is_rest(self, token: Token) -> bool:
        return self.macro.variadic and self.macro.positions.get(token.text) == len(self.macro.positions) - 1

    def _piece(self, body: list[Token], position: int, raw: bool) -> tuple[list[Token], int]:
        """What the body's token at this position stands for, and the position after it."""
        token = body[position]
        index = self.macro.positions.get(token.text)
        if index is not None:
            raw = raw or (position + 1 < len(body) and body[position + 1].text == "##")
            return self.arguments[index] if raw else self._expanded(index), position + 1
        if token.text == "__VA_OPT__" and self.macro.variadic:
            part = _optional_part(body, position)
            present = self._expanded(len(self.macro.positions) - 1)
            return self.substitute(part) if present else [], position + len(part) + 3
        return [Token(token.kind, token.text, self.at, token.spaced)], position + 1

    def _expanded(self, index: int) -> list[Token]:
        if index not in self.expanded:
            self.expanded[index] = self.expander.expand_argument(self.arguments[index], self.at)
        return self.expanded[index]

    def _stringize(self, tokens: list[Token]) -> Token:
        self.expander.spend(sum([len(token.text) for token in tokens]), self.at)
        escaped = [
            Token(token.kind, quote(token.text)[1:-1], token.at, token.spaced)
            if token.kind in ("string", "char")
            else token
            for token in tokens
        ]
        text = f'"{spell(escaped)}"'
        return single_token(text, self.at, False) or Token("other", text, self.at)

    def _paste(self, left: Token, right: Token) -> Token:
        text = left.text + right.text
        self.expander.spend(len(text) // 8, self.at)
        pasted = single_token(text, self.at, left.spaced)
        if pasted is None:
            raise CompileError(f"pasting formed '{text[:80]}', which is not one token", self.at)
        return pasted
