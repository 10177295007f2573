// Kernels that take one token or one row to a block. Widths are multiples of a chunk.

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
  const int first = blockIdx.x * n.width;
  await_previous_kernel();
  float sum = 0, squares = 0;
  _Pragma("unroll 4") for (int column = CHUNK * threadIdx.x; column < n.width; column += CHUNK * WARP) {
    float v[CHUNK];
    load_exact(n.x, first + column, v);
    UNROLL for (int i = 0; i < CHUNK; i++) sum += v[i], squares += v[i] * v[i];
  }
  sum = warp_sum(sum);
  const float mean = sum / n.width, inverse = inverse_deviation(sum, warp_sum(squares), n.width, n.eps);
  _Pragma("unroll 4") for (int column = CHUNK * threadIdx.x; column < n.width; column += CHUNK * WARP) {
    float v[CHUNK];
    load_exact(n.x, first + column, v);
    UNROLL for (int i = 0; i < CHUNK; i++) v[i] = (v[i] - mean) * inverse;
    if (n.scale) {
      const Chunk scale = load_chunk(n.scale + column);
      UNROLL for (int i = 0; i < CHUNK; i++) v[i] *= scale.at[i];
    }
    store_chunk(n.out + first + column, v);
    if (n.exact_out) store_exact(n.exact_out, first + column, v);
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
    float v[CHUNK] = {};
    if (g.addend) load_exact(g.addend, to + column, v);
    UNROLL for (int i = 0; i < CHUNK; i++) v[i] += found.at[i];
    store_chunk(g.out + to + column, v);
    store_exact(g.exact_out, to + column, v);
  }
}

// The end of an embedder's pass. It does what `network.pool` does for the other engines.
struct Pool {
  const float* x;
  const int* reads;  // each row's first token
  const int* stops;  // to take the mean of a row's tokens, or null to take its first
  float* out;        // [rows, width], in the host's memory
  int width;
};

KERNEL pool(const Pool p) {
  const int first = p.reads[blockIdx.x], stop = p.stops ? p.stops[first] : first + 1;
  const float share = 1.f / (stop - first);
  await_previous_kernel();
  for (int column = CHUNK * threadIdx.x; column < p.width; column += CHUNK * blockDim.x) {
    float mean[CHUNK] = {}, v[CHUNK];
    for (int token = first; token < stop; token++) {
      load_exact(p.x, token * p.width + column, v);
      UNROLL for (int i = 0; i < CHUNK; i++) mean[i] += v[i] * share;
    }
    float4* out = reinterpret_cast<float4*>(p.out + blockIdx.x * p.width + column);
    out[0] = {mean[0], mean[1], mean[2], mean[3]}, out[1] = {mean[4], mean[5], mean[6], mean[7]};
  }
}
