"""Checks MIR operands, and finds the slots that hold them."""

import re
from functools import cache
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.objects.code import CodeObject
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.flow import Flow
from wavecc.runners.simulator.resources import resources_of
from wavecc.runners.simulator.state import EXEC, M0, SCC, VCC

VCC_REGISTER, EXEC_REGISTER, M0_REGISTER = mir.Register("$vcc"), mir.Register("$exec"), mir.Register("$m0")

_NAMED = {
    "$exec": EXEC,
    "$vcc": VCC,
    "$flat_scr": ("flat_scr_lo", "flat_scr_hi"),
    **{f"${slot}": (slot,) for slot in (*EXEC, *VCC, SCC, M0, "flat_scr_lo", "flat_scr_hi", "sp_reg", "fp_reg")},
}
_CONSTANTS = {
    "$sgpr_null": 0,
    "$sgpr_null64": 0,
    "$src_shared_base": layout.LDS_APERTURE,
    "$src_private_base": layout.SCRATCH_APERTURE,
}


class Place(NamedTuple):
    slots: tuple[str, ...]
    is_vector: bool


@cache
def physical(name: str) -> Place:
    if name in _NAMED:
        return Place(_NAMED[name], False)
    parts = [re.fullmatch(r"([vas])gpr(\d{1,4})|(t)tmp(\d\d?)", part) for part in name[1:].split("_")]
    if not all(parts):
        raise Fault(f"the simulator does not model the register {name}", *_true16_hint(name))
    slots = tuple("".join(part.groups("")) for part in parts if part)
    return Place(slots, slots[0][0] in "va")


def _true16_hint(text: str) -> list[str]:
    return ["in MIR, 16-bit registers are not modelled: select with -mattr=-real-true16"] if "16" in text[-2:] else []


@cache
def subregister_range(name: str) -> slice:
    parts = [re.fullmatch(r"sub(\d\d?)", part) for part in name.split("_")]
    numbers = [int(part[1]) for part in parts if part]
    if len(numbers) != len(parts):
        raise Fault(f"the simulator does not model the subregister {name}", *_true16_hint(name))
    return slice(numbers[0], numbers[-1] + 1)


@cache
def _class_shape(name: str) -> tuple[int, bool]:
    """How many slots a register class has, and whether they are vector registers."""
    found = re.search(r"_(\d{2,4})(?:_|$)", name)
    if not found or int(found[1]) % 32 or not 32 <= int(found[1]) <= 1024:
        raise Fault(f"the simulator does not model the register class {name}", *_true16_hint(name))
    return int(found[1]) // 32, name[0] in "va"


def expect(instruction: mir.Instruction, results: int, count: int, or_more: bool = False) -> list[mir.Operand]:
    """The explicit operands, if there are as many as the opcode takes."""
    given = instruction.explicit
    if len(instruction.results) != results:
        raise Fault(f"malformed instruction: it has {len(instruction.results)} results, and should have {results}")
    if len(given) < count or (len(given) > count and not or_more):
        raise Fault(f"malformed instruction: it has {len(given)} operands, and should have {count}")
    return given


def named(instruction: mir.Instruction, results: int = 1, or_more: bool = False) -> dict[str, mir.Operand]:
    expect(instruction, results, len(instruction.op.operands), or_more)
    return instruction.named


def whole(operand: mir.Operand) -> tuple[mir.Operand, str]:
    """For one half of a physical register: all of it, and "lo16" or "hi16"."""
    if isinstance(operand, mir.Register) and not operand.is_virtual and operand.subregister in ("lo16", "hi16"):
        return mir.Register(operand.name), operand.subregister
    return operand, ""


def integer(operand: mir.Operand) -> int:
    if not isinstance(operand, int):
        raise Fault("malformed instruction: an immediate operand is expected")
    return operand


def register(operand: mir.Operand) -> mir.Register:
    if not isinstance(operand, mir.Register):
        raise Fault("malformed instruction: a register operand is expected")
    return operand


