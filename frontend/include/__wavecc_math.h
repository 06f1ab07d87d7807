/* exp, exp2, log and log2 of a double, for which LLVM has no AMDGPU code. The front end reads this file when one of
 * those builtins is first called. */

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
