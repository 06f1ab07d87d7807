/* The masked wave reductions, scans and matches for an unpatched clang, in C, C++, OpenCL C and HIP.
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
#ifdef __HIP__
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

using add_i32 = builtin<unsigned int, plus, unsigned int, 0x0, false, 0x0>;
using sub_i32 = builtin<unsigned int, plus, unsigned int, 0x0, true, 0x0>;
using mul_i32 = builtin<unsigned int, times, unsigned int, 0x1, false, 0x0>;
using and_i32 = builtin<unsigned int, bit_and, unsigned int, 0xffffffff, false, 0x0>;
using or_i32 = builtin<unsigned int, bit_or, unsigned int, 0x0, false, 0x0>;
using xor_i32 = builtin<unsigned int, bit_xor, unsigned int, 0x0, false, 0x0>;
using smin_i32 = builtin<int, less, unsigned int, 0x7fffffff, false, 0x0>;
using smax_i32 = builtin<int, greater, unsigned int, 0x80000000, false, 0x0>;
using umin_i32 = builtin<unsigned int, less, unsigned int, 0xffffffff, false, 0x0>;
using umax_i32 = builtin<unsigned int, greater, unsigned int, 0x0, false, 0x0>;
using add_i64 = builtin<unsigned long long, plus, unsigned long long, 0x0, false, 0x0>;
using sub_i64 = builtin<unsigned long long, plus, unsigned long long, 0x0, true, 0x0>;
using mul_i64 = builtin<unsigned long long, times, unsigned long long, 0x1, false, 0x0>;
using and_i64 = builtin<unsigned long long, bit_and, unsigned long long, 0xffffffffffffffff, false, 0x0>;
using or_i64 = builtin<unsigned long long, bit_or, unsigned long long, 0x0, false, 0x0>;
using xor_i64 = builtin<unsigned long long, bit_xor, unsigned long long, 0x0, false, 0x0>;
using smin_i64 = builtin<long long, less, unsigned long long, 0x7fffffffffffffff, false, 0x0>;
using smax_i64 = builtin<long long, greater, unsigned long long, 0x8000000000000000, false, 0x0>;
using umin_i64 = builtin<unsigned long long, less, unsigned long long, 0xffffffffffffffff, false, 0x0>;
using umax_i64 = builtin<unsigned long long, greater, unsigned long long, 0x0, false, 0x0>;
using fadd_f32 = builtin<float, plus, unsigned int, 0x80000000, false, 0x0>;
using fsub_f32 = builtin<float, plus, unsigned int, 0x0, true, 0x0>;
using fmul_f32 = builtin<float, times, unsigned int, 0x3f800000, false, 0x0>;
using fmin_f32 = builtin<int, less, unsigned int, 0x7f800000, false, 0x7fc00000>;
using fmax_f32 = builtin<int, greater, unsigned int, 0xff800000, false, 0xffc00000>;
using fminimum_f32 = builtin<int, less, unsigned int, 0x7f800000, false, 0xffc00000>;
using fmaximum_f32 = builtin<int, greater, unsigned int, 0xff800000, false, 0x7fc00000>;
using fminimumnum_f32 = builtin<int, less, unsigned int, 0x7f800000, false, 0x7fc00000>;
using fmaximumnum_f32 = builtin<int, greater, unsigned int, 0xff800000, false, 0xffc00000>;
using fadd_f64 = builtin<double, plus, unsigned long long, 0x8000000000000000, false, 0x0>;
using fsub_f64 = builtin<double, plus, unsigned long long, 0x0, true, 0x0>;
using fmul_f64 = builtin<double, times, unsigned long long, 0x3ff0000000000000, false, 0x0>;
using fmin_f64 = builtin<long long, less, unsigned long long, 0x7ff0000000000000, false, 0x7ff8000000000000>;
using fmax_f64 = builtin<long long, greater, unsigned long long, 0xfff0000000000000, false, 0xfff8000000000000>;
using fminimum_f64 = builtin<long long, less, unsigned long long, 0x7ff0000000000000, false, 0xfff8000000000000>;
using fmaximum_f64 = builtin<long long, greater, unsigned long long, 0xfff0000000000000, false, 0x7ff8000000000000>;
using fminimumnum_f64 = builtin<long long, less, unsigned long long, 0x7ff0000000000000, false, 0x7ff8000000000000>;
using fmaximumnum_f64 = builtin<long long, greater, unsigned long long, 0xfff0000000000000, false, 0xfff8000000000000>;
using fadd_f16 = builtin<_Float16, plus, unsigned short, 0x8000, false, 0x0>;
using fsub_f16 = builtin<_Float16, plus, unsigned short, 0x0, true, 0x0>;
using fmul_f16 = builtin<_Float16, times, unsigned short, 0x3c00, false, 0x0>;
using fmin_f16 = builtin<short, less, unsigned short, 0x7c00, false, 0x7e00>;
using fmax_f16 = builtin<short, greater, unsigned short, 0xfc00, false, 0xfe00>;
using fminimum_f16 = builtin<short, less, unsigned short, 0x7c00, false, 0xfe00>;
using fmaximum_f16 = builtin<short, greater, unsigned short, 0xfc00, false, 0x7e00>;
using fminimumnum_f16 = builtin<short, less, unsigned short, 0x7c00, false, 0x7e00>;
using fmaximumnum_f16 = builtin<short, greater, unsigned short, 0xfc00, false, 0xfe00>;
}
}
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
__WAVECC_CONVERT(__wavecc_mask, int, unsigned)
__WAVECC_CONVERT(__wavecc_mask, unsigned, unsigned)
__WAVECC_CONVERT(__wavecc_mask, long, __wavecc_uint64)
__WAVECC_CONVERT(__wavecc_mask, unsigned long, __wavecc_uint64)
__WAVECC_LONG_LONG(__WAVECC_CONVERT(__wavecc_mask, long long, __wavecc_uint64))
__WAVECC_LONG_LONG(__WAVECC_CONVERT(__wavecc_mask, unsigned long long, __wavecc_uint64))

__WAVECC_CONVERT(__wavecc_value32, int, int)
__WAVECC_CONVERT(__wavecc_value32, unsigned, unsigned)
__WAVECC_LOSSY(__wavecc_value32, long, int, "this value is truncated to 32 bits")
__WAVECC_LOSSY(__wavecc_value32, unsigned long, unsigned, "this value is truncated to 32 bits")
__WAVECC_LONG_LONG(__WAVECC_LOSSY(__wavecc_value32, long long, int, "this value is truncated to 32 bits"))
__WAVECC_LONG_LONG(__WAVECC_LOSSY(__wavecc_value32, unsigned long long, unsigned, "this value is truncated to 32 bits"))
__WAVECC_CONVERT(__wavecc_value32, unsigned char, unsigned)
__WAVECC_CONVERT(__wavecc_value32, unsigned short, unsigned)
__WAVECC_LOSSY(__wavecc_value32, double, int, "this builtin takes integers, so the fraction is lost")

__WAVECC_CONVERT(__wavecc_value64, int, __wavecc_int64)
__WAVECC_CONVERT(__wavecc_value64, unsigned, __wavecc_uint64)
__WAVECC_CONVERT(__wavecc_value64, long, long)
__WAVECC_CONVERT(__wavecc_value64, unsigned long, unsigned long)
__WAVECC_LONG_LONG(__WAVECC_CONVERT(__wavecc_value64, long long, long long))
__WAVECC_LONG_LONG(__WAVECC_CONVERT(__wavecc_value64, unsigned long long, unsigned long long))
__WAVECC_CONVERT(__wavecc_value64, unsigned char, __wavecc_uint64)
__WAVECC_CONVERT(__wavecc_value64, unsigned short, __wavecc_uint64)
__WAVECC_LOSSY(__wavecc_value64, double, __wavecc_int64, "this builtin takes integers, so the fraction is lost")

/* These show wavecc a signed value in min_i32 or max_i32, and a float that is too wide. */
__WAVECC_CONVERT(__wavecc_compared, int, int)
__WAVECC_CONVERT(__wavecc_compared, unsigned, unsigned)
__WAVECC_PREFERRED(__wavecc_float16, _Float16)
__WAVECC_CONVERT(__wavecc_float16, float, _Float16)
__WAVECC_CONVERT(__wavecc_float16, double, _Float16)
__WAVECC_PREFERRED(__wavecc_float32, float)
__WAVECC_CONVERT(__wavecc_float32, double, float)

