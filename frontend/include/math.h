/* The part of <math.h> that wavecc has builtins for. */
#pragma once

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LN2 0.693147180559945309417
#define M_PI 3.14159265358979323846
#define M_SQRT2 1.41421356237309504880

#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf(x)
#define isfinite(x) __builtin_isfinite(x)
#define signbit(x) __builtin_signbit(x)

static inline float fabsf(float __x) { return __builtin_fabsf(__x); }
static inline double fabs(double __x) { return __builtin_fabs(__x); }
static inline float copysignf(float __x, float __y) { return __builtin_copysignf(__x, __y); }
static inline double copysign(double __x, double __y) { return __builtin_copysign(__x, __y); }
static inline float sqrtf(float __x) { return __builtin_sqrtf(__x); }
static inline double sqrt(double __x) { return __builtin_sqrt(__x); }
static inline float fmaf(float __x, float __y, float __z) { return __builtin_fmaf(__x, __y, __z); }
static inline double fma(double __x, double __y, double __z) { return __builtin_fma(__x, __y, __z); }
static inline float fminf(float __x, float __y) { return __builtin_fminf(__x, __y); }
static inline double fmin(double __x, double __y) { return __builtin_fmin(__x, __y); }
static inline float fmaxf(float __x, float __y) { return __builtin_fmaxf(__x, __y); }
static inline double fmax(double __x, double __y) { return __builtin_fmax(__x, __y); }
static inline float floorf(float __x) { return __builtin_floorf(__x); }
static inline double floor(double __x) { return __builtin_floor(__x); }
static inline float ceilf(float __x) { return __builtin_ceilf(__x); }
static inline double ceil(double __x) { return __builtin_ceil(__x); }
static inline float truncf(float __x) { return __builtin_truncf(__x); }
static inline double trunc(double __x) { return __builtin_trunc(__x); }
static inline float roundf(float __x) { return __builtin_roundf(__x); }
static inline double round(double __x) { return __builtin_round(__x); }
static inline float rintf(float __x) { return __builtin_rintf(__x); }
static inline double rint(double __x) { return __builtin_rint(__x); }
static inline float expf(float __x) { return __builtin_expf(__x); }
static inline double exp(double __x) { return __builtin_exp(__x); }
static inline float exp2f(float __x) { return __builtin_exp2f(__x); }
static inline double exp2(double __x) { return __builtin_exp2(__x); }
static inline float logf(float __x) { return __builtin_logf(__x); }
static inline double log(double __x) { return __builtin_log(__x); }
static inline float log2f(float __x) { return __builtin_log2f(__x); }
static inline double log2(double __x) { return __builtin_log2(__x); }
