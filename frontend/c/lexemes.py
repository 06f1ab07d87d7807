"""Turns preprocessing tokens into pycparser's, with GNU spellings mapped and each attribute as one token."""

from wavecc.common.diagnostics import CompileError, Location, did_you_mean
from wavecc.frontend.c import limits
from wavecc.frontend.c.attributes import HARMLESS, IMPLEMENTED, Attribute, normal_name
from wavecc.frontend.c.preprocessor.tokens import Token

# An attribute may stand wherever a qualifier may, so it takes a qualifier's token type.
QUALIFIER = "VOLATILE"

_KEYWORDS = """auto break case char const constexpr continue default do double else enum extern float for goto if inline
    int long register restrict return short signed sizeof static struct switch typedef typeof typeof_unqual union
    unsigned void volatile while __int128 _Alignas _Bool _Generic _Noreturn _Static_assert"""
_MARKS = """... ELLIPSIS <<= LSHIFTEQUAL >>= RSHIFTEQUAL ++ PLUSPLUS -- MINUSMINUS -> ARROW && LAND || LOR << LSHIFT
    >> RSHIFT <= LE >= GE == EQ != NE *= TIMESEQUAL /= DIVEQUAL %= MODEQUAL += PLUSEQUAL -= MINUSEQUAL &= ANDEQUAL
    |= OREQUAL ^= XOREQUAL = EQUALS + PLUS - MINUS * TIMES / DIVIDE % MOD | OR & AND ~ NOT ^ XOR ! LNOT < LT > GT
    ? CONDOP ( LPAREN ) RPAREN [ LBRACKET ] RBRACKET { LBRACE } RBRACE , COMMA . PERIOD ; SEMI : COLON"""
TYPES = {
    **{keyword: keyword.upper() for keyword in _KEYWORDS.split()},
    **dict(zip(_MARKS.split()[::2], _MARKS.split()[1::2], strict=True)),
    "_Alignof": "SIZEOF",  # like sizeof, GNU's form also takes an expression
    "__builtin_offsetof": "OFFSETOF",
    "#pragma unroll": "PPPRAGMA",
    "end of #pragma": "PPPRAGMASTR",
}
_LITERAL_TYPES = {"number": "INT_CONST_DEC", "char": "CHAR_CONST", "string": "STRING_LITERAL"}
_SYNONYMS = {
    **{
        spelling: keyword
        for keyword in ("const", "inline", "restrict", "signed", "typeof", "typeof_unqual", "volatile")
        for spelling in (f"__{keyword}", f"__{keyword}__")
    },
    **dict.fromkeys(("alignof", "__alignof", "__alignof__"), "_Alignof"),
    "alignas": "_Alignas",
    "static_assert": "_Static_assert",
    "__auto_type": "auto",
}
_REFUSED = {
    **dict.fromkeys(
        ("asm", "__asm", "__asm__"),
        "inline assembly is not supported; for a compiler barrier, use __atomic_signal_fence(__ATOMIC_SEQ_CST)",
    ),
    **dict.fromkeys(("_Complex", "__complex__", "_Imaginary"), "complex types are not supported"),
    **dict.fromkeys(("_Thread_local", "thread_local", "__thread"), "thread-local storage is not supported"),
    **dict.fromkeys(("__builtin_va_list", "__builtin_va_arg"), "variadic functions are not supported"),
    "_Atomic": "'_Atomic' types are not supported; use the __atomic_* builtins on plain objects",
    "__fp16": "'__fp16' is not supported; use _Float16",
    **{
        name: f"'{name}' is not supported"
        for name in ("_BitInt", "__bf16", "__float128", "_Decimal32", "_Decimal64", "_Decimal128", "__label__")
    },
}
_NULLABILITY = ("_Nonnull", "_Nullable", "_Null_unspecified")  # promises, which change no result
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Lexeme:
    """A token as pycparser sees it."""

    __slots__ = ("at", "type", "value")

    def __init__(self, type: str, value: str, at: Location) -> None:
        self.type = type
        self.value = value
        self.at = at


def convert_tokens(tokens: list[Token]) -> list[Lexeme]:
    lexemes: list[Lexeme] = []
    depth = position = 0
    while position < len(tokens):
        token = tokens[position]
        text = _SYNONYMS.get(token.text, token.text)
        position += 1
        if text in ("__attribute__", "__attribute"):
            position = _convert_attributes(tokens, position, "(", lexemes)
        elif text == "[" and position < len(tokens) and tokens[position].text == "[":
            position = _convert_attributes(tokens, position - 1, "[", lexemes)
        elif text in _NULLABILITY:
            pass
        elif text in TYPES:
            if text in "([{":
                depth += 1
                _check_depth(depth, token)
            elif text in ")]}":
                depth -= 1
            lexemes.append(Lexeme(TYPES[text], text, token.at))
        elif token.kind in _LITERAL_TYPES:
            lexemes.append(Lexeme(_LITERAL_TYPES[token.kind], text, token.at))
        elif text in _REFUSED:
            raise CompileError(_REFUSED[text], token.at)
        elif token.kind not in ("name", "painted"):
            raise CompileError(_describe_stray(text), token.at)
        elif text != "__extension__":
            lexemes.append(Lexeme("ID", text, token.at))
    return lexemes


def _check_depth(depth: int, token: Token) -> None:
    if depth > limits.NESTING:
        raise CompileError(f"brackets are nested deeper than the limit of {limits.NESTING}", token.at)


def _describe_stray(text: str) -> str:
    if text[0] in "\"'":
        return f"missing terminating {text[0]} character"
    if text == "\ufffd":
        return "a byte that is not UTF-8 stands outside a comment"
    if not text.isprintable():
        return f"unexpected invisible character U+{ord(text):04X}"
    return f"stray '{text}' in the program" if text.isascii() else f"unexpected character '{text}' (U+{ord(text):04X})"


def _convert_attributes(tokens: list[Token], start: int, opener: str, lexemes: list[Lexeme]) -> int:
    """Reads the list in double brackets at `start`, and returns the position after it."""
    if [token.text for token in tokens[start : start + 2]] != [opener, opener]:
        raise CompileError("expected '((' after '__attribute__'", tokens[start - 1].at)
    items: list[list[Token]] = [[]]
    depth = 0
    for position in range(start + 2, len(tokens) - 1):
        token = tokens[position]
        depth += (token.text in _CLOSERS) - (token.text in _CLOSERS.values())
        _check_depth(depth, token)
        if depth < 0:
            if token.text == tokens[position + 1].text == _CLOSERS[opener]:
                lexemes += filter(None, [_convert_attribute(item) for item in items if item])
                return position + 2
            break
        if token.text == "," and depth == 0:
            items.append([])
        else:
            items[-1].append(token)
    raise CompileError(f"expected '{_CLOSERS[opener] * 2}' to close this attribute list", tokens[start].at)


def _convert_attribute(item: list[Token]) -> Lexeme | None:
    if len(item) > 3 and item[1].text == item[2].text == ":":  # gnu::packed
        item = item[3:]
    name, at = normal_name(item[0].text), item[0].at
    if name in HARMLESS:
        return None
    if name not in IMPLEMENTED:
        raise CompileError(f"attribute '{name}' is not supported{did_you_mean(name, [*IMPLEMENTED, *HARMLESS])}", at)
    attribute = Attribute(name)
    attribute.at, attribute.tokens, attribute.arguments = at, convert_tokens(item[1:]), []
    return Lexeme(QUALIFIER, attribute, at)
