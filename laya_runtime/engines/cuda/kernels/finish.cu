// What happens to a linear layer's sums before they are stored, and how its weights are arranged for that.

constexpr int HEAD = 64;  // the width of an attention head

enum Activation { NONE, RELU, GELU, GEGLU, ROPE };

// out = activation(x * transposed weight + bias), or x * transposed weight + bias + residual.
struct Product {
  const half* x;       // [tokens, inputs]
  const half* weight;  // [outputs, inputs], from `fold`
  const float* bias;
  float* residual;    // or null; it is replaced by `out`, unrounded
  const int* starts;  // for ROPE, where each token's row starts
  half* out;          // [tokens, outputs], or half as wide after GEGLU
  int tokens, outputs, inputs;
  Activation activation;
  float eps;  // of the norm, in a kernel that applies one
  float log2_rope_base;
};

__device__ inline float gelu(float x) { return 0.5f * x * (1 + erff(x * 0.70710678f)); }

// The outputs of an attention layer are queries, keys and values. RoPE turns the first two thirds.
__device__ inline bool is_turned(int column, int outputs) { return 3 * column < 2 * outputs; }

// Finishes one chunk of columns, for any token.
struct Finisher {
  const Product& p;
  const int column;
  float bias[CHUNK];
  float rope_rates[CHUNK / 2];

  // What `store` needs to know of a token. It is loaded apart, so that a product can ask for it early.
  union TokenInput {
    ExactChunk residual;
    int position;
  };

  __device__ Finisher(const Product& p, int column) : p(p), column(column) {
    UNROLL for (int i = 0; i < CHUNK; i++) bias[i] = p.bias[column + i];
    UNROLL for (int i = 0; i < CHUNK / 2; i++) {
      const int frequency = column % HEAD / 2 + i;
      rope_rates[i] = exp2f(-frequency * (2.f / HEAD) * p.log2_rope_base);
    }
  }

  __device__ TokenInput load(int token) const {
    TokenInput input = {};
    if (p.residual) {
      input.residual = load_chunk(p.residual + token * p.outputs + column);
    } else if (p.activation == ROPE) {
      input.position = token - p.starts[token];
    }
    return input;
  }

  __device__ void store(int token, float (&v)[CHUNK], const TokenInput& input) const {
    const int place = token * p.outputs + column;
    UNROLL for (int i = 0; i < CHUNK; i++) v[i] += bias[i];
    if (p.activation == GEGLU) {
      *reinterpret_cast<uint2*>(p.out + place / 2) = {pair(gelu(v[0]) * v[1], gelu(v[2]) * v[3]),
                                                      pair(gelu(v[4]) * v[5], gelu(v[6]) * v[7])};
      return;
    }
    if (p.residual) {
      UNROLL for (int i = 0; i < CHUNK; i++) v[i] += input.residual.at[i];
      store_chunk(p.residual + place, v);
    } else if (p.activation == RELU) {
      // Unlike max, this passes a NaN on, so that an overflow is reported.
      UNROLL for (int i = 0; i < CHUNK; i++) v[i] = v[i] < 0 ? 0 : v[i];
    } else if (p.activation == GELU) {
      UNROLL for (int i = 0; i < CHUNK; i++) v[i] = gelu(v[i]);
    } else if (p.activation == ROPE && is_turned(column, p.outputs)) {
      UNROLL for (int i = 0; i < CHUNK / 2; i++) {
        const float a = v[2 * i], b = v[2 * i + 1];
        float sine, cosine;
        __sincosf(input.position * rope_rates[i], &sine, &cosine);
        v[2 * i] = a * cosine - b * sine;
        v[2 * i + 1] = b * cosine + a * sine;
      }
    }
    store_chunk(p.out + place, v);
  }
};

// Finishes the sums that cuBLAS has left in `x`, which is then [tokens, outputs]. A thread takes a chunk.
KERNEL finish(const Product p) {
  const int chunk = blockIdx.x * blockDim.x + threadIdx.x, chunks_across = p.outputs / CHUNK;
  const int token = chunk / chunks_across;
  const Finisher finisher(p, chunk % chunks_across * CHUNK);
  await_previous_kernel();
  if (token >= p.tokens) return;
  const Chunk sums = load_chunk(p.x + chunk * CHUNK);
  float v[CHUNK];
  UNROLL for (int i = 0; i < CHUNK; i++) v[i] = sums.at[i];
  finisher.store(token, v, finisher.load(token));
}

struct Fold {
  const half* stored_weight;  // [stored_outputs, stored_inputs]
  const half* stored_bias;    // or null, like the next two
  const half* norm_scale;
  const half* norm_shift;
  half* weight;  // [outputs, inputs]: spare outputs are zero, and spare stored inputs are left out
  float* bias;
  int stored_outputs, stored_inputs, outputs, inputs;
  Activation activation;
};

// GEGLU and ROPE each combine two outputs that are stored far apart. They are made neighbours, so that one
// thread has both. Queries and keys are shuffled alike, which leaves their dot products as they were.
__device__ inline int stored_output(const Fold& f, int output) {
  const int second = output % 2;
  if (f.activation == GEGLU) return output / 2 + second * f.outputs / 2;
  if (f.activation == ROPE && is_turned(output, f.outputs)) {
    return output / HEAD * HEAD + output % HEAD / 2 + second * HEAD / 2;
  }
  return output;
}

// Runs once, at load, with a warp for each output. It moves the LayerNorm before a layer into the layer:
//
//   w . ((x - mean(x)) / deviation * scale + shift) = (w * scale - mean(w * scale)) . x / deviation + w . shift
//
// All that is left of the norm is to divide each token's sums by its deviation.
KERNEL fold(const Fold f) {
  const int output = blockIdx.x, source = stored_output(f, output);
  half* folded = f.weight + output * f.inputs;
  if (source >= f.stored_outputs) {
    for (int k = threadIdx.x; k < f.inputs; k += WARP) folded[k] = 0.f;
    if (threadIdx.x == 0) f.bias[output] = 0;
    return;
  }
  const half* stored = f.stored_weight + source * f.stored_inputs;
  float scaled = 0, shifted = 0;
  for (int k = threadIdx.x; k < f.inputs; k += WARP) {
    if (f.norm_scale) scaled += float(stored[k]) * float(f.norm_scale[k]);
    if (f.norm_shift) shifted += float(stored[k]) * float(f.norm_shift[k]);
  }
  const float mean = warp_sum(scaled) / f.inputs;
  const float bias = warp_sum(shifted) + (f.stored_bias ? float(f.stored_bias[source]) : 0.f);
  if (threadIdx.x == 0) f.bias[output] = bias;
  for (int k = threadIdx.x; k < f.inputs; k += WARP) {
    folded[k] = f.norm_scale ? float(stored[k]) * float(f.norm_scale[k]) - mean : float(stored[k]);
  }
}
