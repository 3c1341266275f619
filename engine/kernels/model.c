// engine/model.py again, for WebAssembly SIMD. `python dev.py kernels` builds it.
//
// The module runs on Pyodide's memory and works in place on numpy's buffers, so it has no data
// of its own. engine/simd.py fills the structures below, one machine word to a field.
#include "attention.h"
#include "product.h"
#include "rows.h"

#define CHUNK 48  // Rows that go through several layers together, while they are in the cache.
#define END 0

enum { QKV, MIX, EXPAND, SHRINK };

typedef struct {
  float *values, *scale;
} Normed;

typedef struct {
  Normed before_attention;
  float *qkv, *attended;
  Normed before_feed_forward;
  float *hidden;
} Block;

typedef struct {
  size inputs, outputs;
  const float *frozen;
  float *packed, *packed_turned;
} Matrix;

typedef struct {
  size layers, width, hidden, vocabulary, sequences, context;
  const float *embedding, *positions, *bias;
  int *token, *position, *sequence, *target, *row, *length;
  Matrix *matrices;
  Block *blocks;
  Normed final;
  float *logprobs;
  float *x, *d_attended, *d_qkv, *scratch;
} Model;

// An adapter's vector holds each matrix's `down` then its `up`, and the bias last. With rank 0 it
// is the vector of all weights: each matrix whole, then the positions, then the embedding.
static size place_of(const Model *m, size index, size rank) {
  size place = 0;
  for (const Matrix *w = m->matrices; w < m->matrices + index; w++)
    place += rank ? rank * (w->inputs + w->outputs) : w->inputs * w->outputs;
  return place;
}

// Merge the adapter into every matrix and pack the result. Rank 0 gives the base.
EXPORT void adapt(const Model *m, const float *adapter, size rank) {
  for (size index = 0; index <= 4 * m->layers; index++) {
    Matrix w = m->matrices[index];
    const float *down = adapter + place_of(m, index, rank), *up = down + w.inputs * rank;
    float *merged = m->scratch, *up_packed = merged + w.inputs * w.outputs;
    __builtin_memcpy(merged, w.frozen, w.inputs * w.outputs * sizeof(float));
    pack(up_packed, up, w.outputs, 1, rank, w.outputs);
    multiply(merged, down, up_packed, w.inputs, w.outputs, rank, ADD, 0);
    pack(w.packed, merged, w.outputs, 1, w.inputs, w.outputs);
    pack(w.packed_turned, merged, 1, w.outputs, w.outputs, w.inputs);
  }
}

static void project(float *y, const float *x, Matrix w, size rows, Finish how) {
  multiply(y, x, w.packed, rows, w.outputs, w.inputs, how, 0);
}

// The first position of a sequence whose row is its own and not before `start`. Its rows from
// there to its end are the new ones.
static size first_new(const Model *m, size sequence, size start) {
  const int *row = m->row + sequence * m->context;
  size first = m->length[sequence];
  while (first > 0 && row[first - 1] >= start && m->sequence[row[first - 1]] == sequence) first--;
  return first;
}

