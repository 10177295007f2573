// A linear layer on many tokens, with two units that only Hopper has: one copies whole tiles to shared memory
// (TMA), and one multiplies for a group of four warps (wgmma). Both run in the background.
//
// A block takes tile after tile. Two of its warps only start copies, one of tokens and one of weights, into a
// ring of stages that are 64 inputs deep. Each of the others multiplies 16 tokens, and finishes their sums in
// its registers. Tokens, outputs and inputs may all end within a tile, where the copies bring zeros.

// The driver's description of a matrix, and of the part that one copy takes. See `TensorMap` in `steps.py`.
struct alignas(64) TensorMap {
  char opaque[128];
};

// A barrier in shared memory. It ends a lap when enough threads have arrived and all promised bytes have come.
struct Barrier {
  unsigned long long state;

  __device__ void prepare(int threads) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(threads) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }
  __device__ void arrive_and_promise(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }
  // Lap -1 counts as ended.
  __device__ void await_lap(int lap) {
    asm volatile("{ .reg .pred ended; again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;"
                 "@!ended bra again; }" ::"r"(shared_address(this)), "r"(lap & 1)
                 : "memory");
  }
};

// Starts to copy the part of `map` whose corner is `corner`, in which %3 stands for `input` and %4 for `row`.
#define COPY_TILE(rank, corner, lines, map, barrier, input, row)                                    \
  asm volatile("cp.async.bulk.tensor." rank ".shared::cluster.global.mbarrier::complete_tx::bytes " \
               "[%0], [%1, " corner "], [%2];" ::"r"(shared_address(lines)),                        \
               "l"(&map), "r"(shared_address(&barrier)), "r"(input), "r"(row)                       \
               : "memory")

// `compiler.py` writes `start_group_product` for each width of tile, and `tiling.py` names the tiles.
template <int TOKENS, int OUTPUTS, int STAGES, bool NORMED>
struct HopperProduct {
  static constexpr int DEPTH = 64, MULTIPLYING_WARPS = TOKENS / 16;
  // Two small blocks share a multiprocessor. A large one has a whole group of warps for copying, because only
  // a whole group can hand its registers to the others.
  static constexpr bool IS_LARGE = TOKENS == 128;
  static constexpr int THREADS = WARP * (MULTIPLYING_WARPS + (IS_LARGE ? 4 : 2)), BLOCKS_AT_ONCE = IS_LARGE ? 1 : 2;
  // The four lanes that share a token each finish one chunk of a span of outputs.
  static constexpr int SPAN = 4 * CHUNK, SPANS = OUTPUTS / SPAN;
  static_assert((TOKENS == 64 || IS_LARGE) && OUTPUTS % SPAN == 0);

  // The copies shuffle a line's chunks by its number, as `TiledProduct::address` does.
  using Line = Chunk[DEPTH / CHUNK];
  struct Ring {
    Line x[STAGES][TOKENS], weights[STAGES][OUTPUTS];
    Barrier filled[STAGES], emptied[STAGES];
  };

