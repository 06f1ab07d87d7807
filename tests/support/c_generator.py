"""Generates C programs that are free of undefined behaviour, and whose control flow depends on the lane's input.

A program defines `unsigned long checksum(int input)`. Expressions have no side effects, and each operator comes in
forms that are defined for all operands, so the generator needs no model of C's types.
"""

import random

INTEGERS = ["_Bool", "char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "unsigned long"]
FLOATS = ["float", "double"]
CONSTANTS = (
    "0 1 2 3 7 31 100 255 -1 -128 0x7fff 65535 2147483647 0x80000000 4000000000u -5L 0x123456789abcdefUL 'a'".split()
)
FLOAT_CONSTANTS = ["0.0f", "0.1f", "1.5f", "-2.25f", "1e6f", "0.3", "-7.0", "1e-3"]

INTEGER_FORMS = [
    "({a} {bitwise} {b})",
    "({a} {bitwise} {b})",
    "({a} {compare} {b})",
    "({a} {logical} {b})",
    "({c} ? {a} : {b})",
    "(~{a})",
    "(!{a})",
    "(({type}){a})",
    "({a}, {b})",
    "((unsigned long){a} {ring} {b})",
    "((unsigned){a} {ring} (int){b})",
    "((unsigned){a} {ring} (unsigned short){b})",
    "((short){a} {ring} (unsigned char){b})",
    "((long)(int){a} {ring} (int){b})",
    "(-(short){a})",
    "(-(unsigned){a})",
    "({a} {divide} (({b} & 1023) + 1))",
    "((int){a} {divide} (-2 - (int)({b} & 15)))",
    "({a} {divide} 7)",
    "({a} >> ({b} & 31))",
    "((long){a} >> ({b} & 63))",
    "((unsigned){a} << ({b} & 31))",
    "((unsigned long){a} << ({b} & 63))",
    "__builtin_popcountl({a})",
    "__builtin_clz((unsigned){a} | 1)",
    "__builtin_ffs((int){a})",
    "table[{a} & 7]",
    "({x} {compare} {y})",
    "to_int({x})",
]
FLOAT_FORMS = ["({x} {ring} {y})", "({x} {ring} {a})", "({x} / {y})", "(-{x})", "(({float}){a})", "(({float}){x})"]
FLOAT_FORMS += ["({c} ? {x} : {y})", "__builtin_fabs({x})"]
WORDS = {
    "bitwise": ["&", "|", "^", "^"],
    "compare": ["<", "<=", ">", ">=", "==", "!="],
    "logical": ["&&", "||"],
    "ring": ["+", "-", "*"],
    "divide": ["/", "%"],
    "type": INTEGERS,
    "float": FLOATS,
}

PRELUDE = """\
static int to_int(double x) { return x > -1e9 && x < 1e9 ? (int)x : x > 0; }
static unsigned long mix(unsigned long hash, unsigned long value) { return (hash << 7 | hash >> 57) + value; }
static unsigned long bits(double x) { union { double d; unsigned long u; } pun = {x}; return x != x ? 1 : pun.u; }
"""


class _Holes(dict):
    """Fills each hole of a form when it is asked for."""

    def __init__(self, fill):
        self.fill = fill

    def __missing__(self, name):
        return self.fill(name)


class _Function:
    def __init__(self, generator, size):
        self.random, self.generator, self.size = generator.random, generator, size
        self.variables = {}  # the integer lvalues that may be assigned, with their types
        self.floats = []
        self.counters = []  # which only their loops assign
        self.names = 0

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def fill(self, form, depth):
        def hole(name):
            if name in WORDS:
                return self.random.choice(WORDS[name])
            return {"x": self.floating, "y": self.floating, "c": self.condition}.get(name, self.integer)(depth - 1)

        return form.format_map(_Holes(hole))

    def lvalue(self):
        text = self.random.choice(list(self.variables))
        return text.replace("#", f"{self.random.choice(['input', *self.counters])} & 3"), self.variables[text]

    def integer(self, depth=2):
        if depth > 0 and self.random.random() < 0.8:
            return self.fill(self.random.choice(INTEGER_FORMS), depth)
        if self.variables and self.random.random() < 0.65:
            return self.lvalue()[0]
        return self.random.choice(["input", f"({self.random.choice(CONSTANTS)})", *self.counters])

    def floating(self, depth=2):
        if depth > 0 and self.random.random() < 0.7:
            return self.fill(self.random.choice(FLOAT_FORMS), depth)
        return self.random.choice([*self.floats, *self.floats, f"({self.random.choice(FLOAT_CONSTANTS)})"])

    def condition(self, depth=1):
        """Mostly one that splits the lanes."""
        splitting = (
            f"((input ^ {self.integer(depth - 1)}) >> {self.random.randrange(6)} & {self.random.choice([1, 3])})"
        )
        return splitting if self.random.random() < 0.7 else self.integer(depth)

    def declarations(self):
        lines = []
        for _ in range(self.random.randint(2, 4)):
            name, type = self.name("v"), self.random.choice(INTEGERS)
            lines.append(f"{type} {name} = {self.integer(1)};")
            self.variables[name] = type
        if self.random.random() < 0.6:
            name = self.name("f")
            lines.append(f"{self.random.choice(FLOATS)} {name} = {self.floating(1)};")
            self.floats.append(name)
        if self.random.random() < 0.7:
            name, type = self.name("a"), self.random.choice(INTEGERS)
            lines.append(
                f"{type} {name}[4] = {{{self.integer(1)}, [{self.random.randint(1, 3)}] = {self.integer(0)}}};"
            )
            self.variables[f"{name}[#]"] = type
            if self.random.random() < 0.5:
                lines.append(f"{type} *{name}p = {self.condition(0)} ? {name} + 1 : &{name}[input & 3];")
                self.variables[f"(*{name}p)"] = type
        return lines

    def add_record(self, prefix):
        self.variables |= {prefix + name: type for name, type in self.generator.members.items()}

    def assignment(self):
        target, type = self.lvalue()
        forms = ["@ = {a};", "@ = {a};", "@ {bitwise}= {a};", "@ >>= {a} & 7;", "@ {divide}= ({a} & 15) + 1;"]
        if type not in ("int", "long"):  # these cannot overflow: they are unsigned, or narrower than int
            forms += ["@ {ring}= (unsigned char){a};", "@++;", "--@;", "hash = mix(hash, @--);"]
        if self.floats and self.random.random() < 0.15:
            return self.fill(self.random.choice(self.floats) + self.random.choice([" = {x};", " {ring}= {x};"]), 3)
        return self.fill(self.random.choice(forms).replace("@", target), 3)

    def block(self, depth, in_loop):
        return [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, in_loop)]

    def braces(self, head, depth, in_loop, tail="}"):
        return [f"{head} {{", *(f"  {line}" for line in self.block(depth - 1, in_loop)), tail]

    def statement(self, depth, in_loop):
        self.size -= 1
        choice = self.random.random()
        if depth > 0 and self.size > 0 and choice < 0.55:
            return self.random.choice([self.branch, self.branch, self.loop, self.loop, self.switch, self.jump])(
                depth, in_loop
            )
        if in_loop and choice < 0.7:
            return [f"if ({self.condition()}) {self.random.choice(['break', 'continue'])};"]
        if choice > 0.96:
            return [f"if ({self.condition()} && {self.condition()}) {self.early_return}"]
        if choice > 0.86 and self.generator.helpers:
            return [self.call()]
        return [self.assignment()]

    def call(self):
        helper = self.random.choice(self.generator.helpers)
        return f"record = {helper}((int){self.integer(1)}, record, &hash);"

    def branch(self, depth, in_loop):
        lines = self.braces(f"if ({self.condition(2)})", depth, in_loop)
        while self.random.random() < 0.4:
            lines[-1:] = self.braces(f"}} else if ({self.condition()})", depth, in_loop)
        if self.random.random() < 0.5:
            lines[-1:] = self.braces("} else", depth, in_loop)
        return lines

    def loop(self, depth, in_loop):
        counter, bound = self.name("i"), f"(int)((input ^ {self.integer(1)}) & 3)"
        head, tail = self.random.choice(
            [
                (f"for (; {counter} < {counter}n; {counter}++)", "}"),
                (f"while ({counter}++ < {counter}n)", "}"),
                ("do", f"}} while (++{counter} < {counter}n);"),
            ]
        )
        self.counters.append(counter)
        body = self.braces(head, depth, True, tail)
        self.counters.pop()
        return [f"int {counter} = 0, {counter}n = {bound};", *body]

    def switch(self, depth, in_loop):
        labels = [f"case {value}:" for value in self.random.sample(range(8), self.random.randint(1, 3))]
        labels.insert(self.random.randint(0, len(labels)), self.random.choice(["default:", "case 8 ... 11:"]))
        lines = [f"switch ((input ^ {self.integer(1)}) & {self.random.choice([7, 15])}) {{"]
        for label in labels:
            lines += self.braces(label, min(depth, 2), in_loop, self.random.choice(["} break;", "} break;", "}"]))
        return [*lines, "}"]

    def jump(self, depth, in_loop):
        """A goto forwards, one backwards, or one into the middle of a loop, which makes the loop irreducible."""
        label = self.name("label")
        repeat = f"if ({label}n++ < 2 && {self.condition()}) goto {label};"
        match self.random.randrange(3):
            case 0:
                return [f"if ({self.condition()}) goto {label};", *self.braces("", depth, in_loop), f"{label}:;"]
            case 1:
                return [f"int {label}n = 0;", *self.braces(f"{label}:", depth, in_loop), repeat]
        entry = f"if ({self.condition()}) goto {label}_middle;"
        halves = [*self.braces(f"{label}:", 1, in_loop), *self.braces(f"{label}_middle:", 1, in_loop)]
        return [f"int {label}n = 0;", entry, *halves, repeat]

    def body(self, opening, early_return, closing):
        self.early_return = early_return
        lines = [*opening, *self.declarations()]
        self.add_record("record.")
        while self.size > 0:
            lines += self.statement(3, in_loop=False)
        for text in self.variables:
            lines += [f"hash = mix(hash, {text.replace('#', index)});" for index in ("0123" if "#" in text else "0")]
        lines += [f"hash = mix(hash, bits({name}));" for name in self.floats]
        return "".join(f"  {line}\n" for line in [*lines, closing])


