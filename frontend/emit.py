"""What a front end needs beyond `llvmlite.ir` to write an AMDGPU module with source locations."""

from collections.abc import Iterable, Sequence
from typing import Any

from llvmlite import ir

from wavecc.common.diagnostics import Location
from wavecc.common.hidden_arguments import DEFAULT_VERSION
from wavecc.common.operations import (
    INTRINSIC_ATTRIBUTES,
    MATCH_PREFIX,
    SUBGROUP_SIZE,
    SUBGROUP_SIZE_ATTRIBUTES,
    WAVE_SIZE,
    Reduction,
    Strategy,
)
from wavecc.common.signatures import METADATA_NAME, Signature
from wavecc.common.targets import DATA_LAYOUT, TRIPLE, Target

Value = Any  # an ir.Value; llvmlite carries no annotations

VOID = ir.VoidType()
I1, I8, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 32, 64))
STACK_SPACE = 5

_MODULE_FLAGS = ((1, "amdhsa_code_object_version", 100 * DEFAULT_VERSION), (2, "Debug Info Version", 3))
_RESERVED = ("llvm.", "wavecc.")
_LARGEST_COLUMN = 0xFFFF


def pointer_type(space: int) -> ir.PointerType:
    return ir.PointerType(addrspace=space)


def poison(type: ir.Type) -> Value:
    return constant_text(type, "poison")


def constant_text(type: ir.Type, text: str) -> Value:
    """A constant that llvmlite has no class for."""
    return ir.FormattedConstant(type, text)


def typed(value: Value) -> str:
    return f"{value.type} {value.get_reference()}"


class Attributes(list[str]):
    """Attributes of a function or a parameter, as written. llvmlite's own sets know too few."""

    def _to_list(self, type: ir.Type) -> list[str]:
        return self


class _Written(ir.Instruction):
    """An instruction with a flag or an operand that llvmlite cannot print."""

    def __init__(self, block: ir.Block, type: ir.Type, text: str, name: str = "", remark: str = "") -> None:
        super().__init__(block, type, text, (), name=name)
        self._remark = remark and f" ; {remark}"

    def descr(self, buf: list[str]) -> None:
        buf.append(self.opname + self._stringify_metadata(leading_comma=True) + self._remark)


class _Definition(ir.Function):
    def _stringify_metadata(self, leading_comma: bool = False) -> str:
        """llvmlite puts commas between a function's attachments, where LLVM takes none."""
        return " ".join(f"!{name} {node.get_reference()}" for name, node in self.metadata.items())


class Module(ir.Module):
    def __init__(self, file: str, target: Target | None = None) -> None:
        super().__init__(name="wavecc")
        self.triple, self.data_layout = TRIPLE, DATA_LAYOUT
        self._main_file = file
        self._is_spirv = bool(target and target.is_spirv)
        self._function_attributes = ["convergent", "nounwind"]
        if target and not target.is_spirv:
            self._function_attributes += [f'"target-cpu"="{target.cpu}"', f'"target-features"="{target.features}"']
        # Locations reach the simulator's reports, but NoDebug keeps DWARF out of the code object.
        unit = {"language": ir.DIToken("DW_LANG_C11"), "file": self.file(file), "producer": "wavecc"}
        self._unit = self.add_debug_info("DICompileUnit", unit | {"emissionKind": ir.DIToken("NoDebug")}, True)
        self.add_named_metadata("llvm.dbg.cu", self._unit)
        for behaviour, name, value in _MODULE_FLAGS:
            self.add_named_metadata("llvm.module.flags", [I32(behaviour), name, I32(value)])

    def __str__(self) -> str:
        head = f"source_filename = {ir.MetaDataString(self, _printable(self._main_file)).get_reference()[1:]}\n"
        return head + repr(self).partition("\n")[2] + "\n"

    def file(self, name: str) -> Value:
        return self.add_debug_info("DIFile", {"filename": _printable(name), "directory": ""})

    def define(
        self, name: str, type: ir.FunctionType, at: Location, signature: Signature | None, kernel: bool = False
    ) -> ir.Function:
        """A function without blocks yet. One without a signature is internal."""
        function = _Definition(self, type, name)
        function.attributes = Attributes(self._function_attributes)
        function.linkage = "protected" if kernel else "hidden" if signature else "internal"
        function.calling_convention = "amdgpu_kernel" if kernel else ""
        subprogram = {
            "name": name,
            "scope": self.file(at.file),
            "file": self.file(at.file),
            "line": at.line,
            "scopeLine": at.line,
            "type": self.add_debug_info("DISubroutineType", {"types": []}),
            "spFlags": ir.DIToken("DISPFlagDefinition"),
            "unit": self._unit,
        }
        function.set_metadata("dbg", self.add_debug_info("DISubprogram", subprogram, is_distinct=True))
        if signature:
            function.set_metadata(METADATA_NAME, self.add_metadata(signature.to_strings()))
        return function

    def variable(self, name: str, type: ir.Type, space: int, align: int) -> ir.GlobalVariable:
        if name.startswith(_RESERVED):  # a static variable of a function `llvm`, say
            name = self.get_unique_name(f"static.{name}")
        variable = ir.GlobalVariable(self, type, name, space)
        variable.type, variable.align = pointer_type(space), align
        return variable

    def intrinsic(self, name: str, result: ir.Type, parameters: Iterable[ir.Type]) -> ir.Function:
        """LLVM supplies the attributes of the intrinsics that it knows."""
        if name == WAVE_SIZE and self._is_spirv:
            size = self.intrinsic(SUBGROUP_SIZE, result, parameters)
            size.attributes = Attributes(SUBGROUP_SIZE_ATTRIBUTES)
            return size
        is_variadic = name == "printf"  # which the back end lowers
        type = ir.FunctionType(result, list(parameters)[: 1 if is_variadic else None], is_variadic)
        declaration = self.globals.get(name) or ir.Function(self, type, name)
        if name.startswith(MATCH_PREFIX):
            declaration.attributes = Attributes([INTRINSIC_ATTRIBUTES])
        return declaration

    def loop(self, option: str, *values: Value) -> Value:
        """A loop's own `!llvm.loop` node, with one option."""
        options = self.add_metadata([option, *values])
        return _LoopNode(self, [options], name=str(len(self.metadata)))