class Operands:
    """The operands of one function."""

    def __init__(self, module: mir.Module, function: mir.MachineFunction, addresses: layout.Addresses) -> None:
        self.module = module
        self.function = function
        self.addresses = addresses
        self.flow = Flow(function)
        self.target = module.target
        self.wave = module.target.wave
        self.code_object = module if isinstance(module, CodeObject) else None
        self.resources = resources_of(module, function)
        self.pc_distance = 0  # from the last S_GETPC_B64 to the literal of the instruction being bound
        self._places: dict[str, Place] = {}  # of whole registers

    def place(self, operand: mir.Operand) -> Place:
        operand = register(operand)
        if not (whole := self._places.get(name := operand.name)):
            whole = self._places[name] = self._virtual_place(name) if operand.is_virtual else self._physical_place(name)
        if not operand.subregister:
            return whole
        part = subregister_range(operand.subregister)
        if not part.start < part.stop <= len(whole.slots):
            raise Fault(f"{operand.name} has no subregister {operand.subregister}")
        return Place(whole.slots[part], whole.is_vector)

    def _physical_place(self, name: str) -> Place:
        place, allocation = physical(name), self.resources.allocation
        kind, number = place.slots[-1][0], place.slots[-1][1:]
        if allocation and kind in "vas" and number.isdecimal() and int(number) >= (count := getattr(allocation, kind)):
            raise Fault(
                f"{kind}{number} is beyond the {count} {kind.upper()}GPRs that the kernel's descriptor asks for"
            )
        return place

    def _virtual_place(self, name: str) -> Place:
        if name not in self.function.classes:
            raise Fault(f"{name} has no register class")
        count, is_vector = _class_shape(self.function.classes[name])
        return Place(tuple(f"{name}.{index}" for index in range(count)), is_vector)

    def known_slots(self, name: str) -> tuple[str, ...]:
        """The slots of a register, if an instruction that was bound uses it."""
        return self._places[name].slots if name in self._places else ()

    def number(self, operand: mir.Operand) -> int | None:
        """The operand's value, unless it is a register that can change."""
        match operand:
            case int():
                return operand
            case mir.Register():
                number = _CONSTANTS.get(operand.name)
                return number >> 32 if number and operand.subregister == "sub1" else number
            case mir.StackSlot() if operand in self.resources.frame.offsets:
                return self.resources.frame.offsets[operand]
            case mir.Opaque() if "<mcsymbol" in operand.text:
                return 0  # the distance of a long branch, which is found by its block's successor instead
            case mir.Symbol():
                address = self.addresses.of_symbol(self.module.ir, operand)
                address -= self.pc_distance if "rel32" in operand.relocation else 0
                return address >> 32 if operand.relocation.endswith("-hi") else address
        raise Fault("malformed instruction: an operand is neither a register nor a number")

    def is_vector(self, operand: mir.Operand) -> bool:
        return self.number(operand) is None and self.place(operand).is_vector

    def holds_vector(self, slot: str) -> bool:
        if slot[0] == "%":
            return _class_shape(self.function.classes[slot.rpartition(".")[0]])[1]
        return slot[0] in "va" and slot[1].isdecimal()

    def slots(self, operand: mir.Operand, bits: int) -> tuple[str, ...]:
        slots = self.place(operand).slots
        if slots == (SCC,):
            raise Fault("$scc is one bit, and can be an explicit operand only of COPY")
        if slots in (EXEC, VCC) and bits == self.wave:
            return slots[: bits // 32]  # wave32 code may spell the low half by the pair's name
        if len(slots) * 32 != bits:
            raise Fault(f"{register(operand).name} has {len(slots) * 32} bits, where {bits} are expected")
        return slots

    def require_scalar(self, operand: mir.Operand) -> mir.Operand:
        if self.is_vector(operand):
            raise Fault(f"{register(operand).name} is a vector register, where a scalar one is expected")
        return operand

    def vector_slots(self, operand: mir.Operand, bits: int) -> tuple[str, ...]:
        if not self.place(operand).is_vector:
            raise Fault(f"{register(operand).name} is a scalar register, where a vector one is expected")
        return self.slots(operand, bits)

    def keeps_inactive_lanes(self, operand: mir.Operand) -> bool:
        operand = register(operand)
        return not operand.is_virtual or self.flow.keeps_inactive_lanes(operand.name)
