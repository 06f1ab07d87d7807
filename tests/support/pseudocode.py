"""An interpreter for the pseudocode of AMD's ISA manuals. It works on one lane's Python numbers, and so shares no
arithmetic with the simulator. The text comes from the package tinygrad."""

import functools
import importlib
import math
import operator
import re
from fractions import Fraction

from support.typed_numbers import FORMATS, Number, encode, integer, real

_TOKEN = re.compile(r"0x[0-9a-fA-F]+U?L*|\d+\.\d+F?|\d+'[A-Z]?|\d+U?L*|\w+|\*\*|<<|>>|<>|\+:|[-+<>=!]=|&&|\|\||\S")
_LEVELS = ["||", "&&", "|", "^", "&", "== != <> is", "< <= > >=", "<< >>", "+ -", "* / %", "**"]
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}
_VIEW = re.compile(r"(bf|[biuf])(\d+)")
_ZERO = Number("b", 64, 0)
_FLAGS = (Number("u", 1, 0), Number("u", 1, 1))


@functools.cache
def manual(family):
    """The pseudocode of each opcode of "cdna", "rdna3" or "rdna4", without comments."""
    texts = importlib.import_module(f"tinygrad.runtime.autogen.amd.{family}.str_pcode").PCODE
    return {re.sub(r"_E(32|64)$", "", opcode.name): re.sub("//.*", "", text).strip() for opcode, text in texts.items()}


def run(family, text, variables):
    """Runs the text, which changes the variables. Each is a Number, or a list of them or of lists."""
    variables["family"] = family
    _compiled(text)(variables)
    return variables


@functools.cache
def _compiled(text):
    text = re.sub(r"addr = Calc.*", "", text)  # an atomic's one cell is the variable MEM
    text = re.sub(r"== DENORM\.f\d+", "is subnormal", text)
    text = re.sub(r"== ([-+])(?:16')?0\.0", lambda found: f"is {'minus' if found[1] == '-' else 'plus'}_zero", text)
    parser = _Parser(re.sub(r"MEM\[addr\]", "MEM", text, flags=re.IGNORECASE))
    return parser.block("")


