"""Picks the lane masks, by their text, out of clang's warnings about 64 bits that are narrowed to 32."""

import re

_GIVES_MASK = (
    r"__(?:ballot|match_any|match_all)(?:_sync)?|__activemask|__lanemask_\w\w|__gpu_(?:ballot|lane_mask|match_\w+)"
    r"|__builtin_amdgcn_(?:ballot_w64|read_exec|wave_match_\w+)|\w+\.mask"
)


def is_mask(source: str, ranges: str) -> bool:
    """`ranges` are clang's, as in `{3:9-3:20}`. The first is that of the value."""
    found = re.match(r"\{(\d+):(\d+)-(\d+):(\d+)\}", ranges)
    if not found:
        return False
    first, start, last, end = map(int, found.groups())
    lines = source.encode().split(b"\n")
    before, through = (
        b"\n".join([*lines[: n - 1], b"".join(lines[n - 1 : n])[: column - 1]])
        for n, column in ((first, start), (last, end))
    )
    return _is_mask(through[len(before) :].decode(errors="replace"), before.decode(errors="replace"), 3)


def _is_mask(expression: str, before: str, depth: int) -> bool:
    """A variable is followed to the last assignment before it, `depth` times at most."""
    expression = re.sub(rf"(?:{_GIVES_MASK})\s*\(", "@(", expression)
    count = 1
    while count:  # the arguments of calls, and indices, do not matter
        expression, count = re.subn(r"(?<=[\w@])\([^()]*\)|\[[^][]*\]", "`", expression)
        expression, opened = re.subn(r"(?<![\w@])\(([^()]*)\)", r"\1", expression)
        count += opened
    if re.search(r">>|[*/%]|&\s*(0x[\da-fA-F]{1,8}|\d{1,9})[uUlL]*\b(?!\s*<<)", expression):
        return False
    for name in re.findall(r"(?<![\w.])[A-Za-z_]\w*\b(?![`.])", expression) if depth else ():
        last = [None, *re.finditer(rf"(?<![\w.]){name}\s*(>>)?=(?!=)([^;]*)", before)][-1]
        if last and not last[1] and _is_mask(last[2], before[: last.start()], depth - 1):
            return True
    return "@" in expression
