// Matrix products, a tile of the result at a time, with the tile held in registers.
#pragma once
#include "vector.h"

// A tile is 8 columns wide. A packed matrix stores each such panel of columns in one run.
#define PANEL 8
#define TILE_ROWS 4

typedef enum { SET, ADD, RELU, WHERE_POSITIVE } Finish;

// Where a product goes. WHERE_POSITIVE keeps it where `gate`, of the same shape, is positive.
typedef struct {
  float *at;
  size row;
  Finish finish;
  const float *gate;
} Result;

// The left matrix is read a number at a time, so swapping its strides transposes it for free.
typedef struct {
  const float *at;
  size row, column;
} Left;

// The right matrix is read in whole panels, so up to 7 numbers past its edge are read and unused.
typedef struct {
  const float *at;
  size row, panel;
} Right;

INLINE Right packed(const float *at, size depth) { return (Right){at, PANEL, depth * PANEL}; }
INLINE Right unpacked(const float *at, size row) { return (Right){at, row, PANEL}; }

INLINE void finish(Result c, size offset, size count, vec sum) {
  if (count <= 0) return;
  if (c.finish == ADD) sum += load_some(c.at + offset, count, 0);
  if (c.finish == RELU) sum = larger(sum, splat(0));
  if (c.finish == WHERE_POSITIVE) sum = keep(load_some(c.gate + offset, count, 0) > splat(0), sum);
  store_some(c.at + offset, count, sum);
}

INLINE void tile(Result c, size offset, Left a, Right b, const int rows, size columns, size depth) {
  vec sums[TILE_ROWS][2] = {0};
#define STEP(k)                                                                       \
  {                                                                                   \
    vec low = load(b.at + (k) * b.row), high = load(b.at + (k) * b.row + 4);          \
    _Pragma("unroll") for (int i = 0; i < rows; i++) {                                \
      vec factor = splat((a.at + i * a.row)[(k) * a.column]);                         \
      sums[i][0] = madd(factor, low, sums[i][0]);                                     \
      sums[i][1] = madd(factor, high, sums[i][1]);                                    \
    }                                                                                 \
  }
#pragma nounroll
  for (; depth >= 4; depth -= 4, a.at += 4 * a.column, b.at += 4 * b.row) {
    STEP(0) STEP(1) STEP(2) STEP(3)
  }
#pragma nounroll
  for (; depth > 0; depth--, a.at += a.column, b.at += b.row) STEP(0)
#undef STEP
#pragma unroll
  for (int i = 0; i < rows; i++) {
    finish(c, offset + i * c.row, columns, sums[i][0]);
    finish(c, offset + i * c.row + 4, columns - 4, sums[i][1]);
  }
}

INLINE void column_of_tiles(Result c, size offset, Left a, Right b, size rows, size columns, size depth) {
  for (; rows >= TILE_ROWS; rows -= TILE_ROWS, offset += TILE_ROWS * c.row, a.at += TILE_ROWS * a.row)
    tile(c, offset, a, b, TILE_ROWS, columns, depth);
  if (rows == 3) tile(c, offset, a, b, 3, columns, depth);
  if (rows == 2) tile(c, offset, a, b, 2, columns, depth);
  if (rows == 1) tile(c, offset, a, b, 1, columns, depth);
}

// c[rows, columns] = a[rows, depth] @ b[depth, columns]
INLINE void product(Result c, Left a, Right b, size rows, size columns, size depth) {
  size done = 0;
  for (; done + PANEL <= columns; done += PANEL, b.at += b.panel)
    column_of_tiles(c, done, a, b, rows, PANEL, depth);
  if (done < columns) column_of_tiles(c, done, a, b, rows, columns - done, depth);
}

// Dense rows times a packed matrix: nearly all of the arithmetic.
EXPORT __attribute__((noinline)) void multiply(float *c, const float *a, const float *b, size rows,
                                               size columns, size depth, Finish how, const float *gate) {
  product((Result){c, columns, how, gate}, (Left){a, depth, 1}, packed(b, depth), rows, columns, depth);
}

// c += a.T @ b, with a[depth, rows]: the shape of a weight's gradient.
EXPORT __attribute__((noinline)) void accumulate(float *c, const float *a, size a_row, const float *b,
                                                 size b_row, size rows, size columns, size depth) {
  product((Result){c, columns, ADD, 0}, (Left){a, 1, a_row}, unpacked(b, b_row), rows, columns, depth);
}

// Lay a matrix out in panels, padded with zeros. Swapping the strides packs its transpose.
EXPORT void pack(float *to, const float *from, size row, size column, size depth, size columns) {
  for (size first = 0; first < columns; first += PANEL)
    for (size k = 0; k < depth; k++, to += PANEL)
      for (size j = 0; j < PANEL; j++)
        to[j] = first + j < columns ? from[k * row + (first + j) * column] : 0;
}