  const Product& p;
  Ring& ring;
  const int lane = threadIdx.x % WARP, warp = __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0);
  int stage = 0, lap = 0;

  __device__ void advance() {
    if (++stage == STAGES) stage = 0, lap++;
  }

  template <class Work> __device__ void for_each_tile(Work work) {
    const int down = (p.tokens + TOKENS - 1) / TOKENS, across = (p.outputs + OUTPUTS - 1) / OUTPUTS;
    for (int tile = blockIdx.x; tile < down * across; tile += gridDim.x) {
      work(tile % down * TOKENS, tile / down * OUTPUTS);
    }
  }

  template <class StartCopy> __device__ void keep_filled(int bytes, StartCopy start_copy) {
    for_each_tile([&](int first_token, int first_output) {
      for (int input = 0; input < p.inputs; input += DEPTH, advance()) {
        ring.emptied[stage].await_lap(lap - 1);
        ring.filled[stage].arrive_and_promise(bytes);
        start_copy(first_token, first_output, input);
      }
    });
  }

  // The weights do not depend on the previous kernel, so they travel while it runs.
  __device__ void copy_weights(const TensorMap& map) {
    keep_filled(sizeof(ring.weights[0]), [&](int, int first_output, int input) {
      COPY_TILE("5d", "{%3, 0, 0, 0, %4}", ring.weights[stage], map, ring.filled[stage], input, first_output / SPAN);
    });
  }

  __device__ void copy_x(const TensorMap& map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
    await_previous_kernel();
    keep_filled(sizeof(ring.x[0]), [&](int first_token, int, int input) {
      COPY_TILE("2d", "{%3, %4}", ring.x[stage], map, ring.filled[stage], input, first_token);
    });
  }

  // Adds up the inputs that this lane holds of one token, and their squares.
  __device__ static void measure(float2& moments, unsigned two_halves) {
    UNROLL for (int i = 0; i < 2; i++) {
      half input;
      input.bits = two_halves >> 16 * i;
      moments.x += input, moments.y += input * input;
    }
  }

  // Starts to multiply half of the stage. While that runs, the warp can prepare the other half.
  __device__ void start_half(int part, float (&sums)[OUTPUTS / 8][4], float2 (&moments)[2]) {
    uint4 x[2];
    UNROLL for (int k = 0; k < 2; k++) {
      const int chunk = 4 * part + 2 * k + lane / 16;
      x[k] = load_fragment(shared_address(&ring.x[stage][16 * warp + lane % 16][chunk ^ lane % 8]));
    }
    // This tells the unit where the weights are, that they are shuffled, and that eight lines take 1,024 bytes.
    const unsigned long long weights = 1ull << 62 | 1024ull / 16 << 32 | shared_address(ring.weights[stage]) / 16;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    UNROLL for (int k = 0; k < 2; k++) start_group_product(sums, x[k], weights + 4 * part + 2 * k);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    if constexpr (NORMED) {
      UNROLL for (const uint4& each : x) {
        measure(moments[0], each.x), measure(moments[1], each.y);
        measure(moments[0], each.z), measure(moments[1], each.w);
      }
    }
  }

  template <int PENDING> __device__ static void await_halves() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
  }

  __device__ void release_previous_stage() {
    if (lane == 0) ring.emptied[stage ? stage - 1 : STAGES - 1].arrive();
  }

  __device__ void compute_tile(int first_token, int first_output) {
    // A lane has two sums in every eight outputs, for an upper and a lower token. The weights' copy reorders
    // each span, so that these are one whole chunk.
    constexpr int COUNT = 2 * SPANS;
    Finisher<COUNT, NORMED> finisher{p};
    EACH_CHUNK {
      finisher.tokens[c] = first_token + 16 * warp + lane / 4 + c % 2 * 8;
      finisher.columns[c] = first_output + c / 2 * SPAN + lane % 4 * CHUNK;
    }
    finisher.load();

    float sums[OUTPUTS / 8][4] = {};
    float2 moments[2] = {};
    __builtin_assume(p.inputs > 0);  // or else the compiler makes each product wait for the one before
    for (int input = 0; input < p.inputs; input += DEPTH, advance()) {
      ring.filled[stage].await_lap(lap);
      await_halves<1>();
      start_half(0, sums, moments);
      await_halves<1>();
      if (input) release_previous_stage();
      start_half(1, sums, moments);
    }
    float scales[2] = {1, 1};
    if constexpr (NORMED) {
      UNROLL for (int lower = 0; lower < 2; lower++) {
        const float sum = four_lane_sum(moments[lower].x), squares = four_lane_sum(moments[lower].y);
        scales[lower] = inverse_deviation(sum, squares, p.inputs, p.eps);
      }
    }
    await_halves<0>();
    release_previous_stage();
    UNROLL for (auto& four : sums) asm volatile("" : FOUR_SUMS(four));  // no sum may be read before the wait
    EACH_VALUE finisher.sums[c][i] = sums[c / 2 * 4 + i / 2][c % 2 * 2 + i % 2] * scales[c % 2];
    finisher.finish();
  }

  __device__ void run(const TensorMap& x, const TensorMap& weights) {
    if (threadIdx.x < STAGES) {
      ring.filled[threadIdx.x].prepare(2);
      ring.emptied[threadIdx.x].prepare(MULTIPLYING_WARPS);
    }
    __syncthreads();
    if (warp >= MULTIPLYING_WARPS) {
      if constexpr (IS_LARGE) asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
      if (lane == 0 && warp == MULTIPLYING_WARPS) copy_weights(weights);
      if (lane == 0 && warp == MULTIPLYING_WARPS + 1) copy_x(x);
    } else {
      if constexpr (IS_LARGE) asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
      await_previous_kernel();
      for_each_tile([&](int first_token, int first_output) { compute_tile(first_token, first_output); });
    }
  }
};

#define HOPPER_PRODUCT_KERNEL(name, ...)                                                                        \
  KERNEL __launch_bounds__(HopperProduct<__VA_ARGS__>::THREADS, HopperProduct<__VA_ARGS__>::BLOCKS_AT_ONCE)     \
      name(const Product p, const __grid_constant__ TensorMap x, const __grid_constant__ TensorMap weights) {   \
    extern __shared__ __align__(1024) char ring[];                                                              \
    HopperProduct<__VA_ARGS__>{p, *reinterpret_cast<HopperProduct<__VA_ARGS__>::Ring*>(ring)}.run(x, weights);  \
  }