__WAVECC_DECLARE(__wavecc_masked_add_i32, int, reduce, add_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32")
__WAVECC_DECLARE(__wavecc_masked_add_i32, unsigned, reduce, add_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_add_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_sub_i32, int, reduce, sub_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i32")
__WAVECC_DECLARE(__wavecc_masked_sub_i32, unsigned, reduce, sub_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_sub_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_sub_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_mul_i32, int, reduce, mul_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i32")
__WAVECC_DECLARE(__wavecc_masked_mul_i32, unsigned, reduce, mul_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_mul_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_mul_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_and_i32, int, reduce, and_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i32")
__WAVECC_DECLARE(__wavecc_masked_and_i32, unsigned, reduce, and_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_and_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_and_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_or_i32, int, reduce, or_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i32")
__WAVECC_DECLARE(__wavecc_masked_or_i32, unsigned, reduce, or_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_or_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_or_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_xor_i32, int, reduce, xor_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i32")
__WAVECC_DECLARE(__wavecc_masked_xor_i32, unsigned, reduce, xor_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_xor_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_xor_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_smin_i32, int, reduce, smin_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smin.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_smin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_smin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_smax_i32, int, reduce, smax_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smax.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_smax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_smax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_umin_i32, unsigned int, reduce, umin_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umin.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_umin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_umin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_umax_i32, unsigned int, reduce, umax_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_umax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_umax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_add_i64, long, reduce, add_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i64")
__WAVECC_DECLARE(__wavecc_masked_add_i64, unsigned long, reduce, add_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_add_i64, long long, reduce, add_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_add_i64, unsigned long long, reduce, add_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_add_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_sub_i64, long, reduce, sub_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i64")
__WAVECC_DECLARE(__wavecc_masked_sub_i64, unsigned long, reduce, sub_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_sub_i64, long long, reduce, sub_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_sub_i64, unsigned long long, reduce, sub_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_sub_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_sub_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_mul_i64, long, reduce, mul_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i64")
__WAVECC_DECLARE(__wavecc_masked_mul_i64, unsigned long, reduce, mul_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_mul_i64, long long, reduce, mul_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_mul_i64, unsigned long long, reduce, mul_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_mul_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_mul_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_and_i64, long, reduce, and_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i64")
__WAVECC_DECLARE(__wavecc_masked_and_i64, unsigned long, reduce, and_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_and_i64, long long, reduce, and_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_and_i64, unsigned long long, reduce, and_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_and_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_and_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_or_i64, long, reduce, or_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i64")
__WAVECC_DECLARE(__wavecc_masked_or_i64, unsigned long, reduce, or_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_or_i64, long long, reduce, or_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_or_i64, unsigned long long, reduce, or_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_or_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_or_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_xor_i64, long, reduce, xor_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i64")
__WAVECC_DECLARE(__wavecc_masked_xor_i64, unsigned long, reduce, xor_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_xor_i64, long long, reduce, xor_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_xor_i64, unsigned long long, reduce, xor_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_xor_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_xor_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_smin_i64, __wavecc_int64, reduce, smin_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smin.i64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_smin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_smin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_smax_i64, __wavecc_int64, reduce, smax_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smax.i64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_smax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_smax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_umin_i64, __wavecc_uint64, reduce, umin_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umin.i64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_umin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_umin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_umax_i64, __wavecc_uint64, reduce, umax_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_umax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_umax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fadd_f32, float, reduce, fadd_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fadd.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fadd_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fsub_f32, float, reduce, fsub_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fsub.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fsub_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fsub_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmul_f32, float, reduce, fmul_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmul.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmul_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmul_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmin_f32, float, reduce, fmin_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmin.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmin_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmin_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmax_f32, float, reduce, fmax_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmax.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmax_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmax_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimum_f32, float, reduce, fminimum_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimum.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximum_f32, float, reduce, fmaximum_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximum.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimumnum_f32, float, reduce, fminimumnum_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimumnum.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimumnum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximumnum_f32, float, reduce, fmaximumnum_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximumnum.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximumnum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fadd_f64, double, reduce, fadd_f64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fadd.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fadd_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fsub_f64, double, reduce, fsub_f64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fsub.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fsub_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fsub_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmul_f64, double, reduce, fmul_f64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmul.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmul_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmul_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmin_f64, double, reduce, fmin_f64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmin.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmin_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmin_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmax_f64, double, reduce, fmax_f64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmax.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmax_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmax_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimum_f64, double, reduce, fminimum_f64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimum.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximum_f64, double, reduce, fmaximum_f64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximum.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimumnum_f64, double, reduce, fminimumnum_f64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimumnum.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximumnum_f64, double, reduce, fmaximumnum_f64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximumnum.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fadd_f16, _Float16, reduce, fadd_f16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fadd.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fadd_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fsub_f16, _Float16, reduce, fsub_f16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fsub.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fsub_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fsub_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmul_f16, _Float16, reduce, fmul_f16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmul.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmul_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmul_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmin_f16, _Float16, reduce, fmin_f16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmin.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmin_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmin_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmax_f16, _Float16, reduce, fmax_f16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmax.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmax_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmax_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimum_f16, _Float16, reduce, fminimum_f16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimum.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximum_f16, _Float16, reduce, fmaximum_f16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximum.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimumnum_f16, _Float16, reduce, fminimumnum_f16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimumnum.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimumnum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximumnum_f16, _Float16, reduce, fmaximumnum_f16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximumnum.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximumnum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_max_i32, int, reduce, umax_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_max_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_max_i32, __wavecc_compared(__wavecc_value32(value)), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_min_i32, int, reduce, umin_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umin.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_min_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_min_i32, __wavecc_compared(__wavecc_value32(value)), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i32, int, inclusive_scan, add_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i32")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i32, unsigned, inclusive_scan, add_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_add_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_add_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i32, int, inclusive_scan, mul_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i32")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i32, unsigned, inclusive_scan, mul_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_mul_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_mul_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i32, int, inclusive_scan, and_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i32")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i32, unsigned, inclusive_scan, and_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_and_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_and_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i32, int, inclusive_scan, or_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i32")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i32, unsigned, inclusive_scan, or_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_or_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_or_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i32, int, inclusive_scan, xor_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i32")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i32, unsigned, inclusive_scan, xor_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_xor_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_xor_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_smin_i32, int, inclusive_scan, smin_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.smin.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_smin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_smin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_smax_i32, int, inclusive_scan, smax_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.smax.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_smax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_smax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_umin_i32, unsigned int, inclusive_scan, umin_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.umin.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_umin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_umin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_umax_i32, unsigned int, inclusive_scan, umax_i32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.umax.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_umax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_umax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i64, long, inclusive_scan, add_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i64")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i64, unsigned long, inclusive_scan, add_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i64, long long, inclusive_scan, add_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i64, unsigned long long, inclusive_scan, add_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i64"))
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_add_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_add_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i64, long, inclusive_scan, mul_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i64")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i64, unsigned long, inclusive_scan, mul_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i64, long long, inclusive_scan, mul_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i64, unsigned long long, inclusive_scan, mul_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i64"))
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_mul_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_mul_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i64, long, inclusive_scan, and_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i64")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i64, unsigned long, inclusive_scan, and_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i64, long long, inclusive_scan, and_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i64, unsigned long long, inclusive_scan, and_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i64"))
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_and_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_and_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i64, long, inclusive_scan, or_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i64")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i64, unsigned long, inclusive_scan, or_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i64, long long, inclusive_scan, or_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i64, unsigned long long, inclusive_scan, or_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i64"))
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_or_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_or_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i64, long, inclusive_scan, xor_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i64")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i64, unsigned long, inclusive_scan, xor_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i64, long long, inclusive_scan, xor_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i64, unsigned long long, inclusive_scan, xor_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i64"))
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_xor_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_xor_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_smin_i64, __wavecc_int64, inclusive_scan, smin_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.smin.i64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_smin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_smin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_smax_i64, __wavecc_int64, inclusive_scan, smax_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.smax.i64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_smax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_smax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_umin_i64, __wavecc_uint64, inclusive_scan, umin_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.umin.i64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_umin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_umin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_umax_i64, __wavecc_uint64, inclusive_scan, umax_i64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.umax.i64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_umax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_umax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fadd_f32, float, inclusive_scan, fadd_f32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fadd.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fadd_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fadd_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmul_f32, float, inclusive_scan, fmul_f32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmul.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmul_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmul_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmin_f32, float, inclusive_scan, fmin_f32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmin.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmin_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmin_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmax_f32, float, inclusive_scan, fmax_f32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmax.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmax_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmax_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimum_f32, float, inclusive_scan, fminimum_f32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimum.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximum_f32, float, inclusive_scan, fmaximum_f32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximum.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimumnum_f32, float, inclusive_scan, fminimumnum_f32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimumnum.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimumnum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximumnum_f32, float, inclusive_scan, fmaximumnum_f32, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximumnum.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximumnum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fadd_f64, double, inclusive_scan, fadd_f64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fadd.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fadd_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fadd_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmul_f64, double, inclusive_scan, fmul_f64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmul.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmul_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmul_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmin_f64, double, inclusive_scan, fmin_f64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmin.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmin_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmin_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmax_f64, double, inclusive_scan, fmax_f64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmax.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmax_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmax_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimum_f64, double, inclusive_scan, fminimum_f64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimum.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximum_f64, double, inclusive_scan, fmaximum_f64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximum.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimumnum_f64, double, inclusive_scan, fminimumnum_f64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimumnum.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximumnum_f64, double, inclusive_scan, fmaximumnum_f64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximumnum.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fadd_f16, _Float16, inclusive_scan, fadd_f16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fadd.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fadd_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fadd_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmul_f16, _Float16, inclusive_scan, fmul_f16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmul.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmul_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmul_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmin_f16, _Float16, inclusive_scan, fmin_f16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmin.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmin_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmin_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmax_f16, _Float16, inclusive_scan, fmax_f16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmax.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmax_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmax_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimum_f16, _Float16, inclusive_scan, fminimum_f16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimum.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximum_f16, _Float16, inclusive_scan, fmaximum_f16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximum.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimumnum_f16, _Float16, inclusive_scan, fminimumnum_f16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimumnum.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimumnum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximumnum_f16, _Float16, inclusive_scan, fmaximumnum_f16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximumnum.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximumnum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i32, int, exclusive_scan, add_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i32")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i32, unsigned, exclusive_scan, add_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_add_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_add_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i32, int, exclusive_scan, mul_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i32")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i32, unsigned, exclusive_scan, mul_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_mul_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_mul_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i32, int, exclusive_scan, and_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i32")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i32, unsigned, exclusive_scan, and_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_and_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_and_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i32, int, exclusive_scan, or_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i32")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i32, unsigned, exclusive_scan, or_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_or_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_or_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i32, int, exclusive_scan, xor_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i32")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i32, unsigned, exclusive_scan, xor_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_xor_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_xor_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_smin_i32, int, exclusive_scan, smin_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.smin.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_smin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_smin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_smax_i32, int, exclusive_scan, smax_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.smax.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_smax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_smax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_umin_i32, unsigned int, exclusive_scan, umin_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.umin.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_umin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_umin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_umax_i32, unsigned int, exclusive_scan, umax_i32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.umax.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_umax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_umax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i64, long, exclusive_scan, add_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i64")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i64, unsigned long, exclusive_scan, add_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i64, long long, exclusive_scan, add_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i64, unsigned long long, exclusive_scan, add_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i64"))
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_add_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_add_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i64, long, exclusive_scan, mul_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i64")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i64, unsigned long, exclusive_scan, mul_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i64, long long, exclusive_scan, mul_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i64, unsigned long long, exclusive_scan, mul_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i64"))
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_mul_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_mul_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i64, long, exclusive_scan, and_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i64")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i64, unsigned long, exclusive_scan, and_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i64, long long, exclusive_scan, and_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i64, unsigned long long, exclusive_scan, and_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i64"))
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_and_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_and_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i64, long, exclusive_scan, or_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i64")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i64, unsigned long, exclusive_scan, or_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i64, long long, exclusive_scan, or_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i64, unsigned long long, exclusive_scan, or_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i64"))
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_or_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_or_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i64, long, exclusive_scan, xor_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i64")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i64, unsigned long, exclusive_scan, xor_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i64, long long, exclusive_scan, xor_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i64, unsigned long long, exclusive_scan, xor_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i64"))
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_xor_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_xor_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_smin_i64, __wavecc_int64, exclusive_scan, smin_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.smin.i64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_smin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_smin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_smax_i64, __wavecc_int64, exclusive_scan, smax_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.smax.i64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_smax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_smax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_umin_i64, __wavecc_uint64, exclusive_scan, umin_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.umin.i64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_umin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_umin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_umax_i64, __wavecc_uint64, exclusive_scan, umax_i64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.umax.i64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_umax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_umax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fadd_f32, float, exclusive_scan, fadd_f32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fadd.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fadd_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fadd_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmul_f32, float, exclusive_scan, fmul_f32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmul.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmul_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmul_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmin_f32, float, exclusive_scan, fmin_f32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmin.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmin_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmin_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmax_f32, float, exclusive_scan, fmax_f32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmax.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmax_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmax_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimum_f32, float, exclusive_scan, fminimum_f32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimum.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximum_f32, float, exclusive_scan, fmaximum_f32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximum.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimumnum_f32, float, exclusive_scan, fminimumnum_f32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimumnum.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimumnum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximumnum_f32, float, exclusive_scan, fmaximumnum_f32, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximumnum.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximumnum_f32, __wavecc_float32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fadd_f64, double, exclusive_scan, fadd_f64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fadd.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fadd_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fadd_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmul_f64, double, exclusive_scan, fmul_f64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmul.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmul_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmul_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmin_f64, double, exclusive_scan, fmin_f64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmin.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmin_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmin_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmax_f64, double, exclusive_scan, fmax_f64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmax.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmax_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmax_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimum_f64, double, exclusive_scan, fminimum_f64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimum.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximum_f64, double, exclusive_scan, fmaximum_f64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximum.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimumnum_f64, double, exclusive_scan, fminimumnum_f64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimumnum.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximumnum_f64, double, exclusive_scan, fmaximumnum_f64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximumnum.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fadd_f16, _Float16, exclusive_scan, fadd_f16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fadd.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fadd_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fadd_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmul_f16, _Float16, exclusive_scan, fmul_f16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmul.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmul_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmul_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmin_f16, _Float16, exclusive_scan, fmin_f16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmin.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmin_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmin_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmax_f16, _Float16, exclusive_scan, fmax_f16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmax.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmax_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmax_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimum_f16, _Float16, exclusive_scan, fminimum_f16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimum.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximum_f16, _Float16, exclusive_scan, fmaximum_f16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximum.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimumnum_f16, _Float16, exclusive_scan, fminimumnum_f16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimumnum.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimumnum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximumnum_f16, _Float16, exclusive_scan, fmaximumnum_f16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximumnum.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximumnum_f16, __wavecc_float16(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_add_u32, unsigned int, reduce, add_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32")
#define __builtin_amdgcn_wave_reduce_add_u32(value, strategy) \
  __WAVECC_CALL(__wavecc_add_u32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_sub_u32, unsigned int, reduce, sub_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i32")
#define __builtin_amdgcn_wave_reduce_sub_u32(value, strategy) \
  __WAVECC_CALL(__wavecc_sub_u32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_min_i32, int, reduce, smin_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smin.i32")
#define __builtin_amdgcn_wave_reduce_min_i32(value, strategy) \
  __WAVECC_CALL(__wavecc_min_i32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_max_i32, int, reduce, smax_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smax.i32")
#define __builtin_amdgcn_wave_reduce_max_i32(value, strategy) \
  __WAVECC_CALL(__wavecc_max_i32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_min_u32, unsigned int, reduce, umin_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umin.i32")
#define __builtin_amdgcn_wave_reduce_min_u32(value, strategy) \
  __WAVECC_CALL(__wavecc_min_u32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_max_u32, unsigned int, reduce, umax_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32")
#define __builtin_amdgcn_wave_reduce_max_u32(value, strategy) \
  __WAVECC_CALL(__wavecc_max_u32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_and_b32, int, reduce, and_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i32")
#define __builtin_amdgcn_wave_reduce_and_b32(value, strategy) \
  __WAVECC_CALL(__wavecc_and_b32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_or_b32, int, reduce, or_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i32")
#define __builtin_amdgcn_wave_reduce_or_b32(value, strategy) \
  __WAVECC_CALL(__wavecc_or_b32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_xor_b32, int, reduce, xor_i32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i32")
#define __builtin_amdgcn_wave_reduce_xor_b32(value, strategy) \
  __WAVECC_CALL(__wavecc_xor_b32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_add_u64, __wavecc_uint64, reduce, add_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i64")
#define __builtin_amdgcn_wave_reduce_add_u64(value, strategy) \
  __WAVECC_CALL(__wavecc_add_u64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_sub_u64, __wavecc_uint64, reduce, sub_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i64")
#define __builtin_amdgcn_wave_reduce_sub_u64(value, strategy) \
  __WAVECC_CALL(__wavecc_sub_u64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_min_i64, __wavecc_int64, reduce, smin_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smin.i64")
#define __builtin_amdgcn_wave_reduce_min_i64(value, strategy) \
  __WAVECC_CALL(__wavecc_min_i64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_max_i64, __wavecc_int64, reduce, smax_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smax.i64")
#define __builtin_amdgcn_wave_reduce_max_i64(value, strategy) \
  __WAVECC_CALL(__wavecc_max_i64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_min_u64, __wavecc_uint64, reduce, umin_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umin.i64")
#define __builtin_amdgcn_wave_reduce_min_u64(value, strategy) \
  __WAVECC_CALL(__wavecc_min_u64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_max_u64, __wavecc_uint64, reduce, umax_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i64")
#define __builtin_amdgcn_wave_reduce_max_u64(value, strategy) \
  __WAVECC_CALL(__wavecc_max_u64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_and_b64, __wavecc_int64, reduce, and_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i64")
#define __builtin_amdgcn_wave_reduce_and_b64(value, strategy) \
  __WAVECC_CALL(__wavecc_and_b64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_or_b64, __wavecc_int64, reduce, or_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i64")
#define __builtin_amdgcn_wave_reduce_or_b64(value, strategy) \
  __WAVECC_CALL(__wavecc_or_b64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_xor_b64, __wavecc_int64, reduce, xor_i64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i64")
#define __builtin_amdgcn_wave_reduce_xor_b64(value, strategy) \
  __WAVECC_CALL(__wavecc_xor_b64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_fadd_f32, float, reduce, fadd_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fadd.f32")
#define __builtin_amdgcn_wave_reduce_fadd_f32(value, strategy) \
  __WAVECC_CALL(__wavecc_fadd_f32, __wavecc_float32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_fsub_f32, float, reduce, fsub_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fsub.f32")
#define __builtin_amdgcn_wave_reduce_fsub_f32(value, strategy) \
  __WAVECC_CALL(__wavecc_fsub_f32, __wavecc_float32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_fmin_f32, float, reduce, fmin_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmin.f32")
#define __builtin_amdgcn_wave_reduce_fmin_f32(value, strategy) \
  __WAVECC_CALL(__wavecc_fmin_f32, __wavecc_float32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_fmax_f32, float, reduce, fmax_f32, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmax.f32")
#define __builtin_amdgcn_wave_reduce_fmax_f32(value, strategy) \
  __WAVECC_CALL(__wavecc_fmax_f32, __wavecc_float32(value), ~0u, strategy)

__WAVECC_MATCH(__wavecc_match_any_i32, int, labeled_partition, "llvm.amdgcn.wave.match.any.i32")
#define __builtin_amdgcn_wave_match_any_i32(key) __wavecc_match_any_i32((int)__wavecc_value32(key))

__WAVECC_MATCH(__wavecc_match_any_i64, __wavecc_int64, labeled_partition, "llvm.amdgcn.wave.match.any.i64")
#define __builtin_amdgcn_wave_match_any_i64(key) __wavecc_match_any_i64((__wavecc_int64)__wavecc_value64(key))

__WAVECC_MATCH(__wavecc_match_run_i32, int, run_partition, "llvm.amdgcn.wave.match.run.i32")
#define __builtin_amdgcn_wave_match_run_i32(key) __wavecc_match_run_i32((int)__wavecc_value32(key))

__WAVECC_MATCH(__wavecc_match_run_i64, __wavecc_int64, run_partition, "llvm.amdgcn.wave.match.run.i64")
#define __builtin_amdgcn_wave_match_run_i64(key) __wavecc_match_run_i64((__wavecc_int64)__wavecc_value64(key))

#ifdef __cplusplus
}
#endif
#endif
