// Attention over rows that lie end to end. It needs no mask, as a token's keys are a range.
//
// A block takes 64 queries of one head, 16 to a warp, and walks through their keys 32 at a time. It keeps a
// running softmax: what it has added up so far fades whenever a higher score turns up.

struct Attention {
  const half* qkv;    // [tokens, 3 * width], with RoPE already applied
  const int* starts;  // with `stops`, the range of each token's row; neither ever falls
  const int* stops;
  half* out;  // [tokens, width]
  int tokens, width;
  int window;  // the greatest distance that a token sees
};

constexpr int ATTENTION_WARPS = 4, QUERIES = 16 * ATTENTION_WARPS, KEYS = 32;
constexpr float UNSEEN = -3e38f;  // far below the first value of `top`, so it weighs nothing

enum Part { QUERY, KEY, VALUE };
template <int HEAD> using HeadLine = half[HEAD + CHUNK];  // the spare chunk spreads the lines over the memory banks

// Starts to copy one part of this block's head for LINES tokens. Tokens from `stop` on repeat the one before.
template <int HEAD, int LINES>
__device__ inline void copy_head(const Attention& a, HeadLine<HEAD>* lines, Part part, int first, int stop) {
  constexpr int LINE_CHUNKS = HEAD / CHUNK, LINES_AT_ONCE = WARP * ATTENTION_WARPS / LINE_CHUNKS;
  const int column = threadIdx.x % LINE_CHUNKS * CHUNK;
  Copy copies[LINES / LINES_AT_ONCE];
  UNROLL for (int i = 0; i < LINES / LINES_AT_ONCE; i++) {
    const int line = threadIdx.x / LINE_CHUNKS + i * LINES_AT_ONCE, token = min(first + line, stop - 1);
    const half* from = a.qkv + (3 * token + part) * a.width + HEAD * blockIdx.y + column;
    copies[i].start(shared_address(&lines[line][column]), from);
  }
  UNROLL for (const Copy& each : copies) each.land();
}

// A warp's 16 queries. Each lane holds parts of two of them: see the note on tensor cores.
template <int HEAD> struct Queries {
  const float score_scale = 1.44269504f / sqrtf(HEAD);  // with log2(e), as the softmax uses powers of two
  const int lane = threadIdx.x % WARP, group = lane / 4, member = lane % 4;
  int from[2], to[2];  // the keys that each query sees
  uint4 fragments[HEAD / 16];
  float top[2] = {-1e30f, -1e30f}, total[2] = {};
  float mixed[HEAD / 8][4] = {};

  __device__ void load(const HeadLine<HEAD>* lines) {
    UNROLL for (int k = 0; k < HEAD / 16; k++) {
      fragments[k] = load_fragment(shared_address(&lines[lane % 16][16 * k + lane / 16 * 8]));
    }
  }

  __device__ void score(const HeadLine<HEAD>* keys, float (&scores)[KEYS / 8][4]) const {
    UNROLL for (int k = 0; k < HEAD / 16; k++) {
      UNROLL for (int n = 0; n < KEYS / 16; n++) {
        const half* line = keys[16 * n + lane / 16 * 8 + lane % 8];
        const uint4 key = load_fragment(shared_address(line + 16 * k + lane / 8 % 2 * 8));
        multiply_add(scores[2 * n], fragments[k], key.x, key.y);
        multiply_add(scores[2 * n + 1], fragments[k], key.z, key.w);
      }
    }
  }

  // Turns the scores of query `q` into weights, relative to its highest score so far.
  __device__ void weigh(int q, int first_key, float (&scores)[KEYS / 8][4]) {
    float best = top[q];
    UNROLL for (int i = 0; i < KEYS / 4; i++) {
      const int key = first_key + i / 2 * 8 + 2 * member + i % 2;
      float& score = scores[i / 2][2 * q + i % 2];
      score = from[q] <= key && key < to[q] ? score * score_scale : UNSEEN;
      best = max(best, score);
    }
    best = max(best, __shfl_xor_sync(ALL_LANES, best, 1));
    best = max(best, __shfl_xor_sync(ALL_LANES, best, 2));
    const float fade = exp2f(top[q] - best);
    top[q] = best;
    total[q] *= fade;
    UNROLL for (int n = 0; n < HEAD / 8; n++) mixed[n][2 * q] *= fade, mixed[n][2 * q + 1] *= fade;
    UNROLL for (int i = 0; i < KEYS / 4; i++) {
      float& score = scores[i / 2][2 * q + i % 2];
      score = exp2f(score - best);
      total[q] += score;
    }
  }

  __device__ void mix(const HeadLine<HEAD>* values, const float (&weights)[KEYS / 8][4]) {
    UNROLL for (int k = 0; k < KEYS / 16; k++) {
      const float *left = weights[2 * k], *right = weights[2 * k + 1];
      const uint4 rounded = {pair(left[0], left[1]), pair(left[2], left[3]), pair(right[0], right[1]),
                             pair(right[2], right[3])};
      UNROLL for (int n = 0; n < HEAD / 16; n++) {
        const half* line = values[16 * k + lane % 16];
        const uint4 value = load_fragment_transposed(shared_address(line + 16 * n + lane / 16 * 8));
        multiply_add(mixed[2 * n], rounded, value.x, value.y);
        multiply_add(mixed[2 * n + 1], rounded, value.z, value.w);
      }
    }
  }

  __device__ void store(const Attention& a, int q, int token) const {
    const float sum = four_lane_sum(total[q]);
    if (token >= a.tokens) return;
    const float scale = sum == 0 ? 0 : __frcp_rn(sum);  // a filler token may have no key within its window
    half* out = a.out + token * a.width + HEAD * blockIdx.y + 2 * member;
    UNROLL for (int n = 0; n < HEAD / 8; n++) {
      *reinterpret_cast<unsigned*>(out + 8 * n) = pair(mixed[n][2 * q] * scale, mixed[n][2 * q + 1] * scale);
    }
  }
};

