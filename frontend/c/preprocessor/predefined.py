"""The predefined macros. They follow clang's for the target, and stay text until a file uses them."""

from functools import cache

from wavecc.common.targets import Target

_COMMON = """
__wavecc__ 1; __STDC__ 1; __STDC_VERSION__ 201710L; __STDC_HOSTED__ 0; __STDC_UTF_16__ 1; __STDC_UTF_32__ 1
__STDC_NO_ATOMICS__ 1; __STDC_NO_COMPLEX__ 1; __STDC_NO_THREADS__ 1; __STDC_NO_VLA__ 1
__GNUC__ 4; __GNUC_MINOR__ 2; __GNUC_PATCHLEVEL__ 1; __GNUC_STDC_INLINE__ 1
__AMD__ 1; __AMDGCN__ 1; __AMDGPU__ 1; __HAS_FMAF__ 1; __HAS_FP64__ 1; __HAS_LDEXPF__ 1; __FINITE_MATH_ONLY__ 0
_LP64 1; __LP64__ 1; __CHAR_BIT__ 8; __BIGGEST_ALIGNMENT__ 8; __POINTER_WIDTH__ 64
__LITTLE_ENDIAN__ 1; __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__; __ORDER_LITTLE_ENDIAN__ 1234; __ORDER_BIG_ENDIAN__ 4321
__ATOMIC_RELAXED 0; __ATOMIC_CONSUME 1; __ATOMIC_ACQUIRE 2; __ATOMIC_RELEASE 3; __ATOMIC_ACQ_REL 4; __ATOMIC_SEQ_CST 5
__MEMORY_SCOPE_SYSTEM 0; __MEMORY_SCOPE_DEVICE 1; __MEMORY_SCOPE_WRKGRP 2; __MEMORY_SCOPE_WVFRNT 3
__MEMORY_SCOPE_SINGLE 4
__SIZEOF_SHORT__ 2; __SIZEOF_INT__ 4; __SIZEOF_LONG__ 8; __SIZEOF_LONG_LONG__ 8; __SIZEOF_INT128__ 16
__SIZEOF_FLOAT__ 4; __SIZEOF_DOUBLE__ 8; __SIZEOF_LONG_DOUBLE__ 8; __SIZEOF_POINTER__ 8; __SIZEOF_SIZE_T__ 8
__SIZEOF_PTRDIFF_T__ 8; __SIZEOF_WCHAR_T__ 4
__SCHAR_MAX__ 127; __SHRT_MAX__ 32767; __INT_MAX__ 2147483647; __LONG_MAX__ 9223372036854775807L
__LONG_LONG_MAX__ 9223372036854775807LL; __SIZE_MAX__ 18446744073709551615UL; __PTRDIFF_MAX__ 9223372036854775807L
__INT8_MAX__ 127; __INT16_MAX__ 32767; __INT32_MAX__ 2147483647; __INT64_MAX__ 9223372036854775807LL
__UINT8_MAX__ 255; __UINT16_MAX__ 65535; __UINT32_MAX__ 4294967295U; __UINT64_MAX__ 18446744073709551615ULL
__SIZE_TYPE__ long unsigned int; __PTRDIFF_TYPE__ long int; __WCHAR_TYPE__ int
__INTPTR_TYPE__ long int; __UINTPTR_TYPE__ long unsigned int
__INTMAX_TYPE__ long long int; __UINTMAX_TYPE__ long long unsigned int
__INT8_TYPE__ signed char; __INT16_TYPE__ short; __INT32_TYPE__ int; __INT64_TYPE__ long long int
__UINT8_TYPE__ unsigned char; __UINT16_TYPE__ unsigned short; __UINT32_TYPE__ unsigned int
__UINT64_TYPE__ long long unsigned int
__FLT_MAX__ 3.40282347e+38F; __FLT_MIN__ 1.17549435e-38F; __FLT_EPSILON__ 1.19209290e-7F
__FLT_DENORM_MIN__ 1.40129846e-45F; __DBL_MAX__ 1.7976931348623157e+308; __DBL_MIN__ 2.2250738585072014e-308
__DBL_EPSILON__ 2.2204460492503131e-16; __DBL_DENORM_MIN__ 4.9406564584124654e-324
__FLT16_MAX__ 6.5504e+4F16; __FLT16_MIN__ 6.103515625e-5F16; __FLT16_EPSILON__ 9.765625e-4F16
__DATE__ "Jan  1 1970"; __TIME__ "00:00:00"
"""


@cache
def predefined_macros(target: Target) -> dict[str, str]:
    rows = (row.strip().partition(" ") for row in _COMMON.strip().replace("\n", ";").split(";"))
    processor = target.name.replace("-", "_")
    return {name: body for name, _, body in rows} | {
        f"__{processor}__": "1",
        "__SPIRV__" if target.is_spirv else f"__GFX{target.generation}__": "1",
        "__amdgcn_processor__": f'"{processor}"',
        "__amdgcn_target_id__": f'"{target.name}"',
        "__AMDGCN_WAVEFRONT_SIZE__": str(target.wave),
        "__AMDGCN_WAVEFRONT_SIZE": str(target.wave),
    }
