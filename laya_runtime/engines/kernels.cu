// Tensor-core kernels for 16-bit types. FORMAT is "f16" or "bf16".
//
// In a tensor-core product, lane 4 * group + member holds rows `group` and `group + 8`, and columns
// `2 * member` and `2 * member + 1`. Sums do not care about order, so the terms are dealt out in whichever
// way lets each lane load 16 adjacent bytes straight from global memory.

template <typename T> struct alignas(16) Eight { T at[8]; };

__device__ inline unsigned pair(float low, float high) {
  unsigned both;
  asm("cvt.rn." FORMAT "x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
  return both;
}

// sum[16, 8] += a[16, 16] * b[16, 8]
__device__ inline void multiply(float* sum, uint4 a, unsigned b0, unsigned b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32." FORMAT "." FORMAT ".f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

// A block's 32 tokens times 32 rows of the weight: 16 from `left` on, and 16 from `right` on. Its eight warps
// share the sum, so that even a few tokens keep the whole GPU reading weights. Lane n finishes column n.
template <typename T, typename Finish>
__device__ void product(const T* x, const T* weight, int tokens, int inputs, int left, int right, Finish finish) {
  const int warp = threadIdx.y, group = threadIdx.x / 4, member = threadIdx.x % 4, top = 32 * blockIdx.x;
  float sum[2][4][4] = {};
  for (int k = 32 * warp; k < inputs; k += 256) {
    uint4 a[4], b[4];
    for (int i = 0; i < 4; i++) {
      a[i] = *(const uint4*)(x + min(top + 8 * i + group, tokens - 1) * inputs + k + 8 * member);
      b[i] = *(const uint4*)(weight + ((i < 2 ? left : right) + i % 2 * 8 + group) * inputs + k + 8 * member);
    }
    for (int m = 0; m < 2; m++)
      for (int n = 0; n < 4; n++) {
        multiply(sum[m][n], {a[2 * m].x, a[2 * m + 1].x, a[2 * m].y, a[2 * m + 1].y}, b[n].x, b[n].y);
        multiply(sum[m][n], {a[2 * m].z, a[2 * m + 1].z, a[2 * m].w, a[2 * m + 1].w}, b[n].z, b[n].w);
      }
  }

  __shared__ float shares[8][32][40];  // 40 spreads the rows over the memory banks
  for (int m = 0; m < 2; m++)
    for (int n = 0; n < 4; n++)
      for (int i = 0; i < 4; i++) shares[warp][16 * m + i / 2 * 8 + group][8 * n + 2 * member + i % 2] = sum[m][n][i];
  __syncthreads();
  for (int row = warp; row < 32 && top + row < tokens; row += 8) {
    float total = 0;
    for (int i = 0; i < 8; i++) total += shares[i][row][threadIdx.x];
    finish(top + row, total);
  }
}

// The addend is one row or a matrix.
template <typename T>
__device__ void linear(const T* x, const T* weight, const T* addend, T* out, int tokens, int inputs, int rank) {
  const int left = 32 * blockIdx.y, column = left + threadIdx.x, outputs = 32 * gridDim.y;
  product(x, weight, tokens, inputs, left, left + 16, [&](int token, float sum) {
    out[token * outputs + column] = T(sum + float(addend[rank == 1 ? column : token * outputs + column]));
  });
}

template <typename T> __device__ void geglu(const T* x, const T* weight, T* out, int tokens, int inputs) {
  const int left = 16 * blockIdx.y, outputs = 16 * gridDim.y;
  product(x, weight, tokens, inputs, left, outputs + left, [&](int token, float sum) {
    const float gated = sum * normcdff(sum) * __shfl_down_sync(~0u, sum, 16);
    if (threadIdx.x < 16) out[token * outputs + left + threadIdx.x] = T(gated);
  });
}

template <typename T> __device__ void rotate(const T* x, int position, const float* rates, unsigned* out) {
  const Eight<T> low = *(const Eight<T>*)x, high = *(const Eight<T>*)(x + 32);
  for (int i = 0; i < 8; i++) {
    float sine, cosine, a = low.at[i], b = high.at[i];
    __sincosf(position * rates[i], &sine, &cosine);
    out[i] = pair(a * cosine - b * sine, b * cosine + a * sine);
  }
}

// RoPE and attention over packed rows, for heads 64 wide, with no mask. A warp takes 16 queries of one head
// through their keys, 16 at a time, with a running softmax. `layer` holds RoPE's 32 rates, then the window.
template <typename T>
__device__ void attend(const T* qkv, const int* starts, const int* stops, const float* layer, T* out, int tokens) {
  const int group = threadIdx.x / 4, member = threadIdx.x % 4, first = 16 * blockIdx.x;
  const int width = 64 * gridDim.y, head = 64 * blockIdx.y, window = layer[32];
  auto at = [&](int token, int part) { return qkv + (3L * min(token, tokens - 1) + part) * width + head; };
  float rates[8], top[2] = {-1e30f, -1e30f}, total[2] = {}, mixed[8][4] = {};
  for (int i = 0; i < 8; i++) rates[i] = layer[8 * member + i];

  // Attention sees only distances, so positions count from this warp's first query.
  unsigned q[2][8];
  int from[2], to[2];
  for (int r = 0; r < 2; r++) {
    const int query = min(first + 8 * r + group, tokens - 1);
    from[r] = max(starts[query], query - window), to[r] = min(stops[query], query + window + 1);
    rotate(at(query, 0) + 8 * member, query - first, rates, q[r]);
  }

  const int end = __shfl_sync(~0u, to[1], 31);
  for (int keys = __shfl_sync(~0u, from[0], 0); keys < end; keys += 16) {
    Eight<T> v[4];
    for (int i = 0; i < 4; i++) v[i] = *(const Eight<T>*)(at(keys + i / 2 * 8 + 2 * member + i % 2, 2) + 8 * group);
    float s[2][4] = {};
    for (int side = 0; side < 2; side++) {
      unsigned k[8];
      const int key = keys + 8 * side + group;
      rotate(at(key, 1) + 8 * member, key - first, rates, k);
      for (int i = 0; i < 8; i += 2) multiply(s[side], {q[0][i], q[1][i], q[0][i + 1], q[1][i + 1]}, k[i], k[i + 1]);
    }
    for (int r = 0; r < 2; r++) {
      float best = top[r];
      for (int i = 0; i < 4; i++) {
        const int key = keys + i / 2 * 8 + 2 * member + i % 2;
        float& score = s[i / 2][2 * r + i % 2];
        score = from[r] <= key && key < to[r] ? score / 8 : -3e38f;
        best = max(best, score);
      }
      for (int lanes = 1; lanes < 4; lanes *= 2) best = max(best, __shfl_xor_sync(~0u, best, lanes));
      const float fade = __expf(top[r] - best);
      top[r] = best, total[r] *= fade;
      for (int i = 0; i < 4; i++) total[r] += s[i / 2][2 * r + i % 2] = __expf(s[i / 2][2 * r + i % 2] - best);
      for (int j = 0; j < 8; j++) mixed[j][2 * r] *= fade, mixed[j][2 * r + 1] *= fade;
    }
    const uint4 p = {pair(s[0][0], s[0][1]), pair(s[0][2], s[0][3]), pair(s[1][0], s[1][1]), pair(s[1][2], s[1][3])};
    for (int j = 0; j < 8; j++) multiply(mixed[j], p, pair(v[0].at[j], v[1].at[j]), pair(v[2].at[j], v[3].at[j]));
  }

  for (int r = 0; r < 2; r++) {
    for (int lanes = 1; lanes < 4; lanes *= 2) total[r] += __shfl_xor_sync(~0u, total[r], lanes);
    const long query = first + 8 * r + group;
    for (int column = 0; column < 2 && query < tokens; column++) {
      Eight<T> result;
      for (int j = 0; j < 8; j++) result.at[j] = T(mixed[j][2 * r + column] / total[r]);
      *(Eight<T>*)(out + query * width + head + 16 * member + 8 * column) = result;
    }
  }
}