// The rows from `start` to the end of the tape, `stop`.
EXPORT void forward(const Model *m, size start, size stop, size prompt_rows) {
  size D = m->width, V = m->vocabulary;
  float *x = m->x;
  for (size r = start; r < stop; r++)
    for (size i = 0; i < D; i += 4)
      store(x + (r - start) * D + i,
            load(m->embedding + m->token[r] * D + i) + load(m->positions + m->position[r] * D + i));
  for (size layer = 0; layer < m->layers; layer++) {
    Block b = m->blocks[layer];
    const Matrix *w = m->matrices + 4 * layer;
    for (size r = start; r < stop; r += CHUNK) {
      size n = least(CHUNK, stop - r);
      Normed normed = b.before_attention;
      normalise(normed.values + r * D, normed.scale + r, x + (r - start) * D, n, D);
      project(b.qkv + r * 3 * D, normed.values + r * D, w[QKV], n, SET);
    }
    for (size s = 0; s < m->sequences; s++) {
      size first = first_new(m, s, start), length = m->length[s];
      const int *row = m->row + s * m->context;
      if (length - first == 1) attend_one(b.attended, b.qkv, row, length, D, m->scratch);
      if (length - first > 1) attend_many(b.attended, b.qkv, row, first, length, D, m->scratch);
    }
    for (size r = start; r < stop; r += CHUNK) {
      size n = least(CHUNK, stop - r);
      Normed normed = b.before_feed_forward;
      float *residual = x + (r - start) * D, *hidden = b.hidden + r * m->hidden;
      project(residual, b.attended + r * D, w[MIX], n, ADD);
      normalise(normed.values + r * D, normed.scale + r, residual, n, D);
      project(hidden, normed.values + r * D, w[EXPAND], n, RELU);
      project(residual, hidden, w[SHRINK], n, ADD);
    }
  }
  for (size r = start > prompt_rows ? start : prompt_rows; r < stop; r += CHUNK) {
    size n = least(CHUNK, stop - r);
    normalise(m->final.values + r * D, m->final.scale + r, x + (r - start) * D, n, D);
    project(m->logprobs + r * V, m->final.values + r * D, m->matrices[4 * m->layers], n, SET);
    for (size i = r; i < r + n; i++) log_softmax(m->logprobs + i * V, m->bias, V, m->scratch);
  }
}

// Every reply from its first token to its last, in one call. Gives the tape's new length.
EXPORT size decode(const Model *m, size rows, const int *first_token, const int *limit,
                   const float *draws, size replies, float temperature) {
  size start = rows, prompt_rows = rows;
#define APPEND(s, new_token)                                                              \
  (m->token[rows] = (new_token), m->sequence[rows] = (s), m->position[rows] = m->length[s], \
   m->row[(s) * m->context + m->length[s]++] = rows++)
  for (size s = 0; s < replies; s++) APPEND(s, first_token[s]);
  for (size stop; start < (stop = rows); start = stop, draws += replies) {
    forward(m, start, stop, prompt_rows);
    for (size r = start; r < stop; r++) {
      size s = m->sequence[r], V = m->vocabulary;
      m->target[r] = choose(m->logprobs + r * V, V, draws[s], temperature, m->scratch);
      if (m->target[r] != END && m->length[s] < limit[s]) APPEND(s, m->target[r]);
    }
  }
#undef APPEND
  return rows;
}

// One matrix with its part of the adapter, packed for the backward pass.
typedef struct {
  Matrix w;
  size rank;
  float *down, *up_turned, *thin, *d_down, *d_up;
} Adapted;

static Adapted adapted(const Model *m, size index, const float *adapter, float *gradient, size rank,
                       float **room) {
  Matrix w = m->matrices[index];
  size place = place_of(m, index, rank), up = place + w.inputs * rank, padded = round_up(rank, PANEL);
  Adapted a = {w, rank, *room, *room + w.inputs * padded, *room + (w.inputs + w.outputs) * padded,
               gradient + place, gradient + up};
  pack(a.down, adapter + place, rank, 1, w.inputs, rank);
  pack(a.up_turned, adapter + up, 1, w.outputs, w.outputs, rank);
  *room = a.thin + CHUNK * padded;
  return a;
}

// Adds to the adapter's gradient, or with rank 0 to the matrix's own. Gives d_x, gated by x itself if a ReLU made x.
static void through(const Adapted *a, float *d_x, const float *x, const float *d_y, size n, Finish how) {
  size inputs = a->w.inputs, outputs = a->w.outputs, rank = a->rank;
  if (rank) {
    multiply(a->thin, d_y, a->up_turned, n, rank, outputs, SET, 0);
    accumulate(a->d_down, x, inputs, a->thin, rank, inputs, rank, n);
    multiply(a->thin, x, a->down, n, rank, inputs, SET, 0);
    accumulate(a->d_up, a->thin, rank, d_y, outputs, rank, outputs, n);
  } else {
    accumulate(a->d_down, x, inputs, d_y, outputs, inputs, outputs, n);
  }
  if (d_x) multiply(d_x, d_y, a->w.packed_turned, n, inputs, outputs, how, x);
}