template <int HEAD> __device__ inline void attend(const Attention& a) {
  // Keys and values have two sides each: one is read while the other is filled.
  __shared__ __align__(128) HeadLine<HEAD> query_lines[QUERIES], key_lines[2][KEYS], value_lines[2][KEYS];
  const auto first_seen = [&](int token) { return max(a.starts[token], token - a.window); };
  const auto stop_seen = [&](int token) { return min(a.stops[token], token + a.window + 1); };

  const int first = QUERIES * blockIdx.x, warp_line = 16 * (threadIdx.x / WARP);
  const int block_from = first_seen(first), block_to = stop_seen(min(first + QUERIES, a.tokens) - 1);
  Queries<HEAD> queries;
  UNROLL for (int q = 0; q < 2; q++) {
    const int token = min(first + warp_line + 8 * q + queries.group, a.tokens - 1);
    queries.from[q] = first_seen(token);
    queries.to[q] = stop_seen(token);
  }
  const int warp_from = __shfl_sync(ALL_LANES, queries.from[0], 0);
  const int warp_to = __shfl_sync(ALL_LANES, queries.to[1], WARP - 1);

  // Nothing from `block_to` on is read, so no filler token is ever a key or a value.
  const auto copy_keys = [&](int first_key, int side) {
    if (first_key >= block_to) return;
    copy_head<HEAD, KEYS>(a, key_lines[side], KEY, first_key, block_to);
    copy_head<HEAD, KEYS>(a, value_lines[side], VALUE, first_key, block_to);
  };
  await_previous_kernel();
  copy_head<HEAD, QUERIES>(a, query_lines, QUERY, first, a.tokens);
  copy_keys(block_from, 0);
  close_copy_group();
  await_copies<0>();
  queries.load(query_lines + warp_line);

  for (int first_key = block_from, side = 0; first_key < block_to; first_key += KEYS, side = 1 - side) {
    copy_keys(first_key + KEYS, 1 - side);
    close_copy_group();
    if (first_key < warp_to && first_key + KEYS > warp_from) {
      float scores[KEYS / 8][4] = {};
      queries.score(key_lines[side], scores);
      UNROLL for (int q = 0; q < 2; q++) queries.weigh(q, first_key, scores);
      queries.mix(value_lines[side], scores);
    }
    await_copies<0>();
  }
  UNROLL for (int q = 0; q < 2; q++) queries.store(a, q, first + warp_line + 8 * q + queries.group);
}

KERNEL __launch_bounds__(WARP * ATTENTION_WARPS) attention_32(const Attention a) { attend<32>(a); }
KERNEL __launch_bounds__(WARP * ATTENTION_WARPS) attention_64(const Attention a) { attend<64>(a); }
