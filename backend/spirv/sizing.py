"""What LLVM may know of the subgroup's size: nothing, until it is fixed. Then 64-bit masks can shrink to 32 bits."""

import re

from wavecc.backend.ir import text as ir_text
from wavecc.backend.llvm import jobs
from wavecc.common.targets import Target

SUBGROUP_SIZE = "wavecc.subgroup.size"
_WAVE_SIZE = re.compile(r'(?m)(^declare .*?|(?:range\([^)]*\) )?)i32 @"?llvm\.amdgcn\.wavefrontsize"?\(\)(.*)')

# For a subgroup of at most 32 lanes. Each takes the place of the intrinsic whose name it ends in.
_NARROW = {
    "llvm.amdgcn.ballot.i64": """i64 @{name}(i1 %vote) alwaysinline convergent {{
        %low = call i32 @llvm.amdgcn.ballot.i32(i1 %vote)
        %all = zext i32 %low to i64
        ret i64 %all }}
        declare i32 @llvm.amdgcn.ballot.i32(i1)""",
    "llvm.amdgcn.mbcnt.hi": "i32 @{name}(i32 %mask, i32 %start) alwaysinline {{ ret i32 %start }}",
}
_ANY = {SUBGROUP_SIZE: "i32 @{name}() alwaysinline {{ ret i32 {wave} }}"}


def hide_wave_size(text: str) -> str:
    """LLVM takes `llvm.amdgcn.wavefrontsize` for 32 or 64, so it must never optimise a call to that for SPIR-V."""
    declaration = f"declare i32 @{SUBGROUP_SIZE}() nounwind speculatable willreturn memory(none)"
    if "llvm.amdgcn.wavefrontsize" not in text:
        return text
    return _WAVE_SIZE.sub(lambda m: declaration if "declare" in m[1] else f"i32 @{SUBGROUP_SIZE}(){m[2]}", text)


def fix_subgroup_size(text: str, file: str, target: Target, level: int) -> str:
    bodies = {name: body for name, body in (_ANY | _NARROW if target.wave <= 32 else _ANY).items() if name in text}
    if not (target.exact_wave and level and bodies):
        return text
    module = ir_text.parse_module(text)
    for function in module.functions.values():
        if function.name in bodies:
            function.head = function.head.replace(f"@{function.name}(", f"@wavecc.{function.name}(")
        for call in (call for call in function.instructions() if call.callee_name in bodies):
            call.text = call.text.replace(f"@{call.callee_name}(", f"@wavecc.{call.callee_name}(")
    used = (name for name in bodies if name in module.functions)
    library = "\n".join("define " + bodies[name].format(name=f"wavecc.{name}", wave=target.wave) for name in used)
    return jobs.transform(ir_text.print_module(module), file, target, level, ["always_inliner", "default"], library)
