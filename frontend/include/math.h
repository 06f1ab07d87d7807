/* The part of <math.h> that wavecc has builtins for. */
#pragma once

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401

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
static inline float nearbyintf(float __x) { return __builtin_nearbyintf(__x); }
static inline double nearbyint(double __x) { return __builtin_nearbyint(__x); }
static inline float ldexpf(float __x, int __n) { return __builtin_ldexpf(__x, __n); }
static inline double ldexp(double __x, int __n) { return __builtin_ldexp(__x, __n); }
static inline float expf(float __x) { return __builtin_expf(__x); }
static inline double exp(double __x) { return __builtin_exp(__x); }
static inline float exp2f(float __x) { return __builtin_exp2f(__x); }
static inline double exp2(double __x) { return __builtin_exp2(__x); }
static inline float logf(float __x) { return __builtin_logf(__x); }
static inline double log(double __x) { return __builtin_log(__x); }
static inline float log2f(float __x) { return __builtin_log2f(__x); }
static inline double log2(double __x) { return __builtin_log2(__x); }
static inline float sinf(float __x) { return __builtin_sinf(__x); }
static inline float cosf(float __x) { return __builtin_cosf(__x); }
static inline float tanf(float __x) { return __builtin_tanf(__x); }
static inline float tanhf(float __x) { return __builtin_tanhf(__x); }
static inline float powf(float __x, float __y) { return __builtin_powf(__x, __y); }