class _Parser:
    """Turns statements and expressions into functions of the variables. One that can be assigned to has `store`."""

    def __init__(self, text):
        self.tokens = ["", *reversed(_TOKEN.findall(text))]

    def accept(self, token):
        return self.tokens[-1] == token and self.tokens.pop()

    def expect(self, token):
        assert self.accept(token), f"{token} is expected before {self.tokens[:-6:-1]}"

    def until(self, token):
        expression = self.expression()
        self.expect(token)
        return expression

    def series(self, closing):
        items = [self.expression()]
        while self.accept(","):
            items.append(self.expression())
        self.expect(closing)
        return items

    def block(self, *ends):
        """Its function gives None, or else what `break` or `return` hands outward."""
        statements = []
        while self.tokens[-1] not in ends:
            if not self.accept(";"):
                statements.append(self.statement())

        def execute(scope):
            for statement in statements:
                if (outcome := statement(scope)) is not None:
                    return outcome

        return execute

    def statement(self):
        for word, parse in (("if", self.conditional), ("for", self.loop), ("declare", self.declaration)):
            if self.accept(word):
                return parse()
        if self.accept("break"):
            return lambda scope: _ZERO
        if self.accept("return"):
            return self.expression()
        target = self.expression()
        if self.tokens[-1] not in ("=", "+=", "-="):
            return target
        symbol, value = self.tokens.pop(), self.expression()
        if self.accept("="):
            last = self.expression()
            return lambda scope: value.store(scope, last(scope)) or target.store(scope, value(scope))
        value = value if symbol == "=" else _binary(symbol[0], target, value)
        return lambda scope: target.store(scope, value(scope))

    def conditional(self):
        condition, chosen = self.until("then"), self.block("elsif", "else", "endif")
        if self.accept("elsif"):
            otherwise = self.conditional()
        else:
            self.accept("else")
            otherwise = self.block("endif")
            self.expect("endif")
        return lambda scope: (chosen if condition(scope).bits else otherwise)(scope)

    def loop(self):
        name = self.tokens.pop()
        self.expect("in")
        first, last, body = self.until(":"), self.until("do"), self.block("endfor")
        self.expect("endfor")

        def execute(scope):
            for index in range(first(scope).value, last(scope).value + 1):
                scope[name] = Number("i", 32, index)
                if body(scope) is not None:
                    break

        return execute

    def declaration(self):
        name, _, type = (self.tokens.pop() for _ in range(3))
        zero, length = Number(type[-1].lower(), int(type[:-2]), 0), self.accept("[") and self.until("]")

        def execute(scope):
            scope.setdefault(name, [zero] * length(scope).value if length else zero)

        return execute

    def expression(self):
        condition = self.operation(1)
        if not self.accept("?"):
            return condition
        chosen, otherwise = self.until(":"), self.expression()
        return lambda scope: (chosen if condition(scope).bits else otherwise)(scope)

    def operation(self, level):
        left = self.unary()
        while _PRECEDENCE.get(self.tokens[-1], 0) >= level:
            symbol = self.tokens.pop()
            if symbol == "is":
                left = _membership(left, _CLASSES[self.tokens.pop()])
            else:
                left = _binary(symbol, left, self.operation(_PRECEDENCE[symbol] + 1))
        return left

    def unary(self):
        if self.tokens[-1] in _UNARY:
            function, operand = _UNARY[self.tokens.pop()], self.unary()
            return lambda scope: function(operand(scope))
        whole = expression = self.primary()  # an index counts the bits of the whole register, whatever its view
        while True:
            if self.accept("["):
                high = self.expression()
                low = self.expression() if self.accept(":") else high
                if self.accept("+:"):  # a start and a width
                    high = _binary("-", _binary("+", low, self.expression()), lambda scope: _FLAGS[1])
                self.expect("]")
                whole = expression = _part(whole, high, low)
            elif self.accept("."):
                name = self.tokens.pop()
                found = _VIEW.fullmatch(name)
                expression = _view(expression, found[1], int(found[2])) if found else _variable(name)
            else:
                return expression

    def primary(self):
        token = self.tokens.pop()
        if token == "(":
            return self.until(")")
        if token == "{":
            return _concatenation(self.series("}"))
        if "'" in token:
            (width, kind), operand = token.split("'"), self.primary() if token[-1] != "'" else self.literal()
            return lambda scope: _cast(operand(scope), kind.lower(), int(width))
        if token[0].isdigit():
            self.tokens.append(token)
            return self.literal()
        if not self.accept("("):
            return _variable(token)
        if token == "lambda":
            return self.function()
        arguments = self.series(")")
        return lambda scope: _call(token, scope, [argument(scope) for argument in arguments])

    def literal(self):
        sign, text = -1 if self.accept("-") else 1, self.tokens.pop()
        if "." in text:
            number = real(32 if text[-1] == "F" else 64, sign * float(text.rstrip("F")))
        else:
            number = integer("u" if "U" in text else "i", 64 if "L" in text else 32, sign * int(text.rstrip("UL"), 0))
        return lambda scope: number

    def function(self):
        parameters = self.series(")")
        self.expect("(")
        is_block = self.tokens[-1] in ("if", "declare")
        body = self.block(")") if is_block else self.expression()
        self.expect(")")

        def call(scope, *arguments):
            scope = dict(scope)
            for parameter, argument in zip(parameters, arguments, strict=True):
                parameter.store(scope, argument)
            return body(scope)

        return lambda scope: functools.partial(call, scope)


def _place(load, store):
    load.store = store
    return load


def _variable(name):
    if name in _CONSTANTS:
        return lambda scope: _CONSTANTS[name]

    is_scratch = re.fullmatch(r"tmp\d?|dst", name)  # these are filled part by part without a declaration

    def load(scope):
        return scope.get(name, _ZERO) if is_scratch else scope[name]

    return _place(load, lambda scope, value: scope.__setitem__(name, value))


def _insert(whole, start, width, bits):
    mask = (1 << width) - 1 << start
    return Number("b", max(whole.width, start + width), whole.bits & ~mask | bits << start & mask)


