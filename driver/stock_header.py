"""Derives include/wave_reduce.h from builtins.def. `python -m wavecc.driver.stock_header` writes it anew."""

import os
from collections.abc import Iterator

from wavecc.common.operations import OPERATIONS, Reduction
from wavecc.driver.commands.include_dir import INCLUDE_DIR
from wavecc.frontend.builtins import Builtin, builtin_table

HEADER_PATH = os.path.join(INCLUDE_DIR, "wave_reduce.h")

_HEAD = r"""/* The masked wave reductions, scans and matches for an unpatched clang, in C, C++, OpenCL C and HIP.
 * Compile to LLVM IR, and give that to wavecc. Or, in C++17 and HIP, define WAVECC_HEADER_ONLY: they are then built on
 * wavecc.hpp, and clang alone compiles them.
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
#define __WAVECC_PREFERRED(name, type) /* where several overloads fit alike */ \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wgcc-compat\"") \
  __attribute__((enable_if(1, ""))) __WAVECC_CONVERT(name, type, type) _Pragma("clang diagnostic pop")
#ifdef __WAVECC_REVIEWED /* wavecc is running clang, and warns by itself */
#define __WAVECC_LOSSY(name, from, to, why) __WAVECC_CONVERT(name, from, to)
#else
#define __WAVECC_LOSSY(name, from, to, why) __attribute__((deprecated(why))) __WAVECC_CONVERT(name, from, to)
#endif

#ifndef WAVECC_HEADER_ONLY
/* An asm label makes a declaration the intrinsic. The width of the mask picks one of the two. */
#define __WAVECC_DECLARE(name, type, kind, operation, intrinsic) \
  __WAVECC_FUNCTION __attribute__((convergent)) type name(type, unsigned, int) __asm__(intrinsic); \
  __WAVECC_FUNCTION __attribute__((convergent)) type name(type, __wavecc_uint64, int) __asm__(intrinsic ".i64");
#define __WAVECC_MATCH(name, key, partition, intrinsic) \
  __WAVECC_FUNCTION __attribute__((convergent)) __wavecc_uint64 name(key) __asm__(intrinsic);
#elif !defined(__cplusplus) || __cplusplus < 201703L
#error "WAVECC_HEADER_ONLY needs C++17 or HIP"
#else
@HEADER_ONLY@
#endif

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
_HEADER_ONLY = r"""#ifdef __HIP__
#define __WAVECC_INLINE __attribute__((device, always_inline)) inline
#else
#define __WAVECC_INLINE __attribute__((always_inline)) inline
#endif
/* As templates, the functions cost nothing until they are called. */
#define __WAVECC_DECLARE(name, type, kind, operation, intrinsic) \
  template <class __Mask> __WAVECC_INLINE type name(type __value, __Mask __mask, int __strategy) { \
    return ::wavecc::detail::operation::apply<::wavecc::detail::kinds::kind>(__value, __mask, __strategy); \
  }
#define __WAVECC_MATCH(name, key, partition, intrinsic) \
  template <class __Key> __WAVECC_INLINE __wavecc_uint64 name(__Key __key) { \
    return ::wavecc::partition(::wavecc::coalesced_threads(), __key).mask(); \
  }