static void add(float *to, const float *from, size count) {
  for (size i = 0; i < count; i += 4)
    finish((Result){to, 0, ADD, 0}, i, count - i, load_some(from + i, count - i, 0));
}

// Rank 0 is pretraining's: every weight gets a gradient, and `d_state` joins that of the last state.
EXPORT void backward(const Model *m, const float *d_logits, size rows, size prompt_rows,
                     const float *adapter, float *gradient, size rank, const float *d_state) {
  size D = m->width, F = m->hidden, V = m->vocabulary;
  float *d_x = m->x, *d_normed = m->scratch, *d_hidden = d_normed + CHUNK * D;
  float *d_rest = gradient + place_of(m, 4 * m->layers + 1, rank), *room = d_hidden + CHUNK * F;
  Adapted output = adapted(m, 4 * m->layers, adapter, gradient, rank, &room);
  __builtin_memset(d_x, 0, rows * D * sizeof(float));
  for (size r = prompt_rows; r < rows; r += CHUNK, d_logits += CHUNK * V) {
    size n = least(CHUNK, rows - r);
    for (size i = 0; rank && i < n; i++) add(d_rest, d_logits + i * V, V);
    through(&output, d_normed, m->final.values + r * D, d_logits, n, SET);
    if (!rank) add(d_normed, d_state + (r - prompt_rows) * D, n * D);
    normalise_backward(d_x + r * D, d_normed, m->final.values + r * D, m->final.scale + r, n, D);
  }
  for (size layer = m->layers - 1; layer >= 0; layer--) {
    Block b = m->blocks[layer];
    Adapted w[4];
    room = d_hidden + CHUNK * F;
    for (int i = QKV; i <= SHRINK; i++) w[i] = adapted(m, 4 * layer + i, adapter, gradient, rank, &room);
    for (size r = 0; r < rows; r += CHUNK) {
      size n = least(CHUNK, rows - r);
      Normed normed = b.before_feed_forward;
      through(w + SHRINK, d_hidden, b.hidden + r * F, d_x + r * D, n, WHERE_POSITIVE);
      through(w + EXPAND, d_normed, normed.values + r * D, d_hidden, n, SET);
      normalise_backward(d_x + r * D, d_normed, normed.values + r * D, normed.scale + r, n, D);
      through(w + MIX, m->d_attended + r * D, b.attended + r * D, d_x + r * D, n, SET);
    }
    __builtin_memset(m->d_qkv, 0, rows * 3 * D * sizeof(float));
    for (size s = 0; s < m->sequences; s++)
      if (m->length[s])
        attend_backward(m->d_qkv, m->d_attended, b.qkv, m->row + s * m->context, first_new(m, s, 0),
                        m->length[s], D, room);
    for (size r = 0; r < rows; r += CHUNK) {
      size n = least(CHUNK, rows - r);
      Normed normed = b.before_attention;
      int below = layer || !rank;  // An adapter needs no gradient below the first layer.
      through(w + QKV, below ? d_normed : 0, normed.values + r * D, m->d_qkv + r * 3 * D, n, SET);
      if (below) normalise_backward(d_x + r * D, d_normed, normed.values + r * D, normed.scale + r, n, D);
    }
  }
  for (size r = 0; !rank && r < rows; r++) {
    add(d_rest + m->position[r] * D, d_x + r * D, D);
    add(d_rest + (m->context + m->token[r]) * D, d_x + r * D, D);
  }
}

#ifdef __wasm__
// The linker puts the stack at a low address, where Pyodide keeps its own data.
EXPORT void move_stack(void *top) {
  __asm__ volatile(".globaltype __stack_pointer, i32\nlocal.get %0\nglobal.set __stack_pointer" ::"r"(top));
}
#endif
