"""Reads files and obeys their directives."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from wavecc.common.diagnostics import CompileError, Diagnostic, Location, did_you_mean
from wavecc.common.sources import Sources
from wavecc.common.targets import Target
from wavecc.frontend.builtins import builtin_table
from wavecc.frontend.c import limits
from wavecc.frontend.c.attributes import is_known_attribute
from wavecc.frontend.c.preprocessor.conditions import evaluate
from wavecc.frontend.c.preprocessor.macros import Expander, Macro, parse_macro
from wavecc.frontend.c.preprocessor.predefined import predefined_macros
from wavecc.frontend.c.preprocessor.tokens import Token, is_directive, quote, spell, tokenize

BUNDLED_HEADERS = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "include")
COMMAND_LINE = "<command line>"
STOCK_CLANG_HEADER = "wave_reduce.h"

_COMPUTED = ("__LINE__", "__FILE__", "__FILE_NAME__", "__COUNTER__", "__INCLUDE_LEVEL__")
_QUERIES = (
    "__has_include",
    "__has_warning",
    "__has_builtin",
    "__has_attribute",
    "__has_c_attribute",
    "__has_feature",
    "__has_extension",
)
_FEATURES = ("c_alignas", "c_alignof", "c_generic_selections", "c_static_assert")
_OPENERS = ("if", "ifdef", "ifndef")
_ALTERNATIVES = ("elif", "elifdef", "elifndef", "else")
_UNROLL_OPTIONS = {"enable": "", "full": "", "disable": "1"}

_tokenize_bundled = cache(tokenize)


class _Conditional:
    def __init__(self, at: Location, reading: bool, settled: bool) -> None:
        self.at = at
        self.reading = reading
        self.settled = settled  # no later group of it can be read
        self.saw_else = False


class _File:
    def __init__(self, path: str, chunks: list[list[Token]]) -> None:
        self.path = path
        self.chunks: Iterator[list[Token]] = iter(chunks)
        self.conditionals: list[_Conditional] = []
        # `#line` changes what __FILE__ and __LINE__ say. Messages keep the real place, whose text they quote.
        self.presumed_name = path
        self.line_shift = 0


class Preprocessor:
    def __init__(
        self, sources: Sources, target: Target, include_dirs: Sequence[str], warnings: list[Diagnostic]
    ) -> None:
        self.sources = sources
        self.target = target
        self.include_dirs = [*map(os.fspath, include_dirs), BUNDLED_HEADERS]
        self.warnings = warnings
        self.at = Location(COMMAND_LINE)  # the start of the chunk in hand
        self._predefined = predefined_macros(target)
        self._expander = Expander(self._special_macro, {*self._predefined, *_COMPUTED})
        self._files: list[_File] = []
        self._chunks: dict[str, list[list[Token]]] = {}
        self._included_once: set[str] = set()
        self._pushed: dict[str, list[Macro | None]] = {}
        self._includes = self._counter = 0
        self._output: list[Token] = []
        self._handlers: dict[str, Callable[[Token, list[Token]], None]] = {
            "define": self._define,
            "undef": self._undefine,
            "include": self._include,
            "include_next": self._include,
            "line": self._line,
            "error": self._report,
            "warning": self._report,
            "pragma": self._pragma,
            "ident": lambda directive, rest: None,
        }

    def define(self, option: str) -> None:
        """Obeys `-D option`."""
        name, equals, body = option.partition("=")
        chunks = tokenize(f"#define {name} {body if equals else 1}".replace("\n", " "), COMMAND_LINE)
        at = Location(COMMAND_LINE)
        tokens = [Token(token.kind, token.text, at, token.spaced) for token in chunks[0]]
        try:
            self._define(tokens[1], tokens[2:])
        except CompileError:
            raise CompileError(f"-D '{option}' is not a macro definition such as N, N=1 or F(x)=x", at) from None

    def run(self, path: str) -> list[Token]:
        """The tokens of a file and all that it includes. Macros stay defined for a later run."""
        self._output = []
        self._open(path)
        while text := self._next_text():
            self._emit(self._expander.expand(text, self._next_text))
        return self._output

    def _open(self, path: str) -> None:
        if path not in self._chunks:
            split = _tokenize_bundled if path.startswith(BUNDLED_HEADERS) else tokenize
            self._chunks[path] = split(self.sources.read(path), path)
            self._expander.budget += limits.EXPANSION_TOKENS_PER_TOKEN * sum(map(len, self._chunks[path]))
        self._files.append(_File(path, self._chunks[path]))

    def _next_text(self) -> list[Token] | None:
        """Obeys directives up to the next text that is not skipped."""
        while self._files:
            file = self._files[-1]
            chunk = next(file.chunks, None)
            if chunk is None:
                if file.conditionals:
                    raise CompileError("this conditional has no #endif", file.conditionals[-1].at)
                self._files.pop()
                continue
            self.at = chunk[0].at
            reading = not file.conditionals or file.conditionals[-1].reading
            self._expander.spend(len(chunk) if reading else 1, self.at)
            if not is_directive(chunk):
                if reading:
                    return chunk
            elif len(chunk) > 1:
                self._directive(file, chunk[1], chunk[2:], reading)
        return None

    def _directive(self, file: _File, directive: Token, rest: list[Token], reading: bool) -> None:
        name = directive.text
        if name in _OPENERS:
            holds = reading and self._holds(directive, rest)
            file.conditionals.append(_Conditional(directive.at, holds, settled=holds or not reading))
        elif name in _ALTERNATIVES or name == "endif":
            if not file.conditionals:
                raise CompileError(f"#{name} without #if", directive.at)
            conditional = file.conditionals[-1]
            if name == "endif":
                file.conditionals.pop()
            elif conditional.saw_else:
                raise CompileError(f"#{name} after #else", directive.at)
            else:
                conditional.saw_else = name == "else"
                conditional.reading = not conditional.settled and (name == "else" or self._holds(directive, rest))
                conditional.settled |= conditional.reading
        elif reading and directive.kind == "number":
            self._line(directive, [directive, *rest])
        elif reading:
            if name not in self._handlers:
                hint = did_you_mean(name, [*self._handlers, *_OPENERS, *_ALTERNATIVES, "endif"])
                raise CompileError(f"invalid preprocessing directive '#{name}'{hint}", directive.at)
            self._handlers[name](directive, rest)

    def _emit(self, tokens: list[Token]) -> None:
        """Adds expanded text to the output, and obeys each `_Pragma` in it."""
        start = 0
        for position in [position for position, token in enumerate(tokens) if token.text == "_Pragma"]:
            operator, operand = tokens[position], tokens[position + 1 : position + 4]
            if [token.text if token.kind == "mark" else token.kind for token in operand] != ["(", "string", ")"]:
                raise CompileError("_Pragma takes one string in parentheses", operator.at)
            self._output += tokens[start:position]
            text = operand[1].text.partition('"')[2][:-1].replace('\\"', '"').replace("\\\\", "\\")
            self._pragma(operator, _tokens_at(text, operator.at))
            start = position + 4
        self._output += tokens[start:]

    # Macros

    def _special_macro(self, name: Token) -> Macro | None:
        if name.text in self._predefined:
            self._expander.macros[name.text] = Macro(_tokens_at(self._predefined[name.text], name.at))
            return self._expander.macros[name.text]
        file = self._files[-1] if self._files else _File(name.at.file, [])
        values = {
            "__LINE__": name.at.line + file.line_shift,
            "__FILE__": quote(file.presumed_name),
            "__FILE_NAME__": quote(os.path.basename(file.presumed_name)),
            "__COUNTER__": self._counter,
            "__INCLUDE_LEVEL__": len(self._files) - 1,
        }
        self._counter += name.text == "__COUNTER__"
        value = values[name.text]
        return Macro([Token("string" if isinstance(value, str) else "number", str(value), name.at)])

    def _is_defined(self, name: str) -> bool:
        return name in self._expander.macros or name in self._expander.special_names or name in _QUERIES

    def _define(self, directive: Token, rest: list[Token]) -> None:
        name = _macro_name(directive, rest)
        macro, earlier = parse_macro(name, rest[1:]), self._expander.macros.get(name.text)
        if earlier and not earlier.same_as(macro) and not name.at.file.startswith(BUNDLED_HEADERS):
            self.warnings.append(Diagnostic("warning", f"'{name.text}' macro redefined", name.at))
        self._expander.macros[name.text] = macro

    def _undefine(self, directive: Token, rest: list[Token]) -> None:
        name = _macro_name(directive, rest).text
        self._expander.macros.pop(name, None)
        self._expander.special_names.discard(name)

    # Conditions

    def _holds(self, directive: Token, rest: list[Token]) -> bool:
        if directive.text.endswith("def"):
            return self._is_defined(_macro_name(directive, rest).text) != directive.text.endswith("ndef")
        # Queries are answered before expansion, which could change `<a/b.h>`, and again for those that macros hide.
        expanded = self._expander.expand(self._answer_queries(rest), in_condition=True)
        return evaluate(self._answer_queries(expanded), directive.at)

    def _answer_queries(self, tokens: list[Token]) -> list[Token]:
        """Replaces `defined` and the `__has_` operators by 0 or 1."""
        rest, output = tokens[::-1], []
        while rest:
            token = rest.pop()
            if token.text != "defined" and (token.text not in _QUERIES or token.text in self._expander.macros):
                output.append(token)
                continue
            operand = [rest.pop()] if rest else []
            if operand and operand[0].text == "(":
                operand = []
                while rest and rest[-1].text != ")":
                    operand.append(rest.pop())
                if not rest:
                    raise CompileError(f"missing ')' after '{token.text}'", token.at)
                rest.pop()
            output.append(Token("number", str(int(self._answer(token, operand))), token.at, True))
        return output

    def _answer(self, query: Token, operand: list[Token]) -> bool:
        if query.text == "__has_warning":
            return False
        if query.text == "__has_include":
            return self._find_header(*self._header_name(query, operand)) is not None
        if not operand or operand[-1].kind not in ("name", "painted") or (query.text == "defined" and operand[1:]):
            raise CompileError(f"'{query.text}' takes one name", query.at)
        name = operand[-1].text
        if query.text == "defined":
            return self._is_defined(name)
        if query.text == "__has_builtin":
            return name in builtin_table() and builtin_table()[name].exists_on(self.target)
        return is_known_attribute(name) if query.text.endswith("attribute") else name in _FEATURES

    # Headers

    def _header_name(self, directive: Token, operand: list[Token]) -> tuple[str, bool]:
        """The header's name, and whether it stood in quotes."""
        if operand and operand[0].kind == "name":
            operand = self._expander.expand(operand)
        if operand and operand[0].kind == "string" and operand[0].text[0] == '"':
            return operand[0].text[1:-1], True
        texts = [token.text for token in operand]
        if texts[:1] == ["<"] and ">" in texts:
            return spell(operand[1 : texts.index(">")]), False
        raise CompileError('expected "FILENAME" or <FILENAME>', (operand[0] if operand else directive).at)

    def _find_header(self, name: str, quoted: bool, after_own_folder: bool = False) -> str | None:
        if name == STOCK_CLANG_HEADER:  # it declares for stock clang what wavecc has built in
            return os.path.join(BUNDLED_HEADERS, name)
        own_folder = os.path.dirname(self._files[-1].path)
        folders = [own_folder, *self.include_dirs] if quoted else self.include_dirs
        if after_own_folder:
            normal = [os.path.normpath(folder) for folder in self.include_dirs]
            own_folder = os.path.normpath(own_folder)
            folders = self.include_dirs[normal.index(own_folder) + 1 if own_folder in normal else 0 :]
        for folder in folders:
            path = os.path.join(folder, name.replace("\\", "/"))
            if os.path.isfile(path):
                return path
        return None

    def _include(self, directive: Token, rest: list[Token]) -> None:
        name, quoted = self._header_name(directive, rest)
        at = rest[0].at
        path = self._find_header(name, quoted, after_own_folder=directive.text == "include_next")
        if path is None:
            bundled = sorted(header for header in os.listdir(BUNDLED_HEADERS) if not header.startswith("_"))
            hint = "; add its folder with -I" + ("" if quoted else f". The bundled headers are {', '.join(bundled)}")
            raise CompileError(f"'{name}' file not found{hint}", at)
        if self._included_once and os.path.realpath(path) in self._included_once:
            return
        self._includes += 1
        if len(self._files) > limits.INCLUDE_DEPTH:
            cause = f"; does '{name}' include itself?"
            raise CompileError(f"#include is nested deeper than the limit of {limits.INCLUDE_DEPTH}{cause}", at)
        if self._includes > limits.INCLUDES:
            raise CompileError(f"more files are included than the limit of {limits.INCLUDES:,}", at)
        # One file under many spellings, such as "./a.h" and "././a.h", is split into tokens once.
        normal = os.path.normpath(path)
        self._open(normal if os.path.realpath(normal) == os.path.realpath(path) else os.path.realpath(path))

    # The other directives

    def _line(self, directive: Token, rest: list[Token]) -> None:
        rest = self._expander.expand(rest)
        if not rest or not (rest[0].text.isascii() and rest[0].text.isdigit() and len(rest[0].text) <= 10):
            raise CompileError("#line needs a line number", directive.at)
        self._files[-1].line_shift = int(rest[0].text) - directive.at.line - 1
        if len(rest) > 1 and rest[1].kind == "string":
            self._files[-1].presumed_name = rest[1].text[1:-1].replace("\\\\", "\\")

    def _report(self, directive: Token, rest: list[Token]) -> None:
        message = spell(rest) or f"#{directive.text}"
        if directive.text == "error":
            raise CompileError(message, directive.at)
        self.warnings.append(Diagnostic("warning", message, directive.at))

    def _pragma(self, directive: Token, rest: list[Token]) -> None:
        """Pragmas that are not named here change no result, and are skipped as C prescribes."""
        match [token.text for token in rest]:
            case ["once"]:
                self._included_once.add(os.path.realpath(directive.at.file))
            case ["unroll", *_]:
                self._emit_unroll(directive, rest[1:])
            case ["nounroll"]:
                self._emit_unroll(directive, _tokens_at("1", directive.at))
            case ["GCC", "unroll", _, *_]:
                self._emit_unroll(directive, rest[2:])
            case ["clang", "loop", "unroll_count", "(", *_, ")"]:
                self._emit_unroll(directive, rest[3:])
            case ["clang", "loop", "unroll", "(", option, ")"] if option in _UNROLL_OPTIONS:
                self._emit_unroll(directive, _tokens_at(_UNROLL_OPTIONS[option], directive.at))
            case ["GCC", "error" | "warning", *_]:
                self._report(rest[1], rest[2:])
            case ["push_macro", "(", name, ")"]:
                self._pushed.setdefault(name, []).append(self._expander.macros.get(name[1:-1]))
            case ["pop_macro", "(", name, ")"] if self._pushed.get(name):
                self._expander.macros.pop(name[1:-1], None)
                if macro := self._pushed[name].pop():
                    self._expander.macros[name[1:-1]] = macro
            case ["pack", *_]:
                raise CompileError("'#pragma pack' is not supported; use __attribute__((packed))", directive.at)
            case ["omp" | "acc" | "weak" | "redefine_extname" | "scalar_storage_order" | "ms_struct" as name, *_]:
                raise CompileError(f"'#pragma {name}' is not supported", directive.at)
            case ["clang", "attribute", *_] | ["STDC", "FENV_ROUND", *_]:
                raise CompileError(f"'#pragma {spell(rest[:2])}' is not supported", directive.at)

    def _emit_unroll(self, directive: Token, count: list[Token]) -> None:
        self._output.append(Token("pragma", "#pragma unroll", directive.at))
        self._output += self._expander.expand(count)
        self._output.append(Token("pragma", "end of #pragma", directive.at))


def _macro_name(directive: Token, rest: list[Token]) -> Token:
    if not rest or rest[0].kind != "name" or rest[0].text == "defined":
        raise CompileError(f"#{directive.text} needs a macro name", (rest[0] if rest else directive).at)
    return rest[0]


def _tokens_at(text: str, at: Location) -> list[Token]:
    try:
        return [Token(token.kind, token.text, at, token.spaced) for chunk in tokenize(text, "") for token in chunk]
    except CompileError:
        raise CompileError("unterminated /* comment", at) from None
