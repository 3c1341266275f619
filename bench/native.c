// The tab's kernels for a desktop processor. WebAssembly has four floats to a register and this
// has 8 or 16, so the two big products get wider tiles. The sums are taken in the same order.
#include "../engine/kernels/vector.h"
#define larger __builtin_elementwise_max  // One instruction, given that no number is a NaN.

#define multiply narrow_multiply
#define accumulate narrow_accumulate
#include "../engine/kernels/product.h"
#undef multiply
#undef accumulate

typedef float wide __attribute__((vector_size(4 * PANEL), aligned(4), may_alias));
typedef float widest __attribute__((vector_size(8 * PANEL), aligned(4), may_alias));

#define WIDE(j) (*(const wide *)(b.at + (j) * b.panel))
#define WIDEST(j) __builtin_shufflevector(WIDE(2 * j), WIDE(2 * j + 1), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

// A tile of `rows` by `across` registers, where LOAD(j) is the j-th register of a row of b.
#define TILE(type, LOAD)                                                                                       \
  __attribute__((min_vector_width(8 * sizeof(type))))                                                          \
  INLINE void type##_tile(Result c, size offset, Left a, Right b, const int rows, const int across, size depth) { \
    type sums[8][2] = {0};                                                                                     \
    _Pragma("unroll 2") for (; depth > 0; depth--, a.at += a.column, b.at += b.row)                            \
      _Pragma("unroll") for (int i = 0; i < rows; i++)                                                         \
        _Pragma("unroll") for (int j = 0; j < across; j++) sums[i][j] += a.at[i * a.row] * LOAD(j);            \
    _Pragma("unroll") for (int i = 0; i < rows; i++)                                                           \
      _Pragma("unroll") for (int j = 0; j < across; j++) {                                                     \
        size at = offset + i * c.row + j * sizeof(type) / 4;                                                   \
        type sum = sums[i][j];                                                                                 \
        typedef __typeof__(sum > 0) bits;                                                                      \
        if (c.finish == ADD) sum += *(type *)(c.at + at);                                                      \
        if (c.finish == RELU) sum = (type)((sum > 0) & (bits)sum);                                             \
        if (c.finish == WHERE_POSITIVE) sum = (type)((*(const type *)(c.gate + at) > 0) & (bits)sum);          \
        *(type *)(c.at + at) = sum;                                                                            \
      }                                                                                                        \
  }

// Tiles of `tall` rows while they fit.
#define TILES(type, tall, across)                                                          \
  for (; rows >= (tall); rows -= (tall), offset += (tall) * c.row, a.at += (tall) * a.row) \
  type##_tile(c, offset, a, b, tall, across, depth)

#ifdef __AVX512F__
TILE(widest, WIDEST)

INLINE void four_panels(Result c, size offset, Left a, Right b, size rows, size depth) {
  TILES(widest, 8, 2);
  TILES(widest, 4, 2);
  TILES(widest, 2, 2);
  TILES(widest, 1, 2);
}
#endif

TILE(wide, WIDE)

INLINE void two_panels(Result c, size offset, Left a, Right b, size rows, size depth) {
  TILES(wide, 6, 2);
  TILES(wide, 4, 2);
  TILES(wide, 2, 2);
  TILES(wide, 1, 2);
}

INLINE void one_panel(Result c, size offset, Left a, Right b, size rows, size depth) {
  TILES(wide, 8, 1);
  TILES(wide, 4, 1);
  TILES(wide, 1, 1);
}

INLINE void wide_product(Result c, Left a, Right b, size rows, size columns, size depth) {
  size done = 0;
#ifdef __AVX512F__
  for (; done + 4 * PANEL <= columns; done += 4 * PANEL, b.at += 4 * b.panel) four_panels(c, done, a, b, rows, depth);
#endif
  for (; done + 2 * PANEL <= columns; done += 2 * PANEL, b.at += 2 * b.panel) two_panels(c, done, a, b, rows, depth);
  if (done + PANEL <= columns) one_panel(c, done, a, b, rows, depth), done += PANEL, b.at += b.panel;
  if (done < columns) column_of_tiles(c, done, a, b, rows, columns - done, depth);
}

EXPORT __attribute__((noinline)) void multiply(float *c, const float *a, const float *b, size rows, size columns,
                                               size depth, Finish how, const float *gate) {
  wide_product((Result){c, columns, how, gate}, (Left){a, depth, 1}, packed(b, depth), rows, columns, depth);
}

static __attribute__((noinline)) void accumulate(float *c, const float *a, size a_row, const float *b, size b_row,
                                                 size rows, size columns, size depth) {
  wide_product((Result){c, columns, ADD, 0}, (Left){a, 1, a_row}, unpacked(b, b_row), rows, columns, depth);
}

#define product wide_product
#include "../engine/kernels/model.c"
