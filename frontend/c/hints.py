"""Advice on a name that the program never declared."""

import re
from collections.abc import Iterable

from wavecc.common.diagnostics import did_you_mean

MISSING_MATH = r"(a?(sin|cos|tan)h?|atan2|sincos|pow|cbrt|hypot|expm1|exp10|log1[0p]|erfc?|[lt]gamma|fmod|frexp|modf)f?"
_ADVICE = {
    r"u?int\w*_t|U?INT\d+_(MIN|MAX|C)|SIZE_MAX": "include <stdint.h>",
    r"size_t|ptrdiff_t|NULL|offsetof": "include <stddef.h>",
    r"(U?INT|U?L?LONG|U?SHRT|[SU]?CHAR)_(MIN|MAX)|CHAR_BIT": "include <limits.h>",
    r"(FLT|DBL)_(MIN|MAX|EPSILON)": "include <float.h>",
    r"(fabs|sqrt|fma|fmin|fmax|exp2?|log2?|floor|ceil|trunc|round|rint|nearbyint|ldexp)f?": "include <math.h>",
    r"copysignf?|INFINITY|NAN|is(nan|inf|finite)|M_(PI|E|LN2|SQRT2)": "include <math.h>",
    r"(sin|cos|tanh?|pow)f": "include <math.h>",
    r"sin|cos|tanh?|pow": "wavecc has this function only for float, with an 'f' after its name, in <math.h>",
    MISSING_MATH: "wavecc has no such function, so define it, or use stock clang with ROCm's device libraries",
    r"min|max": "C has no such function, so define it, or use fminf and fmaxf from <math.h> for floats",
    r"l{0,2}abs": "use __builtin_abs, __builtin_labs or __builtin_llabs",
    r"mem(cpy|set|move)": "include <string.h>",
    r"__global__|__kernel|kernel": "a kernel is marked __attribute__((amdgpu_kernel))",
    r"__device__": "every function is device code, and needs no mark",
    r"__shared__|__local": "shared memory is marked __attribute__((address_space(3)))",
    r"threadIdx|get_local_id": "use __builtin_amdgcn_workitem_id_x()",
    r"blockIdx|get_group_id": "use __builtin_amdgcn_workgroup_id_x()",
    r"blockDim|get_local_size": "use __builtin_amdgcn_workgroup_size_x()",
    r"gridDim|get_num_groups": "use __gpu_num_blocks_x() from <gpuintrin.h>",
    r"get_global_id": "use __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x() from <gpuintrin.h>",
    r"warpSize": "use __gpu_num_lanes() from <gpuintrin.h>",
    r"__syncthreads|barrier": "use __gpu_sync_threads() from <gpuintrin.h>",
    r"__activemask": "use __gpu_lane_mask() from <gpuintrin.h>",
    r"__(ballot|any|all)(_sync)?": "use __gpu_ballot(mask, vote) from <gpuintrin.h>",
    r"__shfl\w*": "use __gpu_shuffle_idx_u32(mask, lane, value, width) and its siblings from <gpuintrin.h>",
    r"__match_any(_sync)?": "use __gpu_match_any_u32(mask, value) from <gpuintrin.h>",
    r"__reduce_\w+_sync": "use __builtin_amdgcn_wave_reduce_wrt_divergent_mask_<op>_i32(value, mask, 0)",
    r"__(popc|ffs|clz)(ll)?": "use __builtin_popcountll, __builtin_ffsll or __builtin_clzll",
    r"atomic(Add|Sub|Min|Max|And|Or|Xor|Exch|CAS)|__hip_atomic_\w+": "use __atomic_fetch_add and its siblings",
    r"printf": "include <stdio.h>",
    r"puts|putchar|fprintf": "device code has only printf, from <stdio.h>",
    r"malloc|calloc|free|exit|abort": "device code has no C library",
}


def hint_for_unknown_name(name: str, known: Iterable[str] = ()) -> str:
    """The tail of a message: the header or the spelling to use, or the nearest known name."""
    for pattern, advice in _ADVICE.items():
        if re.fullmatch(pattern, name):
            return f"; {advice}"
    nearest = did_you_mean(name, known)
    return "; include <gpuintrin.h>" if name.startswith("__gpu_") and "__gpu_" not in nearest else nearest