class _Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.members = {}
        self.helpers = []

    def record(self):
        lines = []
        for index in range(self.random.randint(2, 4)):
            name, type = f"m{index}", self.random.choice(INTEGERS)
            if self.random.random() < 0.4:
                lines.append(f"{self.random.choice(['int', 'unsigned'])} {name} : {self.random.randint(1, 20)};")
                type = "short"  # as safe in arithmetic
            else:
                lines.append(f"{type} {name};")
            self.members[name] = type
        packed = " __attribute__((packed))" * (self.random.random() < 0.15)
        return f"struct{packed} record {{ {' '.join(lines)} }};\n"

    def text(self):
        values = ", ".join(self.random.choices(CONSTANTS, k=self.random.randint(5, 8)))
        parts = [PRELUDE, self.record(), f"static const {self.random.choice(INTEGERS)} table[8] = {{{values}}};\n"]
        for index in range(self.random.randint(0, 1)):
            leave = "{ *outer = hash; return record; }"
            body = _Function(self, 3).body(["unsigned long hash = *outer;"], leave, leave)
            parts.append(
                f"static struct record helper{index}(int input, struct record record, unsigned long *outer) {{\n"
            )
            parts.append(body + "}\n")
            self.helpers.append(f"helper{index}")
        opening = ["unsigned long hash = 0;", "struct record record = {input, (unsigned)input >> 3};"]
        body = _Function(self, 10).body(opening, "return hash ^ input;", "return hash;")
        return "".join([*parts, "unsigned long checksum(int input) {\n", body, "}\n"])


def generate(seed):
    return _Program(seed).text()