extern "C++" {
#include "wavecc.hpp"

namespace wavecc::detail {
enum class kinds { reduce, inclusive_scan, exclusive_scan };

template <class T> struct times {
  __WAVECC_INLINE T operator()(T a, T b) const { return a * b; }
};

/* Strategy 1 visits the lanes in ascending order. A group is the lanes whose masks have one lowest bit. */
template <kinds Kind, class T, class Op> __WAVECC_INLINE T in_lane_order(u64 mask, T value, Op op, T first) {
  u32 leader = first_lane(mask);
  T total = first;
  bool has_started = false;
  for (u64 rest = ballot(true); rest; rest &= rest - 1) {
    u32 source = first_lane(rest);
    T next = read_lane(value, source);
    bool is_wanted = Kind == kinds::reduce || source < lane() + (Kind == kinds::inclusive_scan);
    if (read_lane(leader, source) == leader && is_wanted) {
      total = has_started ? op(total, next) : next;
      has_started = true;
    }
  }
  return total;
}

/* Runs `Op` on values as `Term`s. `First` has the bits that an exclusive scan starts with. A float minimum or maximum
 * runs on integer keys that order as the floats do, and with `Nan` in place of any NaN. */
template <class Term, template <class> class Op, class Bits, Bits First, bool Negates, Bits Nan> struct builtin {
  template <class T> static __WAVECC_INLINE Term enter(T value) {
    if constexpr (Nan != 0)
      return flip_negatives(value != value ? static_cast<Term>(Nan) : __builtin_bit_cast(Term, value));
    else
      return Negates ? -__builtin_bit_cast(Term, value) : __builtin_bit_cast(Term, value);
  }
  static __WAVECC_INLINE Term flip_negatives(Term bits) {
    return static_cast<Term>(bits ^ static_cast<Term>(static_cast<Bits>(bits >> (8 * sizeof(Term) - 1)) >> 1));
  }

  template <kinds Kind, class T, class Mask> static __WAVECC_INLINE T apply(T value, Mask mask, int strategy) {
    coalesced_group g = mask_partition(mask);
    Term term = enter(value), first = enter(__builtin_bit_cast(T, First));
    if (strategy == 1)
      term = in_lane_order<Kind>(g.mask(), term, Op<Term>(), first);
    else if constexpr (Kind == kinds::reduce)
      term = reduce(g, term, Op<Term>());
    else if constexpr (Kind == kinds::inclusive_scan)
      term = inclusive_scan(g, term, Op<Term>());
    else
      term = exclusive_scan(g, term, Op<Term>(), first);
    if constexpr (Nan != 0)
      term = flip_negatives(term);
    else if constexpr (__is_floating_point(T) && Kind == kinds::reduce) /* all get one NaN; a difference starts at +0 */
      term = term != term ? static_cast<T>(__builtin_nanf("")) : Negates ? static_cast<T>(0) + term : term;
    return __builtin_bit_cast(T, term);
  }
};

@OPERATIONS@
}
}"""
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
_BY_BITS = {16: "short", 32: "int", 64: "long long"}
_FLOATS = {"f16": "_Float16", "f32": "float", "f64": "double"}
# For what an operation combines with, the functor of wavecc.hpp.
_FUNCTORS = {"add": "plus", "mul": "times", "and": "bit_and", "or": "bit_or", "xor": "bit_xor"}
_FUNCTORS |= {"min": "less", "max": "greater"}
_PARTITIONS = {"any": "labeled_partition", "run": "run_partition"}


def header_text() -> str:
    lines, operations = list(_conversions()), {}
    for builtin in builtin_table().values():
        if builtin.reduction and builtin.reduction.is_match:
            lines += _match(builtin, builtin.reduction)
        elif builtin.reduction:
            lines += _definition(builtin, builtin.reduction)
            operations[_operation_name(builtin.reduction)] = _operation(builtin.reduction)
    aliases = "\n".join(f"using {name} = {type};" for name, type in operations.items())
    head = _HEAD.replace("@HEADER_ONLY@", _HEADER_ONLY.replace("@OPERATIONS@", aliases))
    return head + "\n".join(lines) + "\n" + _TAIL


def _operation_name(reduction: Reduction) -> str:
    return f"{reduction.operation.name}_{reduction.scalar.name}"


def _operation(reduction: Reduction) -> str:
    """The C++ type that does an operation over wavecc.hpp."""
    operation, scalar = reduction.operation, reduction.scalar
    worker = OPERATIONS[operation.negates] if operation.negates else operation.worker
    signed, unsigned = _BY_BITS[scalar.bits], f"unsigned {_BY_BITS[scalar.bits]}"
    term = _FLOATS[scalar.name] if worker.is_float else signed if worker.name.startswith("s") else unsigned
    functor = _FUNCTORS[worker.name.lstrip("fsu")]
    nan = operation.keyed_nan(scalar) if operation.by_key else 0
    negates = str(bool(operation.negates)).lower()
    return f"builtin<{term}, {functor}, {unsigned}, {reduction.first_result:#x}, {negates}, {nan:#x}>"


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
    yield "\n/* These show wavecc a signed value in min_i32 or max_i32, and a float that is too wide. */"
    yield from (f"__WAVECC_CONVERT(__wavecc_compared, {type}, {type})" for type in ("int", "unsigned"))
    for bits, type, wider in ((16, "_Float16", ("float", "double")), (32, "float", ("double",))):
        yield f"__WAVECC_PREFERRED(__wavecc_float{bits}, {type})"
        yield from (f"__WAVECC_CONVERT(__wavecc_float{bits}, {source}, {type})" for source in wider)


def _match(builtin: Builtin, match: Reduction) -> Iterator[str]:
    name = builtin.name.replace("__builtin_amdgcn_wave_", "__wavecc_")
    key = _WIDEST.get(builtin.parameters[0].base, "int")
    yield ""
    yield f'__WAVECC_MATCH({name}, {key}, {_PARTITIONS[match.operation.name]}, "{builtin.intrinsic}")'
    yield f"#define {builtin.name}(key) {name}(({key})__wavecc_value{match.scalar.bits}(key))"


def _definition(builtin: Builtin, reduction: Reduction) -> Iterator[str]:
    """Clang's own unmasked builtins are replaced too: it folds a constant operand wrongly, and has no DPP for them."""
    scalar, slot = reduction.scalar, builtin.parameters[0]
    name = builtin.name.replace("__builtin_amdgcn_wave", "__wavecc").replace("wrt_divergent_mask", "masked")
    name = name.replace("_reduce_", "_")
    meaning = f'{reduction.kind.stem.replace(".", "_")}, {_operation_name(reduction)}, "{builtin.intrinsic}"'
    yield ""
    if slot.keeps_sign:
        for type in (type for type, bits in _INTEGERS.items() if bits == scalar.bits):
            yield _guarded(type, f"__WAVECC_DECLARE({name}, {type}, {meaning})")
    else:
        yield f"__WAVECC_DECLARE({name}, {_WIDEST.get(slot.base, slot.base)}, {meaning})"
    overload = f"__wavecc_{'float' if scalar.is_float else 'value'}{scalar.bits}"
    value = "(value)" if scalar.name == "f64" else f"{overload}(value)"
    if reduction.operation.name in ("umin", "umax") and not slot.base.startswith("unsigned"):
        value = f"__wavecc_compared({value})"
    parameters, mask = ("value, mask", "mask") if len(builtin.parameters) == 3 else ("value", "~0u")
    yield f"#define {builtin.name}({parameters}, strategy) \\"
    yield f"  __WAVECC_CALL({name}, {value}, {mask}, strategy)"


if __name__ == "__main__":
    with open(HEADER_PATH, "w", encoding="utf-8", newline="\n") as file:
        file.write(header_text())
