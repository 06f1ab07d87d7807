"""What LLVM may know of the subgroup's size: nothing, until it is fixed. Then 64-bit masks can shrink to 32 bits."""

from wavecc.backend.ir.names import Names
from wavecc.backend.llvm import jobs
from wavecc.backend.stages import Draft
from wavecc.common.operations import SUBGROUP_SIZE

# For a subgroup of at most 32 lanes. Each takes the place of the intrinsic that is its key.
_NARROW = {
    "llvm.amdgcn.ballot.i64": """i64 @{name}(i1 %vote) alwaysinline convergent {{
        %low = call i32 @llvm.amdgcn.ballot.i32(i1 %vote)
        %all = zext i32 %low to i64
        ret i64 %all }}
        declare i32 @llvm.amdgcn.ballot.i32(i1)""",
    "llvm.amdgcn.mbcnt.hi": "i32 @{name}(i32 %mask, i32 %start) alwaysinline {{ ret i32 %start }}",
}
_ANY = {SUBGROUP_SIZE: "i32 @{name}() alwaysinline {{ ret i32 {wave} }}"}


def fix_subgroup_size(draft: Draft) -> None:
    target, text = draft.target, draft.text
    bodies = {name: body for name, body in (_ANY | _NARROW if target.wave <= 32 else _ANY).items() if name in text}
    if not (target.exact_wave and draft.level and bodies):
        return
    module, library = draft.module, []
    names = Names(module.global_names())
    for name in [name for name in bodies if name in module.functions]:
        own = names.fresh(f"wavecc.{name}")
        module.redirect_calls(name, own, module.functions[name].tail)
        library.append("define " + bodies[name].format(name=own, wave=target.wave))
    draft.ir = jobs.transform(
        draft.text, draft.file, target, draft.level, ["always_inliner", "default"], "\n".join(library)
    )
