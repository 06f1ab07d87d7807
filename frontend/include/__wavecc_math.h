/* The mathematical builtins for which LLVM has no AMDGPU code, or only a rough one. The front end reads this file when
 * one of them is first called. */

#define LN2 0x1.62e42fefa39efp-1
#define LN2_REST 0x1.abc9e3b39803fp-56
#define LOG2_E 0x1.71547652b82fep0

static double __wavecc_power_of_two(int exponent) {
  return __builtin_bit_cast(double, (unsigned long)(exponent + 1023) << 52);
}

/* e^r * 2^n for |r| <= ln(2) / 2, by Taylor's series. 2^n comes in two factors, since it may be out of range. */
static double __wavecc_scaled_exp(double r, int n) {
  double sum = 1.0 / 6227020800;
  sum = __builtin_fma(sum, r, 1.0 / 479001600);
  sum = __builtin_fma(sum, r, 1.0 / 39916800);
  sum = __builtin_fma(sum, r, 1.0 / 3628800);
  sum = __builtin_fma(sum, r, 1.0 / 362880);
  sum = __builtin_fma(sum, r, 1.0 / 40320);
  sum = __builtin_fma(sum, r, 1.0 / 5040);
  sum = __builtin_fma(sum, r, 1.0 / 720);
  sum = __builtin_fma(sum, r, 1.0 / 120);
  sum = __builtin_fma(sum, r, 1.0 / 24);
  sum = __builtin_fma(sum, r, 1.0 / 6);
  sum = __builtin_fma(sum, r, 1.0 / 2);
  sum = __builtin_fma(sum, r, 1);
  sum = __builtin_fma(sum, r, 1);
  return sum * __wavecc_power_of_two(n / 2) * __wavecc_power_of_two(n - n / 2);
}

/* Beyond these bounds the results are 0 and infinity. A NaN becomes a bound. */
static double __wavecc_bounded(double x) { return x > -1100 ? (x < 1100 ? x : 1100) : -1100; }

static double __wavecc_exp(double x) {
  double bounded = __wavecc_bounded(x), n = __builtin_rint(bounded * LOG2_E);
  double r = __builtin_fma(-n, LN2_REST, __builtin_fma(-n, LN2, bounded));
  return x != x ? x : __wavecc_scaled_exp(r, (int)n);
}

static double __wavecc_exp2(double x) {
  double bounded = __wavecc_bounded(x), n = __builtin_rint(bounded), fraction = bounded - n;
  return x != x ? x : __wavecc_scaled_exp(__builtin_fma(fraction, LN2, fraction * LN2_REST), (int)n);
}

/* ln(m), where a positive and finite x is m * 2^*exponent with m between sqrt(1/2) and sqrt(2).
 * With f = m - 1 and s = f / (2 + f), ln(m) = 2 atanh(s) = f - s (f - 2 s^2 / 3 - 2 s^4 / 5 - ...). */
static double __wavecc_log_of_mantissa(double x, double *exponent) {
  int subnormal = x < 0x1p-1022;
  long bits = __builtin_bit_cast(long, subnormal ? x * 0x1p54 : x);
  long shift = (bits - __builtin_bit_cast(long, 0x1.6a09e667f3bcdp-1)) >> 52;
  *exponent = (int)shift - 54 * subnormal;
  double f = __builtin_bit_cast(double, bits - shift * (1L << 52)) - 1, s = f / (2 + f), square = s * s, tail = 0;
#pragma unroll
  for (int odd = 23; odd > 1; odd -= 2)
    tail = __builtin_fma(tail, square, 2.0 / odd);
  return __builtin_fma(-s, __builtin_fma(-tail, square, f), f);
}

static double __wavecc_log_of_special(double x) { return x == 0 ? -__builtin_inf() : x < 0 ? __builtin_nan("") : x; }

static double __wavecc_log(double x) {
  if (!(x > 0 && x < __builtin_inf()))
    return __wavecc_log_of_special(x);
  double exponent, mantissa = __wavecc_log_of_mantissa(x, &exponent);
  return __builtin_fma(exponent, LN2, __builtin_fma(exponent, LN2_REST, mantissa));
}

static double __wavecc_log2(double x) {
  if (!(x > 0 && x < __builtin_inf()))
    return __wavecc_log_of_special(x);
  double exponent, mantissa = __wavecc_log_of_mantissa(x, &exponent);
  return __builtin_fma(mantissa, LOG2_E, exponent);
}

/* The functions of a float work in double, whose spare bits absorb every error but the last rounding. */