class _LoopNode(ir.MDValue):
    def descr(self, buf: list[str]) -> None:
        buf.append(f"distinct !{{{self.get_reference()}, {self.operands[0].get_reference()}}}")


def _printable(file: str) -> str:
    return file.encode(errors="replace").decode()


class Emitter(ir.IRBuilder):
    """Builds one function that `Module.define` made. Every instruction takes the place of the last `locate`."""

    def __init__(self, function: ir.Function, at: Location) -> None:
        function.builder = self
        self._entry = function.append_basic_block("entry")
        super().__init__(self._entry)
        self._slots: list[Value] = []
        self._scopes = {at.file: function.metadata["dbg"]}
        self._locations: dict[Location, Value] = {}
        self._subprogram = function.metadata["dbg"]
        self.at = at

    def locate(self, at: Location) -> "Emitter":
        self.at = at
        return self

    def _insert(self, instr: ir.Instruction) -> None:
        self.debug_metadata = self._locations.get(self.at) or self._new_location(self.at)
        instr.at = self.at
        super()._insert(instr)

    def _new_location(self, at: Location) -> Value:
        module = self.module
        if at.file not in self._scopes:
            block = {"scope": self._subprogram, "file": module.file(at.file), "discriminator": 0}
            self._scopes[at.file] = module.add_debug_info("DILexicalBlockFile", block)
        column = at.column if at.column <= _LARGEST_COLUMN else 0
        operands = (("line", at.line), ("column", column), ("scope", self._scopes[at.file]))
        self._locations[at] = ir.DIValue(module, False, "DILocation", operands, name=str(len(module.metadata)))
        return self._locations[at]

    def finish(self) -> None:
        """Puts the stack slots at the head of the entry block."""
        self._entry.instructions[:0] = self._slots

    def new_block(self, name: str) -> ir.Block:
        """A block that joins the function when it is entered."""
        return ir.Block(self.function, name)

    def enter(self, block: ir.Block) -> None:
        self.function.blocks.append(block)
        self.position_at_end(block)

    def write(self, type: ir.Type, text: str, remark: str = "") -> Value:
        instruction = _Written(self.block, type, text, remark=remark)
        self._insert(instruction)
        return instruction

    def stack_slot(self, type: ir.Type, align: int, name: str = "") -> Value:
        text = f"alloca {type}, align {align}, addrspace({STACK_SPACE})"
        slot = _Written(self._entry, pointer_type(STACK_SPACE), text, name)
        slot.set_metadata("dbg", self._locations.get(self.at) or self._new_location(self.at))
        self._slots.append(slot)
        return slot

    def read(self, pointer: Value, type: ir.Type, align: int, volatile: bool = False) -> Value:
        return self.write(type, f"load {'volatile ' if volatile else ''}{type}, {typed(pointer)}, align {align}")

    def assign(self, pointer: Value, value: Value, align: int, volatile: bool = False) -> None:
        self.write(VOID, f"store {'volatile ' if volatile else ''}{typed(value)}, {typed(pointer)}, align {align}")

    def call_intrinsic(self, name: str, result: ir.Type, arguments: Sequence[Value]) -> Value:
        return self.call(self.module.intrinsic(name, result, [argument.type for argument in arguments]), arguments)

    def reduce(self, reduction: Reduction, value: Value, mask: Value, strategy: Strategy) -> Value:
        declaration = self.module.intrinsic(reduction.intrinsic, value.type, [value.type, mask.type, I32])
        declaration.attributes = Attributes([INTRINSIC_ATTRIBUTES])
        declaration.args[2].attributes = Attributes(["immarg"])
        return self.call(declaration, [value, mask, I32(strategy.value)])
