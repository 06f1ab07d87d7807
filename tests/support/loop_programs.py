"""Random kernels of nested loops around wave operations, and a model that runs each lane by itself.

Each statement is written twice: as C, and as flat steps. In the model a lane runs until it stands at a wave operation.
The lanes that are earliest in the source, counting the passes of the loops around them, then run theirs together.
"""

import itertools
import random
from typing import NamedTuple

MASKED = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_"
VARIABLES = ("x", "h", "f", "r", "u", "i1", "i2", "i3", "i4")  # u is the same in all lanes, and i1 to i4 count passes
PRELUDE = "\n".join(
    [
        "#include <gpuintrin.h>",
        f"typedef struct {{ unsigned {', '.join(VARIABLES)}; }} State;",
        *(f"#define {name} s->{name}" for name in VARIABLES),
        "",
    ]
)
UNIFORM = 0x9E3779B1
MOST_STEPS = 1500
BEFORE, INSIDE = -1, 0  # as if they were the numbers of passes


def _mask(lanes):
    return sum(1 << lane for lane in lanes)


# From the x of each lane that takes part, to one lane's result.
OPERATIONS = {
    "(unsigned)__gpu_lane_mask()": lambda xs, lane: _mask(xs),
    "(unsigned)__builtin_amdgcn_ballot_w64(x & 256)": lambda xs, lane: _mask(n for n in xs if xs[n] & 256),
    "__builtin_amdgcn_readfirstlane(x)": lambda xs, lane: xs[min(xs)],
    f"{MASKED}add_i32(1u, ~0ull, 0)": lambda xs, lane: len(xs),
    f"{MASKED}add_i32(x, ~0ull, 1)": lambda xs, lane: sum(xs.values()),
    f"{MASKED}umax_i32(x, ~0ull, 2)": lambda xs, lane: max(xs.values()),
    f"{MASKED}umin_i32(x, 0x5555555555555555ull << (__gpu_lane_id() & 1), 0)": lambda xs, lane: min(
        x for n, x in xs.items() if n % 2 == lane % 2
    ),
    "(unsigned)__gpu_match_any_u32(-1, x >> 31)": lambda xs, lane: _mask(
        n for n in xs if xs[n] >> 31 == xs[lane] >> 31
    ),
}


class Step(NamedTuple):
    kind: str  # "set", "wave", "label", "goto" or "unless"
    text: str = ""  # an expression that C and Python read alike, or a wave operation
    name: str = ""  # a variable or a label


class Around(NamedTuple):
    """What a statement can jump to: each way's C, and its steps."""

    jumps: dict[str, list[Step]]
    loops: int = 0


