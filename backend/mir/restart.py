"""Adds to MIR what instruction selection knew of a kernel and did not print, so that `llc` describes it rightly.

`llc` rebuilds a kernel's descriptor and metadata from the MIR's header and the embedded IR. Two facts are in neither.
"""

import re

from wavecc.backend.ir import types
from wavecc.backend.ir.names import symbol
from wavecc.backend.mir.model import MachineFunction, Module

_USER_SGPRS = {
    "privateSegmentBuffer": 4,
    **dict.fromkeys(("dispatchPtr", "queuePtr", "kernargSegmentPtr", "dispatchID", "flatScratchInit"), 2),
}


def complete_kernels(module: Module) -> None:
    """Changes nothing in a module that is already complete."""
    for function in module.functions.values():
        if function.is_kernel:
            _count_padding(function)
            _declare_dynamic_lds(module, function)


def _count_padding(kernel: MachineFunction) -> None:
    """The workgroup ids arrive after the user SGPRs, which gfx1100 and gfx1102 pad in wave32 to avoid a hardware bug.

    `llc` counts only the named ones and preloaded arguments, so the padding is stated as the latter. These processors
    preload nothing, and only the count reaches their descriptor.
    """
    group_id = kernel.inputs.get("workGroupIDX")
    first_system = group_id and re.fullmatch(r"\$sgpr(\d+)", group_id.register)
    if not first_system or "firstKernArgPreloadReg" in kernel.inputs:
        return
    named = sum(size for name, size in _USER_SGPRS.items() if name in kernel.inputs)
    if (padding := int(first_system[1]) - named) > 0:
        header = re.sub(r"\n +numKernargPreloadSGPRs:.*", "", kernel.entries["machineFunctionInfo"])
        kernel.entries["machineFunctionInfo"] = re.sub(
            r"(?m)^( +)argumentInfo: *\n( +)",
            rf"\1numKernargPreloadSGPRs: {padding}\n\g<0>firstKernArgPreloadReg: {{ reg: '$sgpr{named}' }}\n\2",
            header,
        )


def _declare_dynamic_lds(module: Module, kernel: MachineFunction) -> None:
    """The metadata has `hidden_dynamic_lds_size` if selection met such an array, or if a variable has this name."""
    name = f"llvm.amdgcn.{kernel.name}.dynlds"
    variables = module.ir.variables
    dynamic = {v.name for v in variables.values() if v.space == types.LDS and not types.size_of(v.type)}
    if not dynamic or name in variables:
        return
    if dynamic & module.ir.functions[kernel.name].globals_read():
        module.ir_text += f"\n{symbol(name)} = external addrspace({types.LDS}) global [0 x i8]"
