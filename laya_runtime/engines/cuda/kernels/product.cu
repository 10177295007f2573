// A linear layer. Each block computes a tile of TOKENS x OUTPUTS sums, and `tiling.py` names the tiles.
//
// The block walks along the inputs in steps of DEPTH, with the next STAGES - 1 steps on their way to shared
// memory. Its warps divide the tile's tokens, its outputs and each step's depth. Dividing the depth keeps
// the GPU busy when there are few tokens. A NORMED product also measures each token's deviation; see `fold`.
//
// OUTPUTS must divide the layer's outputs. Tokens and inputs may end within a tile.
template <int TOKENS, int OUTPUTS, int DEPTH, int STAGES, int TOKEN_WARPS, int OUTPUT_WARPS, int DEPTH_WARPS,
          bool NORMED>
struct TiledProduct {
  static constexpr int THREADS = WARP * TOKEN_WARPS * OUTPUT_WARPS * DEPTH_WARPS;

  // A stage has a line of DEPTH halves for each token, and then one for each output.
  static constexpr int LINE_CHUNKS = DEPTH / CHUNK;
  static constexpr int LINE_BYTES = LINE_CHUNKS * sizeof(Chunk);
  static constexpr int STAGE_BYTES = (TOKENS + OUTPUTS) * LINE_BYTES;
  static constexpr int LINES_AT_ONCE = THREADS / LINE_CHUNKS;

  // A warp's part of the tile, in fragments of 16 x 8 sums.
  static constexpr int DOWN = TOKENS / TOKEN_WARPS / 16, ACROSS = OUTPUTS / OUTPUT_WARPS / 8;

  // At the end, each thread finishes one chunk of outputs for a few tokens.
  static constexpr int OUTPUT_CHUNKS = OUTPUTS / CHUNK;
  static constexpr int TOKENS_AT_ONCE = THREADS / OUTPUT_CHUNKS;
  static constexpr int ROUNDS = (TOKENS + TOKENS_AT_ONCE - 1) / TOKENS_AT_ONCE;
  static constexpr int ROUNDS_AT_ONCE = ROUNDS < 4 ? ROUNDS : 4;

  static_assert(!IS_TURING || STAGES == 2, "Turing's registers hold the copies of only one step.");
  static_assert(LINE_CHUNKS % 8 == 0 && LINES_AT_ONCE % 8 == 0 && LINE_CHUNKS % (2 * DEPTH_WARPS) == 0);
  static_assert(TOKENS % LINES_AT_ONCE == 0 && OUTPUTS % LINES_AT_ONCE == 0 && THREADS % OUTPUT_CHUNKS == 0);

  // A token's sums in shared memory. The padding spreads tokens over the memory banks.
  struct Line {
    float sums[OUTPUTS];
    float input_squares, input_sum, padding[6];
  };

  const Product& p;
  char* const memory;
  const int thread = threadIdx.x, lane = thread % WARP, warp = thread / WARP;
  const int output_warp = warp % OUTPUT_WARPS;
  const int token_warp = warp / OUTPUT_WARPS % TOKEN_WARPS;
  const int depth_warp = warp / OUTPUT_WARPS / TOKEN_WARPS;
  const int first_token = TOKENS * blockIdx.y, first_output = OUTPUTS * blockIdx.x;
  const int steps = (p.inputs + DEPTH - 1) / DEPTH;

  float sums[DOWN][ACROSS][4] = {};
  // The warps that share tokens take turns to measure them: see `measure`.
  float moments[(DOWN + OUTPUT_WARPS - 1) / OUTPUT_WARPS][2][4] = {};
  Copy x_copies[TOKENS / LINES_AT_ONCE], weight_copies[OUTPUTS / LINES_AT_ONCE];

  // The chunks of a line are shuffled by its number, so that a fragment's eight lines use different banks.
  // `line` may be followed by any multiple of eight more, which changes nothing but the offset.
  __device__ unsigned address(int step, int line, int more_lines, int chunk) const {
    const int offset = step % STAGES * STAGE_BYTES + (line + more_lines) * LINE_BYTES;
    return shared_address(memory) + offset + (chunk ^ (line % 8)) * sizeof(Chunk);
  }

