"""Trades clang's debug information for signatures, and keeps only the source lines of it.

A function of a system header loses those too, so a report about `atomicAdd` names the line that calls it.
"""

import re
from collections.abc import Set

from wavecc.common.signatures import METADATA_NAME, Array, Record, Signature, size_of
from wavecc.common.targets import Target
from wavecc.frontend.clang.debug_info import DebugInfo

_METADATA = re.compile(r"(?m)^(!\d+) = (.*)\n")
_DEFINITION = re.compile(r"(?ms)^(define [^\n]*) \{\n(.*?)^\}\n")
_VARIABLE = re.compile(r"(?m)^(@.*), !dbg (!\d+)")
_LINKAGE = re.compile(
    r"^define ((weak|linkonce)(_odr)? )?(dso_local )?((hidden|protected) )?(?!internal|private|avail)"
)
_LOCATION = re.compile(r",? !dbg (!\d+)")
_LARGEST_IN_REGISTERS = 8  # bytes of a struct that a plain function takes as one value


def annotate(text: str, user_files: Set[str], target: Target) -> str:
    return _Annotator(dict(_METADATA.findall(text)), user_files).annotate(_METADATA.sub("", text), target)


class _Annotator:
    def __init__(self, metadata: dict[str, str], user_files: Set[str]) -> None:
        self._metadata, self._user_files = metadata, user_files
        self._info = DebugInfo(metadata)

    def annotate(self, text: str, target: Target) -> str:
        text = _VARIABLE.sub(self._variable, _DEFINITION.sub(self._function, text))
        text = re.sub(r"(?m)^declare !dbg !\d+", "declare", text)
        if target.is_spirv:
            text = re.sub(r"(?m)^attributes .*", lambda found: re.sub(r' "target-\w+"="[^"]*"', "", found[0]), text)
        untyped = self._add("!DISubroutineType(types: !{})")
        return text + "".join(f"{number} = {self._reduced(number, untyped)}\n" for number in self._metadata)

    def _add(self, text: str) -> str:
        self._metadata[number := f"!{len(self._metadata)}"] = text
        return number

    def _attachment(self, signature: Signature) -> str:
        strings = (re.sub(rb"[^ -~]", lambda m: b"\\%02X" % m[0][0], text.encode()) for text in signature.to_strings())
        node = self._add("!{" + ", ".join(f'!"{string.decode()}"' for string in strings) + "}")
        return f"!{METADATA_NAME} {node}"

    def _variable(self, found: re.Match[str]) -> str:
        variable = self._info.variable(found[2])
        return f"{found[1]}, {self._attachment(Signature(None, (variable,)))}" if variable else found[1]

    def _function(self, found: re.Match[str]) -> str:
        head, body = found[1], re.sub(r"(?m)^ +#dbg_.*\n", "", found[2])
        subprogram = located[1] if (located := _LOCATION.search(head)) else ""
        is_kernel = " amdgpu_kernel " in head
        is_users = not subprogram or self._info.file_of(subprogram) in self._user_files
        is_helper = head.startswith("define linkonce") or "@__clang_ocl_kern_imp_" in head
        if not is_kernel and (is_helper or (not is_users and head.startswith("define weak"))):
            head = _LINKAGE.sub("define internal ", head)
        if not is_kernel and not is_users and head.startswith("define internal"):
            head, body = _LOCATION.sub("", head), _LOCATION.sub("", body)
        signature = None if head.startswith("define internal") else self._info.signature(subprogram)
        if signature and (is_kernel or _is_passed_plainly(signature)):
            head += f" {self._attachment(signature)}"
        return f"{head} {{\n{body}}}\n"

    def _reduced(self, number: str, untyped: str) -> str:
        """LLVM drops the nodes that nothing names any more."""
        text = self._metadata[number]
        if not text.startswith(("distinct !DISubprogram(", "distinct !DICompileUnit(")):
            return text
        node = self._info.printed(number)
        file = node.get("file", "null")
        if node[""] == "DICompileUnit":  # as in emit.py, NoDebug keeps DWARF out of the assembly
            return f"distinct !DICompileUnit(language: DW_LANG_C11, file: {file}, emissionKind: NoDebug)"
        kept = ", ".join(f"{key}: {node[key]}" for key in ("name", "line", "scopeLine", "unit") if key in node)
        fixed = f"scope: {file}, file: {file}, type: {untyped}, spFlags: DISPFlagDefinition"
        return f"distinct !DISubprogram({kept}, {fixed})"


def _is_passed_plainly(signature: Signature) -> bool:
    """Clang spreads a larger struct over several parameters, and drops an empty one. Then the IR's types must do."""
    return not any(
        isinstance(type, Record | Array) and (size_of(type) > _LARGEST_IN_REGISTERS or not type[0])
        for type in (parameter.type for parameter in signature.parameters)
    )
