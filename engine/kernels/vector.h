// Four floats at a time, and the few functions that a module without libc needs.
#pragma once

#define INLINE static inline __attribute__((always_inline))
#define EXPORT __attribute__((visibility("default")))

typedef __PTRDIFF_TYPE__ size;
typedef float vec __attribute__((vector_size(16), aligned(4), may_alias));
typedef int ints __attribute__((vector_size(16)));

INLINE vec load(const float *from) { return *(const vec *)from; }
INLINE void store(float *to, vec value) { *(vec *)to = value; }
INLINE vec splat(float value) { return (vec){value, value, value, value}; }
INLINE vec keep(ints where, vec value) { return (vec)(where & (ints)value); }
INLINE size least(size a, size b) { return a < b ? a : b; }
INLINE size round_up(size n, size multiple) { return (n + multiple - 1) / multiple * multiple; }

// a * b + c. Relaxed SIMD does it in one instruction, which doubles the rate of a product.
INLINE vec madd(vec a, vec b, vec c) {
#ifdef __wasm_relaxed_simd__
  return __builtin_wasm_relaxed_madd_f32x4(a, b, c);
#else
  return a * b + c;
#endif
}

INLINE vec larger(vec a, vec b) {
#ifdef __wasm_simd128__
  return __builtin_wasm_pmax_f32x4(a, b);
#else
  return keep(a < b, b) + keep(a >= b, a);
#endif
}

INLINE float total(vec v) {
  v += __builtin_shufflevector(v, v, 2, 3, 0, 1);
  return v[0] + v[1];
}

INLINE float largest(vec v) {
  v = larger(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
  return v[0] > v[1] ? v[0] : v[1];
}

// The totals of four vectors, as one.
INLINE vec totals(vec a, vec b, vec c, vec d) {
  vec ab = __builtin_shufflevector(a, b, 0, 4, 1, 5) + __builtin_shufflevector(a, b, 2, 6, 3, 7);
  vec cd = __builtin_shufflevector(c, d, 0, 4, 1, 5) + __builtin_shufflevector(c, d, 2, 6, 3, 7);
  return __builtin_shufflevector(ab, cd, 0, 1, 4, 5) + __builtin_shufflevector(ab, cd, 2, 3, 6, 7);
}

// Far enough below any score that its exponential is zero.
#define NEVER (-1e30f)

// Up to four floats, with `otherwise` in place of those past the end.
INLINE vec load_some(const float *from, size count, float otherwise) {
  if (count >= 4) return load(from);
  return (vec){from[0], count > 1 ? from[1] : otherwise, count > 2 ? from[2] : otherwise, otherwise};
}

INLINE void store_some(float *to, size count, vec value) {
  if (count >= 4) return store(to, value);
  if (count > 0) to[0] = value[0];
  if (count > 1) to[1] = value[1];
  if (count > 2) to[2] = value[2];
}

// e^x for x <= 0, to 4e-6 of itself: 2^n times a polynomial in what is left over. Below e^-25 it
// is zero, because products of tinier numbers go subnormal, and those are a hundred times slower.
INLINE vec exponential(vec x) {
  const vec rounder = splat(12582912.f + 127);  // Adding 1.5 * 2^23 leaves n in the lowest bits.
  vec shifted = madd(x, splat(1.44269504f), rounder);
  vec r = madd(shifted - rounder, splat(-0.693147181f), x);
  vec p = madd(r, splat(0.0083334f), splat(0.0418751f));
  p = madd(p, r, splat(0.1666667f));
  p = madd(p, r, splat(0.4999937f));
  p = madd(p, r, splat(1));
  p = madd(p, r, splat(1));
  return keep(x > splat(-25), p * (vec)((ints)shifted << 23));
}

// ln x for x > 0: the exponent, and the series of 2 atanh for the mantissa.
INLINE float logarithm(float x) {
  int bits = __builtin_bit_cast(int, x), exponent = (bits - 0x3f3504f3) >> 23;
  float mantissa = __builtin_bit_cast(float, bits - exponent * (1 << 23));
  float s = (mantissa - 1) / (mantissa + 1), q = s * s;
  return exponent * 0.693147181f + 2 * s * (1 + q * (1.f / 3 + q * (1.f / 5 + q / 7)));
}
