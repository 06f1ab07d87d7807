"""Derives include/wave_reduce.h from builtins.def. `python -m wavecc.driver.stock_header` writes it anew."""

import os
from collections.abc import Iterator

from wavecc.driver.commands.include_dir import INCLUDE_DIR
from wavecc.frontend.builtins import Builtin, builtin_table

HEADER_PATH = os.path.join(INCLUDE_DIR, "wave_reduce.h")

_HEAD = r"""/* The masked wave reductions and scans for an unpatched clang, in C, C++, OpenCL C and HIP.
 * Compile to LLVM IR, and give that to wavecc.
 * Generated from builtins.def by `python -m wavecc.driver.stock_header`: do not edit. */
#if !defined(WAVECC_WAVE_REDUCE_H) && !defined(__wavecc__)
#define WAVECC_WAVE_REDUCE_H

#if !defined(__clang__) || __SIZEOF_LONG__ != 8
#error "wave_reduce.h needs clang, and a long of 64 bits"
#endif

#ifdef __HIP__
#define __WAVECC_FUNCTION __attribute__((overloadable, nothrow, const, device))
#else
#define __WAVECC_FUNCTION __attribute__((overloadable, nothrow, const))
#endif

#if defined(__OPENCL_C_VERSION__) || defined(__OPENCL_CPP_VERSION__)
#define __WAVECC_LONG_LONG(code) /* OpenCL reserves the type */
typedef long __wavecc_int64;
typedef unsigned long __wavecc_uint64;
#else
#define __WAVECC_LONG_LONG(code) code
typedef long long __wavecc_int64;
typedef unsigned long long __wavecc_uint64;
#endif

/* Overloads pick the types, so that each argument is written, and evaluated, once. */
#define __WAVECC_CONVERT(name, from, to) \
  static __inline__ __WAVECC_FUNCTION __attribute__((always_inline, unused, nodebug)) to name(from __x) { \
    return (to)__x; \
  }
#define __WAVECC_LOSSY(name, from, to, why) __attribute__((deprecated(why))) __WAVECC_CONVERT(name, from, to)

/* An asm label makes a declaration the intrinsic. The width of the mask picks one of the two. */
#define __WAVECC_DECLARE(name, type, intrinsic) \
  __WAVECC_FUNCTION __attribute__((convergent)) type name(type, unsigned, int) __asm__(intrinsic); \
  __WAVECC_FUNCTION __attribute__((convergent)) type name(type, __wavecc_uint64, int) __asm__(intrinsic ".i64");

#define __WAVECC_STRATEGIES "the strategy must be 0 (the fastest), 1 (the iterative loop) or 2 (DPP)"
#ifdef __cplusplus
extern "C++" {
template <long __strategy> struct __wavecc_strategy {
  static_assert(__strategy >= 0 && __strategy <= 2, __WAVECC_STRATEGIES);
  static constexpr int __value = __strategy;
};
#define __WAVECC_STRATEGY(strategy) (+::__wavecc_strategy<(strategy)>::__value)
#else
#define __WAVECC_STRATEGY(strategy) \
  ((int)__extension__ sizeof(struct { \
     _Static_assert(((strategy) | 0) == 0 || (strategy) == 1 || (strategy) == 2, __WAVECC_STRATEGIES); \
     char __bytes[(strategy) + 1]; \
   }) - 1)
#endif

#define __WAVECC_CALL(name, value, mask, strategy) name(value, __wavecc_mask(mask), __WAVECC_STRATEGY(strategy))

__WAVECC_FUNCTION unsigned __wavecc_mask(double) __attribute__((unavailable("a mask must be an integer")));
"""
_TAIL = """
#ifdef __cplusplus
}
#endif
#endif
"""

# The types that remain after C's promotions, with their bits, and the narrow ones that a promotion would make signed.
_INTEGERS = {
    "int": 32,
    "unsigned": 32,
    "long": 64,
    "unsigned long": 64,
    "long long": 64,
    "unsigned long long": 64,
    "unsigned char": 8,
    "unsigned short": 16,
}
_WIDEST = {"long long": "__wavecc_int64", "unsigned long long": "__wavecc_uint64"}


def header_text() -> str:
    lines = list(_conversions())
    for builtin in builtin_table().values():
        if builtin.reduction:
            lines += (
                _match(builtin, builtin.reduction.scalar.bits) if builtin.reduction.is_match else _definition(builtin)
            )
    return _HEAD + "\n".join(lines) + "\n" + _TAIL


def _guarded(type: str, line: str) -> str:
    return f"__WAVECC_LONG_LONG({line})" if "long long" in type else line


def _conversions() -> Iterator[str]:
    for type, bits in _INTEGERS.items():
        if bits >= 32:
            mask = "unsigned" if bits == 32 else "__wavecc_uint64"
            yield _guarded(type, f"__WAVECC_CONVERT(__wavecc_mask, {type}, {mask})")
    for width, signed, unsigned in ((32, "int", "unsigned"), (64, "__wavecc_int64", "__wavecc_uint64")):
        yield ""
        name = f"__wavecc_value{width}"
        for type, bits in _INTEGERS.items():
            result = type if bits == width else unsigned if type.startswith("unsigned") else signed
            if bits > width:
                yield _guarded(type, f'__WAVECC_LOSSY({name}, {type}, {result}, "this value is truncated to 32 bits")')
            else:
                yield _guarded(type, f"__WAVECC_CONVERT({name}, {type}, {result})")
        yield f'__WAVECC_LOSSY({name}, double, {signed}, "this builtin takes integers, so the fraction is lost")'


def _match(builtin: Builtin, bits: int) -> Iterator[str]:
    name, key = (
        builtin.name.replace("__builtin_amdgcn_wave_", "__wavecc_"),
        _WIDEST.get(builtin.parameters[0].base, "int"),
    )
    yield ""
    yield f'__WAVECC_FUNCTION __attribute__((convergent)) __wavecc_uint64 {name}({key}) __asm__("{builtin.intrinsic}");'
    yield f"#define {builtin.name}(key) {name}(({key})__wavecc_value{bits}(key))"


def _definition(builtin: Builtin) -> Iterator[str]:
    """Clang's own unmasked builtins are replaced too: it folds a constant operand wrongly, and has no DPP for them."""
    assert builtin.reduction
    scalar, slot = builtin.reduction.scalar, builtin.parameters[0]
    name = builtin.name.replace("__builtin_amdgcn_wave", "__wavecc").replace("wrt_divergent_mask", "masked")
    name = name.replace("_reduce_", "_")
    yield ""
    if slot.keeps_sign:
        for type in (type for type, bits in _INTEGERS.items() if bits == scalar.bits):
            yield _guarded(type, f'__WAVECC_DECLARE({name}, {type}, "{builtin.intrinsic}")')
    else:
        yield f'__WAVECC_DECLARE({name}, {_WIDEST.get(slot.base, slot.base)}, "{builtin.intrinsic}")'
    value = "(value)" if scalar.is_float else f"__wavecc_value{scalar.bits}(value)"
    parameters, mask = ("value, mask", "mask") if len(builtin.parameters) == 3 else ("value", "~0u")
    yield f"#define {builtin.name}({parameters}, strategy) \\"
    yield f"  __WAVECC_CALL({name}, {value}, {mask}, strategy)"


if __name__ == "__main__":
    with open(HEADER_PATH, "w", encoding="utf-8", newline="\n") as file:
        file.write(header_text())
