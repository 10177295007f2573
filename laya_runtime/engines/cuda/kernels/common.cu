// What all the kernels share. The files of this folder are joined and compiled by NVRTC, without CUDA's
// headers, so the 16-bit type and the few special instructions are written out here.
//
// Every kernel takes one struct, which `steps.py` mirrors field for field. Matrices are row-major.
// Only this file tells Turing from later cards.

#define KERNEL extern "C" __global__ void
#define UNROLL _Pragma("unroll")

#define IS_TURING (__CUDA_ARCH__ < 800)

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = ~0u;

struct half {
  unsigned short bits;
  half() = default;
  __device__ half(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
  __device__ operator float() const {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
};

// Eight adjacent halves: the most that a thread can load or store in one instruction.
constexpr int CHUNK = 8;
struct alignas(16) Chunk {
  half at[CHUNK];
};

__device__ inline Chunk load_chunk(const half* from) { return *reinterpret_cast<const Chunk*>(from); }

// Rounds two floats into the two halves of a register.
__device__ inline unsigned pair(float low, float high) {
#if IS_TURING
  return half(low).bits | unsigned(half(high).bits) << 16;
#else
  unsigned both;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
  return both;
#endif
}

__device__ inline void store_chunk(half* to, const float (&v)[CHUNK]) {
  *reinterpret_cast<uint4*>(to) = {pair(v[0], v[1]), pair(v[2], v[3]), pair(v[4], v[5]), pair(v[6], v[7])};
}

// The residual stream is kept in float32: see `_Stream` in `plan.py`. Its chunks take two instructions each.
// In every 32 values the four chunks' first halves come first, so that neighbouring lanes leave no gaps.
__device__ inline int first_half(unsigned place) { return place / 32 * 32 + place % 32 / 2; }

__device__ inline void load_exact(const float* stream, int place, float (&v)[CHUNK]) {
  UNROLL for (int i = 0; i < CHUNK; i += 4) {
    const float4 four = *reinterpret_cast<const float4*>(stream + first_half(place) + 4 * i);
    v[i] = four.x, v[i + 1] = four.y, v[i + 2] = four.z, v[i + 3] = four.w;
  }
}

__device__ inline void store_exact(float* stream, int place, const float (&v)[CHUNK]) {
  UNROLL for (int i = 0; i < CHUNK; i += 4) {
    *reinterpret_cast<float4*>(stream + first_half(place) + 4 * i) = {v[i], v[i + 1], v[i + 2], v[i + 3]};
  }
}

__device__ inline float warp_sum(float value) {
  for (int distance = WARP / 2; distance; distance /= 2) value += __shfl_xor_sync(ALL_LANES, value, distance);
  return value;
}

// One over the standard deviation of `count` values, from their sum and the sum of their squares.
__device__ inline float inverse_deviation(float sum, float squares, int count, float eps) {
  const float share = __frcp_rn(count), mean = sum * share;
  return rsqrtf(max(squares * share - mean * mean, 0.f) + eps);
}

// From Hopper on, a kernel starts while the one before it still runs. Until it calls this function, it may
// read only what no kernel of the pass writes: weights and indices. The call also lets the next kernel start.
__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Copies from global to shared memory. Start some, close them as a group, land each, and await the group.
// A chunk that does not exist arrives as zeros.
#if IS_TURING

// Turing cannot copy in the background, so a chunk waits in registers until it is landed.
struct Copy {
  unsigned to;
  uint4 bits;

  __device__ void start(unsigned address, const half* from, bool exists = true) {
    to = address;
    bits = exists ? __ldg(reinterpret_cast<const uint4*>(from)) : uint4{};
  }
  __device__ void land() const { *static_cast<uint4*>(__cvta_shared_to_generic(to)) = bits; }
};

__device__ inline void close_copy_group() {}
template <int PENDING> __device__ inline void await_copies() { __syncthreads(); }

#else

struct Copy {
  __device__ void start(unsigned to, const half* from, bool exists = true) {
    const int bytes = exists ? sizeof(Chunk) : 0;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
  }
  __device__ void land() const {}
};

__device__ inline void close_copy_group() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until every thread of the block has finished all but its latest PENDING groups.
template <int PENDING> __device__ inline void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
  __syncthreads();
}

#endif

// Tensor cores. A warp holds a 16 x 16 fragment of halves in four registers a lane, and a 16 x 8 fragment of
// sums in four floats a lane. Lane 4 * group + member has columns 2 * member and 2 * member + 1: of row `group`
// in sums 0 and 1, and of row `group + 8` in sums 2 and 3.

// Adds up a value over the four lanes that share a row.
__device__ inline float four_lane_sum(float value) {
  value += __shfl_xor_sync(ALL_LANES, value, 1);
  return value + __shfl_xor_sync(ALL_LANES, value, 2);
}

// Loads four 8 x 8 squares. Lanes 0 to 7 give the addresses of the first square's rows, and so on.
__device__ inline uint4 load_fragment(unsigned address) {
  uint4 f;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(f.x), "=r"(f.y), "=r"(f.z), "=r"(f.w)
               : "r"(address));
  return f;
}

__device__ inline uint4 load_fragment_transposed(unsigned address) {
  uint4 f;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(f.x), "=r"(f.y), "=r"(f.z), "=r"(f.w)
               : "r"(address));
  return f;
}

#define FOUR_SUMS(s) "+f"(s[0]), "+f"(s[1]), "+f"(s[2]), "+f"(s[3])

// sums[16, 8] += a[16, 16] * b[16, 8]
__device__ inline void multiply_add(float (&sums)[4], uint4 a, unsigned b_low, unsigned b_high) {
#if IS_TURING
  const auto add_eight_inputs = [&](unsigned upper, unsigned lower, unsigned b) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : FOUR_SUMS(sums)
                 : "r"(upper), "r"(lower), "r"(b));
  };
  add_eight_inputs(a.x, a.y, b_low);
  add_eight_inputs(a.z, a.w, b_high);
#else
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : FOUR_SUMS(sums)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_low), "r"(b_high));
#endif
}