#define HALF_PI 0x1.921fb54442d18p0
#define HALF_PI_HEAD 0x1.921fb544p0 /* 33 bits, so that its multiples are exact */
#define HALF_PI_TAIL 0x1.0b4611a626331p-34

/* x is quarters * pi / 2 + rest, up to whole turns, with |rest| <= pi / 4. */
struct __wavecc_angle {
  int quarters;
  double rest;
};

/* Adds a number of quarter turns. The whole ones leave first, so that a tiny rest keeps its precision. */
static struct __wavecc_angle __wavecc_turn(struct __wavecc_angle angle, double quarters) {
  /* Whole turns drop out: the sum rounds to a multiple of 4, which a product of 52 bits is anyway from 2^53. */
  quarters = __builtin_fabs(quarters) < 0x1p53 ? quarters - (quarters + 0x1.8p54 - 0x1.8p54) : 0;
  double whole = __builtin_rint(angle.rest + quarters);
  return (struct __wavecc_angle){angle.quarters + (int)whole, angle.rest - whole + quarters};
}

static struct __wavecc_angle __wavecc_reduce_angle(float x) {
  if (__builtin_fabsf(x) < 0x1p20f) {
    double whole = __builtin_rint(x * (1 / HALF_PI));
    double rest = x - whole * HALF_PI_HEAD - whole * HALF_PI_TAIL;
    return (struct __wavecc_angle){(int)whole, whole ? rest : x};
  }
  if (!__builtin_isfinite(x))
    return (struct __wavecc_angle){0, __builtin_nan("")};
  /* 2 / pi, in pieces of 28 bits, whose products with a float are exact. */
  struct __wavecc_angle angle = {0, 0};
  angle = __wavecc_turn(angle, x * 0xa2f9836p-28);
  angle = __wavecc_turn(angle, x * 0xe4e4415p-56);
  angle = __wavecc_turn(angle, x * 0x29fc275p-84);
  angle = __wavecc_turn(angle, x * 0x7d1f534p-112);
  angle = __wavecc_turn(angle, x * 0xddc0db6p-140);
  angle = __wavecc_turn(angle, x * 0x295993cp-168);
  angle = __wavecc_turn(angle, x * 0x439041fp-196);
  angle.rest *= HALF_PI;
  return angle;
}

/* The sine of the angle and some more quarter turns, by Taylor's series. */
static double __wavecc_sine(struct __wavecc_angle angle, int more) {
  int quarters = angle.quarters + more;
  double s = angle.rest * angle.rest;
  double odd = __builtin_fma(s, -1.0 / 39916800, 1.0 / 362880), even = __builtin_fma(s, -1.0 / 3628800, 1.0 / 40320);
  odd = __builtin_fma(odd, s, -1.0 / 5040), even = __builtin_fma(even, s, -1.0 / 720);
  odd = __builtin_fma(odd, s, 1.0 / 120), even = __builtin_fma(even, s, 1.0 / 24);
  odd = __builtin_fma(odd, s, -1.0 / 6), even = __builtin_fma(even, s, -1.0 / 2);
  double value = quarters & 1 ? __builtin_fma(even, s, 1) : __builtin_fma(odd, s, 1) * angle.rest;
  return quarters & 2 ? -value : value;
}

static float __wavecc_sinf(float x) { return __wavecc_sine(__wavecc_reduce_angle(x), 0); }
static float __wavecc_cosf(float x) { return __wavecc_sine(__wavecc_reduce_angle(x), 1); }

static float __wavecc_tanf(float x) {
  struct __wavecc_angle angle = __wavecc_reduce_angle(x);
  return __wavecc_sine(angle, 0) / __wavecc_sine(angle, 1);
}

static float __wavecc_tanhf(float x) {
  float size = __builtin_fabsf(x);
  if (!(size > 0x1p-13f))
    return x;
  double power = __wavecc_exp(2 * __builtin_fminf(size, 20));
  return __builtin_copysignf((power - 1) / (power + 1), x);
}

/* The special cases are those of C17 F.10.4.4. */
static float __wavecc_powf(float x, float y) {
  if (y == 0 || x == 1 || (x == -1 && __builtin_isinf(y)))
    return 1;
  _Bool is_whole = __builtin_truncf(y) == y, is_odd = is_whole && __builtin_truncf(y / 2) != y / 2;
  if (x < 0 && __builtin_isfinite(x) && !is_whole)
    return __builtin_nanf("");
  float size = __wavecc_exp2(y * __wavecc_log2(__builtin_fabsf(x)));
  return is_odd ? __builtin_copysignf(size, x) : size;
}
