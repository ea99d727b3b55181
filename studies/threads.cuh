// A thread's place, for blocks of any shape in a one-dimensional grid.
#pragma once

#include <cstdint>

namespace lanewise::studies {

inline constexpr int warp_size = 32;

__device__ inline int block_threads() {
  return static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
}

__device__ inline int rank_in_block() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

__device__ inline std::int64_t rank_in_grid() {
  return std::int64_t{blockIdx.x} * block_threads() + rank_in_block();
}

// The launch's dynamic shared memory.
template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ uint4 dynamic_words[];
  return reinterpret_cast<T*>(dynamic_words);
}

}  // namespace lanewise::studies
