// What is done to one row at a time: normalisation, softmax, drawing a token, the loss.
#pragma once
#include "vector.h"

// `width` is a multiple of 4 here, since it is a whole number of heads.
static void normalise(float *y, float *scale, const float *x, size rows, size width) {
  for (size row = 0; row < rows; row++, x += width, y += width) {
    vec sum = {0}, squares = {0};
    for (size i = 0; i < width; i += 4) sum += load(x + i);
    vec mean = splat(total(sum) / width);
    for (size i = 0; i < width; i += 4) squares = madd(load(x + i) - mean, load(x + i) - mean, squares);
    scale[row] = 1 / __builtin_sqrtf(total(squares) / width + 1e-5f);
    vec factor = splat(scale[row]);
    for (size i = 0; i < width; i += 4) store(y + i, (load(x + i) - mean) * factor);
  }
}

// Adds to d_x, because the residual path has already put its own gradient there.
static void normalise_backward(float *d_x, const float *d_y, const float *y, const float *scale,
                               size rows, size width) {
  for (size row = 0; row < rows; row++, d_x += width, d_y += width, y += width) {
    vec sum = {0}, dot = {0}, factor = splat(scale[row]);
    for (size i = 0; i < width; i += 4) sum += load(d_y + i), dot = madd(load(d_y + i), load(y + i), dot);
    vec mean = splat(total(sum) / width), along = splat(-total(dot) / width);
    for (size i = 0; i < width; i += 4)
      store(d_x + i, madd(madd(load(y + i), along, load(d_y + i) - mean), factor, load(d_x + i)));
  }
}

// Writes e^((x - most) * sharpness) in whole vectors, with zeros past the end, and gives the sum.
INLINE float exponentials(float *to, const float *x, size count, float sharpness, float *most) {
  size whole = count & ~3;
  vec last = whole < count ? load_some(x + whole, count - whole, NEVER) : splat(NEVER);
  vec top = last, sum = {0};
  for (size i = 0; i < whole; i += 4) top = larger(top, load(x + i));
  *most = largest(top);
  vec factor = splat(sharpness), shift = splat(*most);
  for (size i = 0; i < whole; i += 4) {
    vec value = exponential((load(x + i) - shift) * factor);
    store(to + i, value), sum += value;
  }
  if (whole < count) {
    vec value = exponential((last - shift) * factor);
    store(to + whole, value), sum += value;
  }
  return total(sum);
}

static void log_softmax(float *x, const float *bias, size count, float *scratch) {
  float most;
  for (size i = 0; i < count; i += 4)
    store_some(x + i, count - i, load_some(x + i, count - i, 0) + load_some(bias + i, count - i, 0));
  float sum = exponentials(scratch, x, count, 1, &most);
  vec shift = splat(most + logarithm(sum));
  for (size i = 0; i < count; i += 4) store_some(x + i, count - i, load_some(x + i, count - i, 0) - shift);
}

// The token at which the running probability first passes `draw`.
static int choose(const float *logprobs, size count, float draw, float temperature, float *weights) {
  float most, point = draw * exponentials(weights, logprobs, count, 1 / temperature, &most);
  size token = 0;
  for (float four; token + 4 < count && (four = total(load(weights + token))) <= point; token += 4)
    point -= four;
  for (; token + 1 < count && weights[token] <= point; token++) point -= weights[token];
  while (token > 0 && weights[token] == 0) token--;  // Rounding can carry it past the last one.
  return token;
}

// Model.loss_backward in model.py.
EXPORT void loss_backward(float *d_logits, float *divergence, const float *logprobs, const float *base,
                          const float *push, const int *target, float penalty, size rows, size count) {
  for (size row = 0; row < rows; row++, d_logits += count, logprobs += count, base += count) {
    vec sum = {0};
    for (size i = 0; i < count; i += 4) {
      vec own = load_some(logprobs + i, count - i, NEVER), p = exponential(own);
      sum = madd(p, own - load_some(base + i, count - i, NEVER), sum);
      store_some(d_logits + i, count - i, p);
    }
    divergence[row] = total(sum);
    vec shared = splat(push[row] - penalty * divergence[row]);
    for (size i = 0; i < count; i += 4) {
      vec gap = load_some(logprobs + i, count - i, 0) - load_some(base + i, count - i, 0);
      store_some(d_logits + i, count - i,
                 load_some(d_logits + i, count - i, 0) * madd(gap, splat(penalty), shared));
    }
    d_logits[target[row]] -= push[row];
  }
}