def _view(base, kind, width):
    def viewed(number):
        if kind == "f" == number.kind:
            return _cast(number, kind, width)
        return integer(kind, width, number.value if number.kind == "i" else number.bits)

    return _place(
        lambda scope: viewed(base(scope)),
        lambda scope, value: base.store(scope, _insert(base(scope), 0, width, viewed(value).bits)),
    )


def _part(base, high, low):
    def load(scope):
        whole, last = base(scope), high(scope).value
        if isinstance(whole, list):
            return whole[last]
        if low is high:
            return _FLAGS[whole.bits >> last & 1]
        first = low(scope).value
        part = integer("u", abs(last - first) + 1, whole.bits >> min(first, last))
        return part if first <= last else Number("u", part.width, int(f"{part.bits:0{part.width}b}"[::-1], 2))

    def store(scope, value):
        whole, last, first = base(scope), high(scope).value, low(scope).value
        if isinstance(whole, list):
            whole[last] = value
        else:
            base.store(scope, _insert(whole, first, last - first + 1, value.bits))

    return _place(load, store)


def _concatenation(parts):
    def load(scope):
        whole = Number("b", 0, 0)
        for part in reversed(parts):
            number = part(scope)
            whole = _insert(whole, whole.width, number.width, number.bits)
        return whole

    def store(scope, value):
        bits = value.bits
        for part in reversed(parts):
            width = part(scope).width
            part.store(scope, integer("b", width, bits))
            bits >>= width

    return _place(load, store)


def _cast(number, kind, width):
    kind = kind or number.kind
    if number.kind == "power" or (kind, width) == (number.kind, number.width):
        return number
    if kind != "f" or number.kind not in ("f", "bf"):
        return integer(kind, width, number.value)  # an integer gives a float its bits
    result = real(width, number.value)
    return Number("f", width, result.bits & ~result.quiet_bit | 1) if number.is_signalling else result


def _divide(a, b):
    if isinstance(a, int):
        return a // b
    return a / b if b else a * math.copysign(math.inf, b)


_UNARY = {
    "+": lambda x: x,
    "-": lambda x: Number("f", x.width, x.bits ^ 1 << x.width - 1) if x.kind == "f" else x.like(-x.value),
    "~": lambda x: x.like(~x.value),
    "!": lambda x: _FLAGS[not x.bits],
}
_TESTS = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"<>": lambda a, b: a < b or a > b, "&&": lambda a, b: bool(a and b), "||": lambda a, b: bool(a or b)},
}
_ARITHMETIC = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": _divide, "%": operator.mod},
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor, "<<": operator.lshift, ">>": operator.rshift},
}

_CLASSES = {  # what an equality with DENORM, or with a zero that has a sign, asks
    "subnormal": lambda x: x.is_subnormal,
    "plus_zero": lambda x: x.bits == 0,
    "minus_zero": lambda x: x.bits == 1 << x.width - 1,
}


def _membership(operand, test):
    return lambda scope: _FLAGS[test(operand(scope))]


def _binary(symbol, left, right):
    if test := _TESTS.get(symbol):
        return lambda scope: _FLAGS[test(left(scope).value, right(scope).value)]
    function = _ARITHMETIC.get(symbol)

    def evaluate(scope):
        a, b = left(scope), right(scope)
        if symbol == "**":  # always of 2, and a factor that has no range of its own
            return Number("power", 32, b.bits)
        if "power" in (a.kind, b.kind):
            return _ldexp(a, b) if b.kind == "power" else _ldexp(b, a)
        wider = a if a.width >= b.width or symbol in ("<<", ">>") else b
        result = function(a.value, b.value)
        return integer(wider.kind, max(wider.width, 32), result) if isinstance(result, int) else wider.like(result)

    return evaluate


# The manuals use these functions and constants without defining them.


def _ldexp(x, exponent):
    if not x.value or not math.isfinite(x.value):
        return x
    power = integer("i", exponent.width, exponent.bits).value
    return x.like(Fraction(x.value) * Fraction(2) ** max(-3000, min(power, 3000)))


