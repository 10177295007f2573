// Kernels that take one token to a block. Widths are multiples of a chunk.

struct Norm {
  const float* x;
  const half* scale;  // or null, where `fold` has moved it into the next layer
  half* out;
  float* exact_out;  // or null
  int width;
  float eps;
};

// A LayerNorm without a shift. The block is one warp.
KERNEL norm_tokens(const Norm n) {
  const float* x = n.x + blockIdx.x * n.width;
  await_previous_kernel();
  float sum = 0, squares = 0;
  _Pragma("unroll 4") for (int column = CHUNK * threadIdx.x; column < n.width; column += CHUNK * WARP) {
    const ExactChunk chunk = load_chunk(x + column);
    UNROLL for (int i = 0; i < CHUNK; i++) sum += chunk.at[i], squares += chunk.at[i] * chunk.at[i];
  }
  sum = warp_sum(sum);
  const float mean = sum / n.width, inverse = inverse_deviation(sum, warp_sum(squares), n.width, n.eps);
  _Pragma("unroll 4") for (int column = CHUNK * threadIdx.x; column < n.width; column += CHUNK * WARP) {
    const ExactChunk chunk = load_chunk(x + column);
    float v[CHUNK];
    UNROLL for (int i = 0; i < CHUNK; i++) v[i] = (chunk.at[i] - mean) * inverse;
    if (n.scale) {
      const Chunk scale = load_chunk(n.scale + column);
      UNROLL for (int i = 0; i < CHUNK; i++) v[i] *= scale.at[i];
    }
    const int place = blockIdx.x * n.width + column;
    store_chunk(n.out + place, v);
    if (n.exact_out) store_chunk(n.exact_out + place, v);
  }
}

// out[token] = table[indices[token]] + addend[token]
struct Gather {
  const half* table;
  const int* indices;
  const float* addend;  // or null
  half* out;
  float* exact_out;
  int width;
};

KERNEL gather(const Gather g) {
  const int from = g.indices[blockIdx.x] * g.width, to = blockIdx.x * g.width;
  await_previous_kernel();
  for (int column = CHUNK * threadIdx.x; column < g.width; column += CHUNK * blockDim.x) {
    const Chunk found = load_chunk(g.table + from + column);
    const ExactChunk added = g.addend ? load_chunk(g.addend + to + column) : ExactChunk{};
    float v[CHUNK];
    UNROLL for (int i = 0; i < CHUNK; i++) v[i] = found.at[i] + added.at[i];
    store_chunk(g.out + to + column, v);
    store_chunk(g.exact_out + to + column, v);
  }
}