class Program:
    def __init__(self, seed, name="kernel"):
        self.rng, self.name = random.Random(seed), name
        self.numbers, self.later_meetings = itertools.count(), 0
        self.helpers, self.steps, self.loops = [], [], []
        around = Around({"goto end;": [Step("goto", name="end")]})
        body = (
            self.rng.choice([self.loop, self.loop, self.block])(self.rng.choice([1, 2, 3]), around) + self.observation()
        )
        self.steps.append(Step("label", name="end"))
        self.labels = {step.name: place for place, step in enumerate(self.steps) if step.kind == "label"}
        self.source = "".join(self.helpers) + (
            f"__gpu_kernel void {name}(unsigned *data, unsigned given) {{\n"
            "unsigned *own = data + __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x();\n"
            f"State state = {{*own, 0, 0, 0, given}}, *s = &state;\n{body}end: *own = h;\n}}\n"
        ).replace("goto end;", "{ *own = h; return; }", self.rng.randrange(9))

    def label(self):
        return f"L{next(self.numbers)}"

    def add(self, kind, text="", name=""):
        self.steps.append(Step(kind, text, name))

    def assign(self, name, text):
        self.add("set", text, name)
        return f"{name} = {text};\n"

    def observation(self):
        self.add("wave", operation := self.rng.choice(list(OPERATIONS)), "r")
        return f"r = {operation};\n" + self.assign("h", "h * 31 + r") + self.assign("x", "x * 69069 + 1")

    def condition(self, around, target):
        """Its steps jump to the target unless it holds."""
        rng, counter = self.rng, f"i{self.rng.randint(1, max(1, min(around.loops, 4)))}"
        bit = f"(x >> {rng.randrange(8, 30)} & 1)"
        text = rng.choice(
            [
                *(bit, bit, bit, f"{bit} && (x >> 30)", f"{bit} || f", f"{counter} > (x >> 30)"),
                *(f"(u >> {counter} % 9 & 1)", f"{counter} == 2"),  # all lanes agree
                *("f", "f", "f == 0", "(x | 1) != 0", "(x & 7) > 8", "ballot"),  # LLVM can often tell
            ]
        )
        self.add("unless", "1 + 0 * x" if text == "ballot" else text.replace("&&", "and").replace("||", "or"), target)
        return "__builtin_amdgcn_ballot_w64(1)" if text == "ballot" else text

    def block(self, depth, around):
        return "".join(self.statement(depth, around) for _ in range(self.rng.randint(1, 3 if around.loops else 2)))

    def statement(self, depth, around):
        kinds = [self.see, self.see, self.exit, self.exit, self.flag] if around.loops or not depth else []
        kinds += [self.loop] * 3 + [self.branch, self.switch, self.skip, self.call, self.once] if depth else []
        return self.rng.choice(kinds)(depth - 1, around)

    def see(self, depth, around):
        return self.observation() if self.rng.randrange(4) else self.assign("x", "x * 1664525 + 7")

    def jump(self, around):
        ways = list(around.jumps)
        return self.go(around, self.rng.choice(ways + ways[-2:] * 2))

    def go(self, around, way):
        self.steps += around.jumps[way]
        return way

    def guarded(self, around, write_arm):
        condition = self.condition(around, end := self.label())
        arm = write_arm()
        self.add("label", name=end)
        return f"if ({condition}) {{\n{arm}\n}}\n"

    def exit(self, depth, around):
        first = self.rng.choice([self.observation, str, lambda: self.assign("x", "x * 1664525 + 7")])
        return self.guarded(around, lambda: first() + self.jump(around))

    def flag(self, depth, around):
        """An arm that sets a flag, and a separate test to leave by."""
        text = self.assign("f", "0") + self.guarded(around, lambda: self.observation() + self.assign("f", "1"))
        self.add("unless", "f", end := self.label())
        text += f"if (f) {self.jump(around)}\n"
        self.add("label", name=end)
        return text

    def branch(self, depth, around):
        condition = self.condition(around, other := self.label())
        first = self.block(depth, around)
        self.steps += [Step("goto", name=(end := self.label())), Step("label", name=other)]
        second = self.block(depth, around)
        self.add("label", name=end)
        return f"if ({condition}) {{\n{first}}} else {{\n{second}}}\n"

    def switch(self, depth, around):
        second, end, value = self.label(), self.label(), f"x >> {self.rng.randrange(8, 30)} & 3"
        inside = around._replace(jumps=around.jumps | {"break;": [Step("goto", name=end)]})
        self.steps += [Step("unless", f"({value}) < 2", end), Step("unless", f"({value}) == 0", second)]
        first = self.block(depth, inside)
        self.add("label", name=second)
        text = f"switch ({value}) {{\ncase 0:;\n{first}case 1:;\n{self.statement(depth, inside)}}}\n"
        self.add("label", name=end)
        return text

    def skip(self, depth, around):
        end = self.label()
        text = self.block(depth, around._replace(jumps=around.jumps | {f"goto {end};": [Step("goto", name=end)]}))
        self.add("label", name=end)
        return f"{text}{end}:;\n"

    def once(self, depth, around):
        end = self.label()
        leave = {way: [Step("goto", name=end)] for way in ("break;", "continue;")}
        text = self.block(depth, around._replace(jumps=around.jumps | leave))
        self.add("label", name=end)
        return f"do {{\n{text}}} while (0);\n"

    def call(self, depth, around):
        end, after = self.label(), self.label()
        returns = {f"return {n};": [Step("set", str(n), "f"), Step("goto", name=end)] for n in (0, 1)}
        body = self.block(depth, around._replace(jumps=returns))
        self.helpers.append(f"static unsigned {self.name}_{end}(State *s) {{\n{body}return 0;\n}}\n")
        self.steps += [Step("set", "0", "f"), Step("label", name=end), Step("unless", "f", after)]
        text = f"if ((f = {self.name}_{end}(s))) {self.jump(around)}\n"
        self.add("label", name=after)
        return text

    def loop(self, depth, around):
        rng, (head, middle, again, end) = self.rng, (self.label() for _ in range(4))
        form = rng.choice(["for", "while", "do", "forever", "forever", "forever", "goto"])
        counter, limit = f"i{min(around.loops + 1, 4)}", rng.choice(["2", "3", "(u & 3) + 1", "(x >> 30) + 1"])
        words = (f"goto {end};", f"goto {head};") if form == "goto" else ("break;", "continue;")
        own = {words[0]: [Step("goto", name=end)], words[1]: [Step("goto", name=again)]}
        inside = Around({way: to for way, to in around.jumps.items() if way not in own} | own, around.loops + 1)
        test, count = f"{counter} < {limit}", f"{counter} + 1"

        before = self.assign(counter, "0") if rng.randrange(4) else ""
        if is_entered := rng.randrange(8) == 0:
            before += self.guarded(around, lambda: self.add("goto", name=middle) or f"goto {middle};")
        self.add("label", name=head)
        if form in ("for", "while"):
            self.add("unless", test, end)
        body = self.statement(depth, inside) if rng.randrange(3) == 0 else ""
        body += self.assign(counter, count) if form not in ("for", "do") else ""
        if rng.randrange(2):
            body += self.guarded(inside, lambda: self.assign("x", "x * 1664525 + 7") + self.go(inside, words[1]))
        if is_entered:
            body += self.statement(0, inside) + f"{middle}:;\n"
            self.add("label", name=middle)
        body += self.block(depth, inside)
        if form in ("forever", "goto"):
            body += self.last(inside, words[0], test)
        self.add("label", name=again)
        if form in ("for", "do"):
            self.add("set", count, counter)
        if form == "do":
            self.add("unless", test, end)
        self.steps += [Step("goto", name=head), Step("label", name=end)]
        self.loops.append((head, end))
        return (
            before
            + {
                "for": f"for (; {test}; {counter}++) {{\n{body}}}\n",
                "while": f"while ({test}) {{\n{body}}}\n",
                "do": f"do {{\n{body}}} while (++{test});\n",
                "forever": f"for (;;) {{\n{body}}}\n",
                "goto": f"{head}:;\n{body}goto {head};\n{end}:;\n",
            }[form]
        )

    def last(self, inside, leave, test):
        """The end of a loop with no test of its own."""
        if (kind := self.rng.randrange(4)) == 0 and leave != "break;":  # a goto's loop ends at a jump that can run
            self.steps += [Step("unless", "u", stay := self.label()), *inside.jumps[leave], Step("label", name=stay)]
            return f"if (u) {leave}\n"
        if kind < 2:
            return self.guarded(inside, lambda: self.go(inside, leave)) if kind else self.go(inside, leave)
        self.add("unless", f"not {test}", stay := self.label())
        text = f"if (!({test})) {self.go(inside, leave)}\n"
        self.add("label", name=stay)
        return text

    # The model

    def following(self, place):
        step = self.steps[place]
        jump = [self.labels[step.name]] if step.kind in ("goto", "unless") else []
        return jump if step.kind == "goto" else [*jump, place + 1]

    def reached(self, start, within):
        seen, pending = set(), [start]
        while pending:
            new = set(self.following(pending.pop())).intersection(within) - seen
            seen |= new
            pending += new
        return seen

    def phases(self, place):
        """For each loop that is written around a step, the outermost first: does it run in it, or on the way in?"""
        for span in sorted((range(*map(self.labels.get, loop)) for loop in self.loops), key=lambda span: span.start):
            if place in span:
                yield span.start, INSIDE if place in self.reached(span.start, span) else BEFORE

    def lane(self, x, phases):
        """Yields its time, the operation and x at each wave operation, and is sent the result."""
        values, place = dict.fromkeys(VARIABLES, 0) | {"x": x, "u": UNIFORM}, 0
        ends, passes = {self.labels[head]: self.labels[end] for head, end in self.loops}, {}
        for _ in range(MOST_STEPS):
            if place == len(self.steps):
                return values["h"]
            kind, text, name = self.steps[place]
            if kind == "wave":
                time = [n for head, phase in phases[place] for n in (head, phase or passes.get(head, 0))]
                self.later_meetings += any(passes.values())
                values[name] = (yield (*time, place), text, values["x"]) % 2**32
            elif kind == "set":
                values[name] = eval(text, {}, values) % 2**32
            jumps = kind == "goto" or (kind == "unless" and not eval(text, {}, values))
            before, place = place, self.labels[name] if jumps else place + 1
            if place <= before:
                passes[place] = passes.get(place, 0) + 1
            passes = {head: count for head, count in passes.items() if head <= place < ends[head]}
        raise TimeoutError

    def results(self, waves):
        """Each lane's h, from its x. Raises TimeoutError if a lane does not end soon."""
        phases = {place: list(self.phases(place)) for place, step in enumerate(self.steps) if step.kind == "wave"}
        return [_run_together([self.lane(int(x), phases) for x in wave]) for wave in waves]


def _run_together(lanes):
    results, waiting, replies = {}, {}, dict.fromkeys(range(len(lanes)))
    while True:
        for number, reply in replies.items():
            try:
                waiting[number] = lanes[number].send(reply)
            except StopIteration as end:
                results[number] = end.value
        if not waiting:
            return [results[number] for number in range(len(lanes))]
        time, operation, _ = min(waiting.values())
        xs = {number: waiting.pop(number)[2] for number in list(waiting) if waiting[number][0] == time}
        replies = {number: OPERATIONS[operation](xs, number) for number in xs}


def ending_program(seed, waves):
    """The seed's first program that is not long, ends on these inputs, and goes round its loops. Also its results."""
    for attempt in itertools.count():
        program = Program(f"{seed}.{attempt}", f"kernel{seed}")
        try:
            if len(program.steps) < 120 and (results := program.results(waves)) and program.later_meetings >= 4:
                return program, results
        except TimeoutError:
            continue
