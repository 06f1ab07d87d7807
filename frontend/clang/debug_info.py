"""The source's signatures, from the debug information that clang prints."""

import re
from collections import defaultdict

from wavecc.common.debug_types import DebugTypes, Node
from wavecc.common.signatures import Parameter, Signature


def _unquote(text: str) -> str:
    if not text.startswith('"'):
        return text
    data = re.sub(rb"\\([0-9A-F]{2})|\\(\\)", lambda m: m[2] or bytes([int(m[1], 16)]), text[1:-1].encode())
    return data.decode(errors="replace")


class DebugInfo(DebugTypes):
    """A node's key, and a list's, is its number, such as `!7`."""

    def __init__(self, metadata: dict[str, str]) -> None:
        super().__init__()
        self._metadata = metadata
        self._arguments: dict[str, dict[int, str]] = defaultdict(dict)  # the names of each function's
        for number, text in metadata.items():
            if text.startswith("!DILocalVariable(name") and "arg" in (variable := self.node(number)):
                self._arguments[variable["scope"]][int(variable["arg"])] = variable["name"]

    def printed(self, key: str) -> Node:
        """The node's fields, with their quotes."""
        kind, _, fields = self._metadata.get(key, "").removeprefix("distinct ").partition("(")
        return {"": kind[1:], **dict(re.findall(r'(\w+): ("[^"]*"|[^,)]+)', fields))}

    def read_node(self, key: str) -> Node:
        return {name: _unquote(text) for name, text in self.printed(key).items()}

    def read_list(self, key: str) -> list[str]:
        return re.findall(r"!\d+|null", self._metadata.get(key, ""))

    def file_of(self, number: str) -> str:
        return self.node(self.node(number).get("file", "")).get("filename", "")

    def signature(self, subprogram: str) -> Signature | None:
        types = self.read_list(self.node(self.node(subprogram).get("type", "")).get("types", ""))
        if not types or "null" in types[1:]:  # no types were asked for, or the function is variadic
            return None
        names = [self._arguments[subprogram].get(number, "") for number in range(1, len(types))]
        names = [name if names.count(name) == 1 else "" for name in names]  # a pack gives all of its own one name
        result, *described = map(self.described, types)
        parameters = tuple(Parameter(name, type) for name, type in zip(names, described, strict=True) if type)
        return Signature(result, parameters) if len(parameters) == len(names) else None

    def variable(self, expression: str) -> Parameter | None:
        variable = self.node(self.node(expression).get("var", ""))
        type = self.described(variable.get("type", ""))
        return Parameter(variable["name"], type) if type and "name" in variable else None
