"""Advice on a name that the program never declared."""

import re
from collections.abc import Iterable

from wavecc.common.diagnostics import did_you_mean

_ADVICE = {
    r"u?int\w*_t|U?INT\d+_(MIN|MAX|C)|SIZE_MAX": "include <stdint.h>",
    r"size_t|ptrdiff_t|NULL|offsetof": "include <stddef.h>",
    r"(U?INT|U?L?LONG|U?SHRT|[SU]?CHAR)_(MIN|MAX)|CHAR_BIT": "include <limits.h>",
    r"(FLT|DBL)_(MIN|MAX|EPSILON)": "include <float.h>",
    r"(fabs|sqrt|fma|fmin|fmax|exp2?|log2?|floor|ceil|trunc|round|rint)f?|INFINITY|NAN|is(nan|inf)": "include <math.h>",
    r"mem(cpy|set|move)": "include <string.h>",
    r"__global__|__kernel|kernel": "a kernel is marked __attribute__((amdgpu_kernel))",
    r"__device__": "every function is device code, and needs no mark",
    r"__shared__|__local": "shared memory is marked __attribute__((address_space(3)))",
    r"threadIdx|get_local_id": "use __builtin_amdgcn_workitem_id_x()",
    r"blockIdx|get_group_id": "use __builtin_amdgcn_workgroup_id_x()",
    r"blockDim|get_local_size": "use __builtin_amdgcn_workgroup_size_x()",
    r"__syncthreads": "use __gpu_sync_threads() from <gpuintrin.h>",
    r"printf|puts|malloc|calloc|free|exit|abort": "device code has no C library",
}


def hint_for_unknown_name(name: str, known: Iterable[str] = ()) -> str:
    """The tail of a message: the header or the spelling to use, or the nearest known name."""
    for pattern, advice in _ADVICE.items():
        if re.fullmatch(pattern, name):
            return f"; {advice}"
    nearest = did_you_mean(name, known)
    return "; include <gpuintrin.h>" if name.startswith("__gpu_") and "__gpu_" not in nearest else nearest
