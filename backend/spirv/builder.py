"""Builds the body of a function, with structured control flow only."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from wavecc.backend.spirv import model
from wavecc.backend.spirv.environment import Environment
from wavecc.backend.spirv.grammar import BUILT_INS, DECORATIONS, EXTENDED, NONE
from wavecc.backend.spirv.interface import SIZE_CONSTANTS
from wavecc.backend.spirv.model import BOOL, U32, U64, VOID, Constant, Instruction, Operand, Type, Value, u32

# Address arithmetic is full of constants. Each row has the operation and the right operand that changes nothing.
_FOLDS: dict[str, tuple[Callable[[int, int], int], int]] = {
    "IAdd": (operator.add, 0),
    "ISub": (operator.sub, 0),
    "IMul": (operator.mul, 1),
    "BitwiseAnd": (operator.and_, -1),
    "BitwiseOr": (operator.or_, 0),
    "BitwiseXor": (operator.xor, 0),
    "ShiftLeftLogical": (lambda bits, distance: bits << distance % 64, 0),
    "ShiftRightLogical": (operator.rshift, 0),
}


class Globals:
    """What the functions of one module share."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.extended_set = Instruction("ExtInstImport", operands=(environment.api.extended_set,))
        self.built_ins: dict[str, Instruction] = {}
        self.specialized_size: model.SpecializedSize | None = None

    def specialize_size(self, default: Sequence[int]) -> None:
        """Lets the host choose the workgroup's size. Vulkan then takes that size for all entry points."""
        axes = tuple(
            Instruction("SpecConstant", U32, (size,), decorations=((DECORATIONS["SpecId"], number),))
            for size, number in zip(default, SIZE_CONSTANTS, strict=True)
        )
        built_in = (DECORATIONS["BuiltIn"], BUILT_INS["WorkgroupSize"])
        composite = Instruction("SpecConstantComposite", model.vector(U32, 3), axes, decorations=(built_in,))
        self.specialized_size = model.SpecializedSize(axes, composite)