  // Starts to copy one step of some rows of `matrix` into the stage. Rows past the last repeat the last.
  template <int COUNT>
  __device__ void copy(Copy (&copies)[COUNT], int step, int first_line, const half* matrix, int first_row, int rows) {
    const int line = thread / LINE_CHUNKS, chunk = thread % LINE_CHUNKS, input = step * DEPTH + chunk * CHUNK;
    UNROLL for (int i = 0; i < COUNT; i++) {
      const int more = i * LINES_AT_ONCE, row = min(first_row + line + more, rows - 1);
      const half* from = matrix + row * p.inputs + min(input, p.inputs - CHUNK);
      copies[i].start(address(step, line, first_line + more, chunk), from, input < p.inputs);
    }
  }
  __device__ void copy_x(int step) { copy(x_copies, step, 0, p.x, first_token, p.tokens); }
  __device__ void copy_weights(int step) { copy(weight_copies, step, TOKENS, p.weight, first_output, p.outputs); }

  // Asks for the weights of the later steps to be brought into the L2 cache, 64 halves at a time.
  // The blocks that use the same weights share the work.
  __device__ void prefetch_weights() const {
    constexpr int ROWS_AT_ONCE = THREADS / 16;
    for (int row = blockIdx.y * ROWS_AT_ONCE + thread / 16; row < OUTPUTS; row += gridDim.y * ROWS_AT_ONCE) {
      for (int input = (STAGES - 1) * DEPTH + thread % 16 * 64; input < p.inputs; input += 16 * 64) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(p.weight + (first_output + row) * p.inputs + input));
      }
    }
  }

  // Tensor cores can add up a token's inputs and their squares too. Eight tokens, with eight rows of ones
  // below them, are multiplied by the same tokens: the diagonal gets the squares, and the lower rows the sums.
  __device__ static void measure(float (&moments)[2][4], uint4 x) {
    constexpr unsigned ONES = 0x3c003c00;
    multiply_add(moments[0], {x.x, ONES, x.z, ONES}, x.x, x.z);
    multiply_add(moments[1], {x.y, ONES, x.w, ONES}, x.y, x.w);
  }

  // Adds the products of 16 inputs, which begin at `chunk` of the step's lines.
  __device__ void multiply(int step, int chunk) {
    uint4 x[DOWN], weights[ACROSS / 2];
    UNROLL for (int m = 0; m < DOWN; m++) {
      x[m] = load_fragment(address(step, lane % 16, 16 * (token_warp * DOWN + m), chunk + lane / 16));
    }
    UNROLL for (int n = 0; n < ACROSS / 2; n++) {
      const int lines_before = TOKENS + 8 * (output_warp * ACROSS + 2 * n + lane / 16);
      weights[n] = load_fragment(address(step, lane % 8, lines_before, chunk + lane / 8 % 2));
    }
    UNROLL for (int m = 0; m < DOWN; m++) {
      UNROLL for (int n = 0; n < ACROSS / 2; n++) {
        multiply_add(sums[m][2 * n], x[m], weights[n].x, weights[n].y);
        multiply_add(sums[m][2 * n + 1], x[m], weights[n].z, weights[n].w);
      }
      if (NORMED && m % OUTPUT_WARPS == output_warp) measure(moments[m / OUTPUT_WARPS], x[m]);
    }
  }

  // Writes this warp's sums to `lines`, which has one for each token of the tile.
  __device__ void share(Line* lines) const {
    const int group = lane / 4, member = lane % 4;
    UNROLL for (int m = 0; m < DOWN; m++) {
      UNROLL for (int lower = 0; lower < 2; lower++) {
        Line& line = lines[16 * (token_warp * DOWN + m) + 8 * lower + group];
        UNROLL for (int n = 0; n < ACROSS; n++) {
          float* two = line.sums + 8 * (output_warp * ACROSS + n) + 2 * member;
          *reinterpret_cast<float2*>(two) = {sums[m][n][2 * lower], sums[m][n][2 * lower + 1]};
        }
        const bool on_diagonal = member == group / 2;
        if (NORMED && m % OUTPUT_WARPS == output_warp && on_diagonal) {
          const float* measured = moments[m / OUTPUT_WARPS][lower];
          line.input_squares = group % 2 ? measured[1] : measured[0];
          line.input_sum = group % 2 ? measured[3] : measured[2];
        }
      }
    }
  }

  // Adds up what the warps along the depth have shared for a chunk of one token, and applies the norm.
  __device__ void collect(const Line* lines, int column, float (&v)[CHUNK]) const {
    float squares = 0, sum = 0;
    UNROLL for (float& each : v) each = 0;
    UNROLL for (int part = 0; part < DEPTH_WARPS; part++) {
      const Line& line = lines[part * TOKENS];
      UNROLL for (int i = 0; i < CHUNK; i += 4) {
        const float4 four = *reinterpret_cast<const float4*>(line.sums + column + i);
        v[i] += four.x, v[i + 1] += four.y, v[i + 2] += four.z, v[i + 3] += four.w;
      }
      if (NORMED) squares += line.input_squares, sum += line.input_sum;
    }
    if (NORMED) {
      const float scale = inverse_deviation(sum, squares, p.inputs, p.eps);
      UNROLL for (int i = 0; i < CHUNK; i++) v[i] *= scale;
    }
  }

  __device__ void run() {
    // The weights do not depend on the previous kernel, so they travel while it runs.
    for (int step = 0; step < STAGES - 1 && step < steps; step++) copy_weights(step);
    prefetch_weights();
    const int column = thread % OUTPUT_CHUNKS * CHUNK, first_line = thread / OUTPUT_CHUNKS;
    await_previous_kernel();

    for (int step = 0; step < STAGES - 1; step++) {
      if (step < steps) copy_x(step);
      close_copy_group();
    }
    Finisher<ROUNDS_AT_ONCE, NORMED> finisher{p};
    const auto prepare = [&](int first_round) {
      UNROLL for (int i = 0; i < ROUNDS_AT_ONCE; i++) {
        finisher.tokens[i] = first_token + first_line + (first_round + i) * TOKENS_AT_ONCE;
        finisher.columns[i] = first_output + column;
      }
      finisher.load();
    };
    constexpr bool HAS_SPARE_REGISTERS = ROUNDS == ROUNDS_AT_ONCE;
    if (HAS_SPARE_REGISTERS) prepare(0);

    for (int step = 0; step < steps; step++) {
      UNROLL for (const Copy& each : weight_copies) each.land();
      UNROLL for (const Copy& each : x_copies) each.land();
      await_copies<STAGES - 2>();
      multiply(step, 2 * depth_warp);
      // The stage of the step before is free by now.
      if (const int coming = step + STAGES - 1; coming < steps) copy_weights(coming), copy_x(coming);
      close_copy_group();
      UNROLL for (int chunk = 2 * DEPTH_WARPS; chunk < LINE_CHUNKS; chunk += 2 * DEPTH_WARPS) {
        multiply(step, chunk + 2 * depth_warp);
      }
    }

    // The sums take the place of the stages, so that each thread can get whole chunks of them.
    Line* lines = reinterpret_cast<Line*>(memory);
    __syncthreads();
    share(lines + depth_warp * TOKENS);
    __syncthreads();
    if (first_line >= TOKENS) return;
    _Pragma("unroll 1") for (int first_round = 0; first_round < ROUNDS; first_round += ROUNDS_AT_ONCE) {
      if (!HAS_SPARE_REGISTERS) prepare(first_round);
      UNROLL for (int i = 0; i < ROUNDS_AT_ONCE; i++) {
        collect(lines + first_line + (first_round + i) * TOKENS_AT_ONCE, column, finisher.sums[i]);
      }
      finisher.finish();
    }
  }
};

#define PRODUCT_KERNEL(name, ...)                                                  \
  KERNEL __launch_bounds__(TiledProduct<__VA_ARGS__>::THREADS) name(const Product p) { \
    extern __shared__ __align__(128) char memory[];                                \
    TiledProduct<__VA_ARGS__>{p, memory}.run();                                    \
  }
