// What happens to a linear layer's sums before they are stored, and how its weights are arranged for that.

enum Activation { NONE, RELU, GELU, GEGLU, SWIGLU, ROPE };

__device__ inline bool is_gate(Activation activation) { return activation == GEGLU || activation == SWIGLU; }

// out = activation(x * transposed weight + bias), or x * transposed weight + bias + residual.
struct Product {
  const half* x;       // [tokens, inputs]
  const half* weight;  // [outputs, inputs], from `fold`
  const float* bias;  // or null
  float* residual;    // or null; it is replaced by `out`, unrounded
  const int* starts;  // for ROPE, where each token's row starts
  half* out;          // [tokens, outputs], or half as wide after a gate
  int tokens, outputs, inputs;
  Activation activation;
  int head;   // for ROPE, the width of an attention head: a power of two
  float eps;  // of the norm, in a kernel that applies one
  float log2_rope_base;
};

// The polynomial is a fit to log2 of the normal distribution's tail. The result is within 1e-6.
__device__ inline float gelu(float x) {
  const float t = abs(x);
  const float log2_tail =
      -1 + t * (-1.151023f + t * (-0.4595318f + t * (-0.0522095f + t * (0.007223905f + t * -0.000491615f))));
  return max(x, 0.f) - t * exp2f(log2_tail);
}

__device__ inline float silu(float x) { return __fdividef(x, 1 + __expf(-x)); }

// The outputs of an attention layer are queries, keys and values. RoPE turns the first two thirds.
__device__ inline bool is_turned(int column, int outputs) { return 3 * column < 2 * outputs; }

#define EACH_CHUNK UNROLL for (int c = 0; c < COUNT; c++)
#define EACH_VALUE EACH_CHUNK UNROLL for (int i = 0; i < CHUNK; i++)
#define EACH_PAIR EACH_CHUNK UNROLL for (int i = 0; i < CHUNK; i += 2)

// Finishes a thread's COUNT chunks of sums. Each step is taken for all of them at once, so that their
// instructions can overlap. A NORMED product has no residual.
template <int COUNT, bool NORMED> struct Finisher {
  const Product& p;
  int tokens[COUNT], columns[COUNT];  // a chunk that lies outside the matrix is dropped
  float sums[COUNT][CHUNK], residuals[COUNT][CHUNK];
  int row_starts[COUNT];

  __device__ bool adds() const { return !NORMED && p.residual; }
  __device__ int token(int c) const { return min(tokens[c], p.tokens - 1); }
  __device__ int column(int c) const { return min(columns[c], p.outputs - CHUNK); }
  __device__ bool exists(int c) const { return tokens[c] < p.tokens && columns[c] < p.outputs; }
  __device__ int place(int c) const { return token(c) * p.outputs + column(c); }

  // Reads what is needed besides the sums. A product calls this early, so that it need not wait later.
  __device__ void load() {
    if (p.bias) EACH_CHUNK asm volatile("prefetch.global.L1 [%0];" ::"l"(p.bias + column(c)));
    if (adds()) EACH_CHUNK load_exact(p.residual, place(c), residuals[c]);
    else if (p.activation == ROPE) EACH_CHUNK row_starts[c] = p.starts[token(c)];
  }

  __device__ void turn(int c, int i) {
    const int frequency = ((columns[c] & p.head - 1) + i) / 2;
    const float rate = exp2f(-frequency * __fdividef(2 * p.log2_rope_base, p.head));
    const float angle = (tokens[c] - row_starts[c]) * rate * is_turned(columns[c], p.outputs);
    const float a = sums[c][i], b = sums[c][i + 1], sine = __sinf(angle), cosine = __cosf(angle);
    sums[c][i] = a * cosine - b * sine;
    sums[c][i + 1] = b * cosine + a * sine;
  }

  __device__ void finish() {
    if (p.bias) EACH_VALUE sums[c][i] += p.bias[column(c) + i];
    if (adds()) {
      EACH_VALUE sums[c][i] += residuals[c][i];
      EACH_CHUNK if (exists(c)) store_exact(p.residual, place(c), sums[c]);
    } else if (p.activation == ROPE) {
      EACH_PAIR turn(c, i);
    } else if (p.activation == RELU) {
      EACH_VALUE sums[c][i] = sums[c][i] < 0 ? 0 : sums[c][i];  // unlike max, this passes an overflow's NaN on
    } else if (p.activation == GELU) {
      EACH_VALUE sums[c][i] = gelu(sums[c][i]);
    } else if (p.activation == GEGLU) {
      EACH_PAIR sums[c][i] = gelu(sums[c][i]) * sums[c][i + 1];
    } else if (p.activation == SWIGLU) {
      EACH_PAIR sums[c][i] = silu(sums[c][i]) * sums[c][i + 1];
    }
    if (is_gate(p.activation)) {
      EACH_CHUNK if (const float* v = sums[c]; exists(c)) {
        *reinterpret_cast<uint2*>(p.out + place(c) / 2) = {pair(v[0], v[2]), pair(v[4], v[6])};
      }
    } else {
      EACH_CHUNK if (exists(c)) store_chunk(p.out + place(c), sums[c]);
    }
  }
};

struct Fold {
  const half* stored_weight;  // [stored_outputs, stored_inputs]
  const half* stored_bias;    // or null, like the next two
  const half* norm_scale;
  const half* norm_shift;
  half* weight;  // [outputs, inputs]: spare outputs are zero, and spare stored inputs are left out
  float* bias;
  int stored_outputs, stored_inputs, outputs, inputs;
  Activation activation;
  int head;
};

// A gate and ROPE each combine two outputs that are stored far apart. They are made neighbours, so that one
// thread has both. Queries and keys are shuffled alike, which leaves their dot products as they were.
__device__ inline int stored_output(const Fold& f, int output) {
  const int second = output % 2;
  if (is_gate(f.activation)) return output / 2 + second * f.outputs / 2;
  if (f.activation == ROPE && is_turned(output, f.outputs)) {
    return output / f.head * f.head + output % f.head / 2 + second * f.head / 2;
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
