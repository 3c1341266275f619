// Causal attention for one sequence, whose positions are the tape's rows `row[0..length)`.
// The queries are those from position `first` on. A row of qkv holds queries, keys, then values.
#pragma once
#include "product.h"
#include "rows.h"

#define HEAD 16
#define SCORE_SCALE 0.25f
#define QUERIES 16  // Taken together. They share the keys up to the last of them.

// Decoding: one query, with the keys and values read where they lie on the tape.
static void attend_one(float *attended, const float *qkv, const int *row, size length, size width,
                       float *scratch) {
  size stride = 3 * width, padded = round_up(length, 4), last = length - 1;
  const float *query = qkv + row[last] * stride;
  // Position by position, all heads at once: each row is then one run of memory to fetch.
  for (size t = 0; t < length; t += 4) {
    const float *k0 = qkv + row[t] * stride + width, *k1 = qkv + row[least(t + 1, last)] * stride + width;
    const float *k2 = qkv + row[least(t + 2, last)] * stride + width;
    const float *k3 = qkv + row[least(t + 3, last)] * stride + width;
    float *scores = scratch + t;
    for (size h = 0; h < width; h += HEAD, scores += padded) {
      vec q0 = load(query + h), q1 = load(query + h + 4), q2 = load(query + h + 8), q3 = load(query + h + 12);
#define DOT(k) madd(q3, load(k + 12), madd(q2, load(k + 8), madd(q1, load(k + 4), q0 * load(k))))
      store(scores, totals(DOT(k0 + h), DOT(k1 + h), DOT(k2 + h), DOT(k3 + h)));
#undef DOT
    }
  }
  for (size h = 0; h < width; h += HEAD, scratch += padded) {
    float most, sum = exponentials(scratch, scratch, length, SCORE_SCALE, &most);
    const float *values = qkv + 2 * width + h;
    vec even[4] = {0}, odd[4] = {0};
    for (size t = 0; t < length; t += 2) {
      const float *v0 = values + row[t] * stride, *v1 = values + row[least(t + 1, last)] * stride;
      vec w0 = splat(scratch[t]), w1 = splat(scratch[t + 1]);
#pragma unroll
      for (int i = 0; i < 4; i++)
        even[i] = madd(w0, load(v0 + 4 * i), even[i]), odd[i] = madd(w1, load(v1 + 4 * i), odd[i]);
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
      store(attended + row[last] * width + h + 4 * i, (even[i] + odd[i]) * splat(1 / sum));
  }
}

// One head's numbers from the tape into [count, HEAD].
static void gather(float *to, const float *from, size stride, const int *row, size count) {
  for (size t = 0; t < count; t++)
    for (int i = 0; i < HEAD; i += 4) store(to + t * HEAD + i, load(from + row[t] * stride + i));
}

static void scatter(float *to, size stride, const float *from, const int *row, size count, Finish how) {
  for (size t = 0; t < count; t++)
    for (int i = 0; i < HEAD; i += 4)
      finish((Result){to, 0, how, 0}, row[t] * stride + i, 4, load(from + t * HEAD + i));
}

// The same, transposed and packed: [HEAD, count] in panels.
static void gather_turned(float *to, const float *from, size stride, const int *row, size count) {
  for (size t = 0; t < round_up(count, PANEL); t += 4) {
    float *corner = to + t / PANEL * PANEL * HEAD + t % PANEL;
    const float *r[4];
    for (int j = 0; j < 4; j++) r[j] = from + row[least(t + j, count - 1)] * stride;
    for (int i = 0; i < HEAD; i += 4, corner += 4 * PANEL) {
      vec a = load(r[0] + i), b = load(r[1] + i), c = load(r[2] + i), d = load(r[3] + i);
      vec ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5), ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
      vec cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5), cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
      store(corner, __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
      store(corner + PANEL, __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
      store(corner + 2 * PANEL, __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
      store(corner + 3 * PANEL, __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
    }
  }
}

// [count, keys] = [count, HEAD] @ [HEAD, keys]
static __attribute__((noinline)) void against_keys(float *to, const float *x, const float *turned,
                                                   size count, size keys) {
  product((Result){to, keys, SET, 0}, (Left){x, HEAD, 1}, packed(turned, HEAD), count, keys & -PANEL, HEAD);
}

// [count, HEAD] = [count, seen] @ [seen, HEAD]
static __attribute__((noinline)) void over_keys(float *to, const float *weights, size keys,
                                                const float *x, size count, size seen) {
  product((Result){to, HEAD, SET, 0}, (Left){weights, keys, 1}, unpacked(x, HEAD), count, HEAD, seen);
}

// Attention weights [count, keys] for the queries at positions from `first` on.
static void weigh(float *weights, const float *q, const float *k_turned, size first, size count, size keys) {
  against_keys(weights, q, k_turned, count, keys);
  for (size i = 0; i < count; i++, weights += keys) {
    size seen = first + i + 1, t = 0;
    float most;
    vec share = splat(1 / exponentials(weights, weights, seen, SCORE_SCALE, &most));
    for (; t < seen; t += 4) store(weights + t, load(weights + t) * share);
    for (; t < keys; t += 4) store(weights + t, splat(0));
  }
}

static void attend_many(float *attended, const float *qkv, const int *row, size first, size length,
                        size width, float *scratch) {
  size stride = 3 * width, room = round_up(length, PANEL) * HEAD;
  float *k_turned = scratch, *v = scratch + room, *weights = v + room, *q = weights + room;
  for (size h = 0; h < width; h += HEAD) {
    gather_turned(k_turned, qkv + width + h, stride, row, length);
    gather(v, qkv + 2 * width + h, stride, row, length);
    for (size t = first; t < length; t += QUERIES) {
      size count = least(QUERIES, length - t), keys = round_up(t + count, PANEL);
      gather(q, qkv + h, stride, row + t, count);
      weigh(weights, q, k_turned, t, count, keys);
      over_keys(q, weights, keys, v, count, t + count);
      scatter(attended + h, width, q, row + t, count, SET);
    }
  }
}

// Adds to d_qkv, since the sequences of a group share their prompt's keys and values.
static void attend_backward(float *d_qkv, const float *d_attended, const float *qkv, const int *row,
                            size first, size length, size width, float *scratch) {
  size stride = 3 * width, room = round_up(length, PANEL) * HEAD;
  float *k_turned = scratch, *v_turned = scratch + room, *k = scratch + 2 * room;
  float *d_k = scratch + 3 * room, *d_v = scratch + 4 * room;
  float *weights = scratch + 5 * room, *d_scores = scratch + 6 * room;
  float *q = scratch + 7 * room, *d_y = q + QUERIES * HEAD, *d_q = d_y + QUERIES * HEAD;
  for (size h = 0; h < width; h += HEAD) {
    gather_turned(k_turned, qkv + width + h, stride, row, length);
    gather_turned(v_turned, qkv + 2 * width + h, stride, row, length);
    gather(k, qkv + width + h, stride, row, length);
    for (size i = 0; i < 2 * room; i += 4) store(d_k + i, splat(0));
    for (size t = first; t < length; t += QUERIES) {
      size count = least(QUERIES, length - t), seen = t + count, keys = round_up(seen, PANEL);
      gather(q, qkv + h, stride, row + t, count);
      gather(d_y, d_attended + h, width, row + t, count);
      weigh(weights, q, k_turned, t, count, keys);
      against_keys(d_scores, d_y, v_turned, count, keys);
      for (size i = 0; i < count * keys; i += keys) {
        vec sum = {0};
        for (size j = i; j < i + keys; j += 4) sum = madd(load(weights + j), load(d_scores + j), sum);
        vec mean = splat(total(sum));
        for (size j = i; j < i + keys; j += 4)
          store(d_scores + j, (load(d_scores + j) - mean) * load(weights + j) * splat(SCORE_SCALE));
      }
      over_keys(d_q, d_scores, keys, k, count, seen);
      scatter(d_qkv + h, stride, d_q, row + t, count, ADD);
      accumulate(d_k, d_scores, keys, q, HEAD, seen, HEAD, count);
      accumulate(d_v, weights, keys, d_y, HEAD, seen, HEAD, count);
    }
    scatter(d_qkv + width + h, stride, d_k, row, length, ADD);
    scatter(d_qkv + 2 * width + h, stride, d_v, row, length, ADD);
  }
}