def _fma(a, b, c):
    x, y, z = a.value, b.value, c.value
    if not (math.isfinite(x) and math.isfinite(y) and x and y):
        return a.like(x * y + z)
    return a.like(Fraction(x) * Fraction(y) + Fraction(z) if math.isfinite(z) else z)


def _real_function(function):
    def apply(*arguments):
        try:
            return arguments[-1].like(function(*(x.value for x in arguments)))
        except (ValueError, OverflowError) as error:
            return arguments[-1].like(math.nan if isinstance(error, ValueError) else math.inf)

    return apply


def _rounding(function):
    return lambda x: x.like(math.copysign(function(x.value), x.value)) if math.isfinite(x.value) else x


def _convert(x, kind, width, toward_zero):
    """Conversions to integers saturate, and give 0 for NaN."""
    if kind in ("f", "bf"):
        return Number(kind, width, encode(FORMATS[kind, width], x.value, toward_zero))
    least = -(1 << width - 1) if kind == "i" else 0
    return integer(kind, width, 0 if x.is_nan else int(max(least, min(x.value, least + (1 << width) - 1))))


def _first_one(x):
    return integer("i", 32, (x.bits & -x.bits).bit_length() - 1)


_FUNCTIONS = {
    "abs": lambda x: Number("f", x.width, x.bits & ~(1 << x.width - 1)) if x.kind == "f" else x.like(abs(x.value)),
    "sign": lambda x: _FLAGS[x.bits >> x.width - 1],
    "exponent": lambda x: integer("i", 32, x.exponent),
    "mantissa": lambda x: x.like(math.frexp(x.value)[0]),
    "floor": _rounding(math.floor),
    "trunc": _rounding(math.trunc),
    "fract": _real_function(lambda x: x % 1),
    "isEven": lambda x: _FLAGS[x.value % 2 == 0],
    "isNAN": lambda x: _FLAGS[x.is_nan],
    "isSignalNAN": lambda x: _FLAGS[x.is_signalling],
    "isQuietNAN": lambda x: _FLAGS[x.is_nan and not x.is_signalling],
    "cvtToQuietNAN": lambda x: Number("f", x.width, x.bits | x.quiet_bit),
    **{name: _real_function(getattr(math, name)) for name in ("sqrt", "sin", "cos", "pow")},
    "log2": _real_function(lambda x: math.log2(x) if x else -math.inf),
    "ldexp": _ldexp,
    "fma": _fma,
    "signext": lambda x: integer("i", 64, x.value),
    "signext_from_bit": lambda x, n: x.like(integer("i", n.value, x.value).value if n.value else 0),
    "s_ff1_i32_b32": _first_one,
    "s_ff1_i32_b64": _first_one,
    "s_nop": lambda count: None,
}
_CONSTANTS = {
    "INF": real(64, math.inf),
    "NAN": real(64, math.nan),
    "PI": real(64, math.pi),
    "IEEE": _FLAGS[1],  # of WAVE_MODE, as in every compute kernel
    **{f"ROUND_{name}": _FLAGS[index] for index, name in enumerate(("NEAREST_EVEN", "TOWARD_ZERO"))},
    **{f"UNDERFLOW_F{width}": real(width, 0.0) for width in (32, 64)},
    **{f"OVERFLOW_F{width}": real(width, math.inf) for width in (32, 64)},
}


def _call(name, scope, arguments):
    if function := scope.get(name) or _FUNCTIONS.get(name):
        return function(*arguments)
    if found := re.fullmatch(r"[a-z]+\d+_to_([a-z]+)(\d+)", name):
        return _convert(*arguments, found[1], int(found[2]), scope.get("ROUND_MODE", _ZERO).bits)
    # Another instruction. CDNA's manual leans on some that only RDNA 4's spells out.
    text = manual(scope["family"]).get(name.upper()) or manual("rdna4")[name.upper()]
    inner = run(scope["family"], text, {"D0": _ZERO, **{f"S{index}": x for index, x in enumerate(arguments)}})
    return integer(arguments[0].kind, arguments[0].width, inner["D0"].bits)
