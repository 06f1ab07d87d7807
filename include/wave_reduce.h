/* The masked wave reductions and scans for an unpatched clang, in C, C++, OpenCL C and HIP.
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

__WAVECC_DECLARE(__wavecc_masked_add_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32")
__WAVECC_DECLARE(__wavecc_masked_add_i32, unsigned, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_add_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_sub_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i32")
__WAVECC_DECLARE(__wavecc_masked_sub_i32, unsigned, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_sub_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_sub_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_mul_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i32")
__WAVECC_DECLARE(__wavecc_masked_mul_i32, unsigned, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_mul_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_mul_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_and_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i32")
__WAVECC_DECLARE(__wavecc_masked_and_i32, unsigned, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_and_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_and_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_or_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i32")
__WAVECC_DECLARE(__wavecc_masked_or_i32, unsigned, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_or_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_or_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_xor_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i32")
__WAVECC_DECLARE(__wavecc_masked_xor_i32, unsigned, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_xor_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_xor_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_smin_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smin.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_smin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_smin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_smax_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smax.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_smax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_smax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_umin_i32, unsigned int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umin.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_umin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_umin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_umax_i32, unsigned int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_umax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_umax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_add_i64, long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i64")
__WAVECC_DECLARE(__wavecc_masked_add_i64, unsigned long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_add_i64, long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_add_i64, unsigned long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_add_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_add_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_sub_i64, long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i64")
__WAVECC_DECLARE(__wavecc_masked_sub_i64, unsigned long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_sub_i64, long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_sub_i64, unsigned long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_sub_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_sub_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_mul_i64, long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i64")
__WAVECC_DECLARE(__wavecc_masked_mul_i64, unsigned long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_mul_i64, long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_mul_i64, unsigned long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.mul.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_mul_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_mul_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_and_i64, long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i64")
__WAVECC_DECLARE(__wavecc_masked_and_i64, unsigned long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_and_i64, long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_and_i64, unsigned long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_and_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_and_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_or_i64, long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i64")
__WAVECC_DECLARE(__wavecc_masked_or_i64, unsigned long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_or_i64, long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_or_i64, unsigned long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_or_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_or_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_xor_i64, long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i64")
__WAVECC_DECLARE(__wavecc_masked_xor_i64, unsigned long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_xor_i64, long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_masked_xor_i64, unsigned long long, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i64"))
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_xor_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_xor_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_smin_i64, __wavecc_int64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smin.i64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_smin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_smin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_smax_i64, __wavecc_int64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smax.i64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_smax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_smax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_umin_i64, __wavecc_uint64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umin.i64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_umin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_umin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_umax_i64, __wavecc_uint64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_umax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_umax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fadd_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fadd.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fadd_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fsub_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fsub.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fsub_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fsub_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmul_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmul.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmul_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmul_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmin_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmin.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmin_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmin_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmax_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmax.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmax_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmax_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimum_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimum.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximum_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximum.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimumnum_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimumnum.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimumnum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximumnum_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximumnum.f32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximumnum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fadd_f64, double, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fadd.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fadd_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fsub_f64, double, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fsub.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fsub_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fsub_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmul_f64, double, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmul.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmul_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmul_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmin_f64, double, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmin.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmin_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmin_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmax_f64, double, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmax.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmax_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmax_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimum_f64, double, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimum.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximum_f64, double, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximum.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimumnum_f64, double, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimumnum.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximumnum_f64, double, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximumnum.f64")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fadd_f16, _Float16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fadd.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fadd_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fsub_f16, _Float16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fsub.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fsub_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fsub_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmul_f16, _Float16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmul.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmul_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmul_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmin_f16, _Float16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmin.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmin_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmin_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmax_f16, _Float16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmax.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmax_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmax_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimum_f16, _Float16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimum.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximum_f16, _Float16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximum.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fminimumnum_f16, _Float16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fminimumnum.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fminimumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fminimumnum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_fmaximumnum_f16, _Float16, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmaximumnum.f16")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fmaximumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_fmaximumnum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_max_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_max_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_max_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_masked_min_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umin.i32")
#define __builtin_amdgcn_wave_reduce_wrt_divergent_mask_min_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_masked_min_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i32, int, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i32")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i32, unsigned, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_add_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_add_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i32, int, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i32")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i32, unsigned, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_mul_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_mul_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i32, int, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i32")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i32, unsigned, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_and_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_and_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i32, int, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i32")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i32, unsigned, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_or_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_or_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i32, int, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i32")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i32, unsigned, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_xor_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_xor_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_smin_i32, int, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.smin.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_smin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_smin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_smax_i32, int, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.smax.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_smax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_smax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_umin_i32, unsigned int, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.umin.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_umin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_umin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_umax_i32, unsigned int, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.umax.i32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_umax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_umax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i64, long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i64")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i64, unsigned long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i64, long long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_add_i64, unsigned long long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.add.i64"))
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_add_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_add_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i64, long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i64")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i64, unsigned long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i64, long long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_mul_i64, unsigned long long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.mul.i64"))
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_mul_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_mul_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i64, long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i64")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i64, unsigned long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i64, long long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_and_i64, unsigned long long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.and.i64"))
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_and_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_and_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i64, long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i64")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i64, unsigned long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i64, long long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_or_i64, unsigned long long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.or.i64"))
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_or_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_or_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i64, long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i64")
__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i64, unsigned long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i64, long long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_xor_i64, unsigned long long, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.xor.i64"))
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_xor_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_xor_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_smin_i64, __wavecc_int64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.smin.i64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_smin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_smin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_smax_i64, __wavecc_int64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.smax.i64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_smax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_smax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_umin_i64, __wavecc_uint64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.umin.i64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_umin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_umin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_umax_i64, __wavecc_uint64, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.umax.i64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_umax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_umax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fadd_f32, float, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fadd.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fadd_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fadd_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmul_f32, float, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmul.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmul_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmul_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmin_f32, float, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmin.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmin_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmin_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmax_f32, float, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmax.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmax_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmax_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimum_f32, float, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimum.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximum_f32, float, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximum.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimumnum_f32, float, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimumnum.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimumnum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximumnum_f32, float, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximumnum.f32")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximumnum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fadd_f64, double, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fadd.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fadd_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fadd_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmul_f64, double, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmul.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmul_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmul_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmin_f64, double, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmin.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmin_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmin_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmax_f64, double, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmax.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmax_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmax_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimum_f64, double, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimum.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximum_f64, double, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximum.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimumnum_f64, double, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimumnum.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximumnum_f64, double, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximumnum.f64")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fadd_f16, _Float16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fadd.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fadd_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fadd_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmul_f16, _Float16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmul.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmul_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmul_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmin_f16, _Float16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmin.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmin_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmin_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmax_f16, _Float16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmax.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmax_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmax_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimum_f16, _Float16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimum.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximum_f16, _Float16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximum.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fminimumnum_f16, _Float16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fminimumnum.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fminimumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fminimumnum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_inclusive_scan_masked_fmaximumnum_f16, _Float16, "llvm.amdgcn.wave.inclusive.scan.wrt.divergent.mask.fmaximumnum.f16")
#define __builtin_amdgcn_wave_inclusive_scan_wrt_divergent_mask_fmaximumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_inclusive_scan_masked_fmaximumnum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i32, int, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i32")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i32, unsigned, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_add_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_add_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i32, int, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i32")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i32, unsigned, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_mul_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_mul_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i32, int, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i32")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i32, unsigned, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_and_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_and_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i32, int, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i32")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i32, unsigned, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_or_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_or_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i32, int, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i32")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i32, unsigned, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_xor_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_xor_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_smin_i32, int, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.smin.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_smin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_smin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_smax_i32, int, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.smax.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_smax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_smax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_umin_i32, unsigned int, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.umin.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_umin_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_umin_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_umax_i32, unsigned int, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.umax.i32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_umax_i32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_umax_i32, __wavecc_value32(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i64, long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i64")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i64, unsigned long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i64, long long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_add_i64, unsigned long long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.add.i64"))
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_add_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_add_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i64, long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i64")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i64, unsigned long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i64, long long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_mul_i64, unsigned long long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.mul.i64"))
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_mul_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_mul_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i64, long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i64")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i64, unsigned long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i64, long long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_and_i64, unsigned long long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.and.i64"))
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_and_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_and_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i64, long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i64")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i64, unsigned long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i64, long long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_or_i64, unsigned long long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.or.i64"))
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_or_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_or_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i64, long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i64")
__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i64, unsigned long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i64")
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i64, long long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i64"))
__WAVECC_LONG_LONG(__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_xor_i64, unsigned long long, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.xor.i64"))
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_xor_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_xor_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_smin_i64, __wavecc_int64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.smin.i64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_smin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_smin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_smax_i64, __wavecc_int64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.smax.i64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_smax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_smax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_umin_i64, __wavecc_uint64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.umin.i64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_umin_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_umin_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_umax_i64, __wavecc_uint64, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.umax.i64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_umax_i64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_umax_i64, __wavecc_value64(value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fadd_f32, float, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fadd.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fadd_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fadd_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmul_f32, float, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmul.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmul_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmul_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmin_f32, float, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmin.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmin_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmin_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmax_f32, float, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmax.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmax_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmax_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimum_f32, float, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimum.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximum_f32, float, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximum.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimumnum_f32, float, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimumnum.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimumnum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximumnum_f32, float, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximumnum.f32")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximumnum_f32(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximumnum_f32, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fadd_f64, double, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fadd.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fadd_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fadd_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmul_f64, double, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmul.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmul_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmul_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmin_f64, double, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmin.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmin_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmin_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmax_f64, double, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmax.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmax_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmax_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimum_f64, double, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimum.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximum_f64, double, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximum.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimumnum_f64, double, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimumnum.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximumnum_f64, double, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximumnum.f64")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximumnum_f64(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximumnum_f64, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fadd_f16, _Float16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fadd.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fadd_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fadd_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmul_f16, _Float16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmul.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmul_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmul_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmin_f16, _Float16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmin.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmin_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmin_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmax_f16, _Float16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmax.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmax_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmax_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimum_f16, _Float16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimum.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximum_f16, _Float16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximum.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fminimumnum_f16, _Float16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fminimumnum.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fminimumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fminimumnum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_exclusive_scan_masked_fmaximumnum_f16, _Float16, "llvm.amdgcn.wave.exclusive.scan.wrt.divergent.mask.fmaximumnum.f16")
#define __builtin_amdgcn_wave_exclusive_scan_wrt_divergent_mask_fmaximumnum_f16(value, mask, strategy) \
  __WAVECC_CALL(__wavecc_exclusive_scan_masked_fmaximumnum_f16, (value), mask, strategy)

__WAVECC_DECLARE(__wavecc_add_u32, unsigned int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i32")
#define __builtin_amdgcn_wave_reduce_add_u32(value, strategy) \
  __WAVECC_CALL(__wavecc_add_u32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_sub_u32, unsigned int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i32")
#define __builtin_amdgcn_wave_reduce_sub_u32(value, strategy) \
  __WAVECC_CALL(__wavecc_sub_u32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_min_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smin.i32")
#define __builtin_amdgcn_wave_reduce_min_i32(value, strategy) \
  __WAVECC_CALL(__wavecc_min_i32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_max_i32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smax.i32")
#define __builtin_amdgcn_wave_reduce_max_i32(value, strategy) \
  __WAVECC_CALL(__wavecc_max_i32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_min_u32, unsigned int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umin.i32")
#define __builtin_amdgcn_wave_reduce_min_u32(value, strategy) \
  __WAVECC_CALL(__wavecc_min_u32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_max_u32, unsigned int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i32")
#define __builtin_amdgcn_wave_reduce_max_u32(value, strategy) \
  __WAVECC_CALL(__wavecc_max_u32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_and_b32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i32")
#define __builtin_amdgcn_wave_reduce_and_b32(value, strategy) \
  __WAVECC_CALL(__wavecc_and_b32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_or_b32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i32")
#define __builtin_amdgcn_wave_reduce_or_b32(value, strategy) \
  __WAVECC_CALL(__wavecc_or_b32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_xor_b32, int, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i32")
#define __builtin_amdgcn_wave_reduce_xor_b32(value, strategy) \
  __WAVECC_CALL(__wavecc_xor_b32, __wavecc_value32(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_add_u64, __wavecc_uint64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.add.i64")
#define __builtin_amdgcn_wave_reduce_add_u64(value, strategy) \
  __WAVECC_CALL(__wavecc_add_u64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_sub_u64, __wavecc_uint64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.sub.i64")
#define __builtin_amdgcn_wave_reduce_sub_u64(value, strategy) \
  __WAVECC_CALL(__wavecc_sub_u64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_min_i64, __wavecc_int64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smin.i64")
#define __builtin_amdgcn_wave_reduce_min_i64(value, strategy) \
  __WAVECC_CALL(__wavecc_min_i64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_max_i64, __wavecc_int64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.smax.i64")
#define __builtin_amdgcn_wave_reduce_max_i64(value, strategy) \
  __WAVECC_CALL(__wavecc_max_i64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_min_u64, __wavecc_uint64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umin.i64")
#define __builtin_amdgcn_wave_reduce_min_u64(value, strategy) \
  __WAVECC_CALL(__wavecc_min_u64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_max_u64, __wavecc_uint64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.umax.i64")
#define __builtin_amdgcn_wave_reduce_max_u64(value, strategy) \
  __WAVECC_CALL(__wavecc_max_u64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_and_b64, __wavecc_int64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.and.i64")
#define __builtin_amdgcn_wave_reduce_and_b64(value, strategy) \
  __WAVECC_CALL(__wavecc_and_b64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_or_b64, __wavecc_int64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.or.i64")
#define __builtin_amdgcn_wave_reduce_or_b64(value, strategy) \
  __WAVECC_CALL(__wavecc_or_b64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_xor_b64, __wavecc_int64, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.xor.i64")
#define __builtin_amdgcn_wave_reduce_xor_b64(value, strategy) \
  __WAVECC_CALL(__wavecc_xor_b64, __wavecc_value64(value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_fadd_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fadd.f32")
#define __builtin_amdgcn_wave_reduce_fadd_f32(value, strategy) \
  __WAVECC_CALL(__wavecc_fadd_f32, (value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_fsub_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fsub.f32")
#define __builtin_amdgcn_wave_reduce_fsub_f32(value, strategy) \
  __WAVECC_CALL(__wavecc_fsub_f32, (value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_fmin_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmin.f32")
#define __builtin_amdgcn_wave_reduce_fmin_f32(value, strategy) \
  __WAVECC_CALL(__wavecc_fmin_f32, (value), ~0u, strategy)

__WAVECC_DECLARE(__wavecc_fmax_f32, float, "llvm.amdgcn.wave.reduce.wrt.divergent.mask.fmax.f32")
#define __builtin_amdgcn_wave_reduce_fmax_f32(value, strategy) \
  __WAVECC_CALL(__wavecc_fmax_f32, (value), ~0u, strategy)

__WAVECC_FUNCTION __attribute__((convergent)) __wavecc_uint64 __wavecc_match_any_i32(int) __asm__("llvm.amdgcn.wave.match.any.i32");
#define __builtin_amdgcn_wave_match_any_i32(key) __wavecc_match_any_i32((int)__wavecc_value32(key))

__WAVECC_FUNCTION __attribute__((convergent)) __wavecc_uint64 __wavecc_match_any_i64(__wavecc_int64) __asm__("llvm.amdgcn.wave.match.any.i64");
#define __builtin_amdgcn_wave_match_any_i64(key) __wavecc_match_any_i64((__wavecc_int64)__wavecc_value64(key))

__WAVECC_FUNCTION __attribute__((convergent)) __wavecc_uint64 __wavecc_match_run_i32(int) __asm__("llvm.amdgcn.wave.match.run.i32");
#define __builtin_amdgcn_wave_match_run_i32(key) __wavecc_match_run_i32((int)__wavecc_value32(key))

__WAVECC_FUNCTION __attribute__((convergent)) __wavecc_uint64 __wavecc_match_run_i64(__wavecc_int64) __asm__("llvm.amdgcn.wave.match.run.i64");
#define __builtin_amdgcn_wave_match_run_i64(key) __wavecc_match_run_i64((__wavecc_int64)__wavecc_value64(key))

#ifdef __cplusplus
}
#endif
#endif