class SpirvBuilder:
    def __init__(self, shared: Globals, local_size: Sequence[int] | None = None) -> None:
        self.globals = shared
        self.environment = shared.environment
        self.origin: str | None = None
        self._local_size = local_size
        self._parameters: list[Instruction] = []
        self._variables: list[Instruction] = []
        self._code: list[Instruction] = []
        self._region = model.Region()

    def finish(self, name: str, result: Value | None = None) -> model.SpirvFunction:
        self.do("ReturnValue", VOID, result) if result else self.do("Return", VOID)
        returns = result.type if result else VOID
        type = Type("TypeFunction", (returns, *(parameter.type for parameter in self._parameters)))
        head = Instruction("Function", returns, (NONE, type), is_needed=True, name=name)
        body = [
            Instruction("Label", is_needed=True),
            *self._variables,
            *self._code,
            Instruction("FunctionEnd", is_needed=True),
        ]
        return model.SpirvFunction(head, self._parameters, body)

    # Instructions

    def op(self, opcode: str, type: Type, *operands: Operand, needs: tuple[str, ...] = ()) -> Instruction:
        """An instruction that is dropped unless its result is used."""
        operands = tuple(map(self._visible, operands))
        instruction = Instruction(opcode, type, operands, origin=self.origin, needs=needs, region=self._region)
        self._code.append(instruction)
        return instruction

    def do(self, opcode: str, type: Type, *operands: Operand, needs: tuple[str, ...] = ()) -> Instruction:
        instruction = self.op(opcode, type, *operands, needs=needs)
        instruction.is_needed = True
        return instruction

    def _visible(self, operand: Operand) -> Operand:
        """A result from a closed region does not dominate this place, so it comes here through a variable."""
        if not (isinstance(operand, Instruction) and operand.region and operand.region.is_closed):
            return operand
        if operand.spill is None:
            variable = self.variable(operand.type)
            operand.spill = Instruction("Store", VOID, (variable, operand))
            variable.stores = [operand.spill]
        slot = operand.spill.operands[0]
        assert isinstance(slot, Instruction)
        return self.get(slot)

    def binary(self, opcode: str, left: Value, right: Value | int) -> Value:
        """Integer arithmetic. The result has the left operand's type, and so does a number on the right."""
        if isinstance(right, int):
            right = model.constant(left.type, right)
        if opcode in _FOLDS and isinstance(right, Constant):
            fold, neutral = _FOLDS[opcode]
            if isinstance(left, Constant):
                return model.constant(left.type, fold(left.bits, right.bits))
            if right == model.constant(right.type, neutral):
                return left
        return self.op(opcode, left.type, left, right)

    def test(self, opcode: str, left: Value, right: Value | int) -> Value:
        return self.op(opcode, BOOL, left, model.constant(left.type, right) if isinstance(right, int) else right)

    def select(self, condition: Value, yes: Value, no: Value) -> Value:
        if isinstance(condition, Constant) or yes == no:
            return no if condition == model.FALSE else yes
        return self.op("Select", yes.type, condition, yes, no)

    def extended(self, name: str, *operands: Value) -> Instruction:
        word = EXTENDED[name][not self.environment.is_vulkan]
        return self.op("ExtInst", operands[0].type, self.globals.extended_set, word, *operands)

    def built_in(self, name: str, axis: int | None = None) -> Value:
        """A built-in variable's value, or one axis of it, in 32 bits."""
        is_vulkan = self.environment.is_vulkan
        if name == "WorkgroupSize" and axis is not None:
            if self._local_size:
                return u32(self._local_size[axis])
            if self.globals.specialized_size:
                return self.globals.specialized_size.axes[axis]
        element = U32 if is_vulkan or axis is None else U64
        type = element if axis is None else model.vector(element, 3)
        if name not in self.globals.built_ins:
            variable = self.globals.built_ins[name] = model.variable("Input", type, name=name)
            variable.decorations = ((DECORATIONS["BuiltIn"], BUILT_INS[name]),)
            variable.decorations += () if is_vulkan else ((DECORATIONS["Constant"],),)
        if axis is None:
            return self.op("Load", U32, self.globals.built_ins[name], needs=("GroupNonUniform",) if is_vulkan else ())
        with self.at(None):
            value = self.op("CompositeExtract", element, self.op("Load", type, self.globals.built_ins[name]), axis)
            return value if element == U32 else self.op("UConvert", U32, value)

    @contextmanager
    def at(self, origin: str | None) -> Iterator[None]:
        outer, self.origin = self.origin, origin
        yield
        self.origin = outer

    # Parameters and variables

    def parameter(self, type: Type, name: str) -> Instruction:
        self._parameters.append(Instruction("FunctionParameter", type, is_needed=True, origin=self.origin, name=name))
        return self._parameters[-1]

    def variable(self, type: Type, name: str = "") -> Instruction:
        self._variables.append(model.variable("Function", type, name=name))
        self._variables[-1].stores = []
        return self._variables[-1]

    def get(self, variable: Instruction) -> Value:
        return self.op("Load", model.pointee(variable), variable)

    def set(self, variable: Instruction, value: Value) -> None:
        assert variable.stores is not None
        variable.stores.append(self.op("Store", VOID, variable, value))

    # Control flow

    def branch(self, condition: Value, then: Callable[[], object], otherwise: Callable[[], object] | None) -> None:
        with self._selection(condition, has_else=otherwise is not None) as start_else:
            then()
            if otherwise:
                start_else()
                otherwise()

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        with self._selection(condition, has_else=False):
            yield

    @contextmanager
    def _selection(self, condition: Value, has_else: bool) -> Iterator[Callable[[], None]]:
        outer, first, merge = self._region, _label(), _label()
        second = _label() if has_else else merge
        visible = self._visible(condition)  # nothing may come between the merge instruction and its branch
        control = [
            self.op("SelectionMerge", VOID, merge, NONE),
            self.op("BranchConditional", VOID, visible, first, second),
        ]
        self._code.append(first)
        self._region = model.Region(control)

        def start(label: Instruction) -> None:
            control.append(self.op("Branch", VOID, merge))
            self._code.append(label)
            self._region.is_closed = True
            self._region = outer if label is merge else model.Region(control)

        yield lambda: start(second)
        start(merge)

    def repeat(self, body: Callable[[], Value]) -> None:
        """Runs the body, and again for as long as the value that it returns is true."""
        header, first, latch, merge = _label(), _label(), _label(), _label()
        self.do("Branch", VOID, header)
        self._code.append(header)
        self.do("LoopMerge", VOID, merge, latch, NONE)
        self.do("Branch", VOID, first)
        self._code.append(first)
        again = self._visible(body())
        self.do("Branch", VOID, latch)
        self._code.append(latch)
        self.do("BranchConditional", VOID, again, header, merge)
        self._code.append(merge)


def _label() -> Instruction:
    return Instruction("Label")
