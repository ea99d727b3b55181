// Finding the equal keys of a tile, so that one item can speak for them all in global memory.
#pragma once

#include "block/load.cuh"

namespace lanewise::detail::on_gpu {

// Fibonacci hashing: the top bits are the well-mixed ones.
__device__ inline std::uint64_t hash_of(std::int64_t key) {
  return static_cast<std::uint64_t>(key) * 0x9e37'79b9'7f4a'7c15;
}

// Lives in shared memory. Each item gets a leader: the place in the tile of an item with the same
// key, at or after its own. A key whose hash collides with another's may have many leaders, but
// that seldom befalls a frequent one.
template <class Tile>
class leader_election {
 public:
  // Every thread calls it, once. It synchronises the block.
  __device__ void elect(const std::int64_t (&keys)[Tile::steps], int (&leaders)[Tile::steps]) {
    for (unsigned i = threadIdx.x; i < cells; i += Tile::threads) last_[i] = 0;
    __syncthreads();
    LANEWISE_UNROLL
    for (int step = 0; step < Tile::steps; ++step) {
      keys_[Tile::place(step)] = keys[step];
      atomicMax(&last_for(keys[step]), Tile::place(step));
    }
    __syncthreads();
    LANEWISE_UNROLL
    for (int step = 0; step < Tile::steps; ++step) {
      const int last = last_for(keys[step]);
      leaders[step] = keys_[last] == keys[step] ? last : Tile::place(step);
    }
  }

 private:
  static constexpr unsigned cells = 2 * Tile::capacity;

  __device__ int& last_for(std::int64_t key) {
    return last_[__umulhi(static_cast<unsigned>(hash_of(key) >> 32), cells)];
  }

  std::int64_t keys_[Tile::capacity];
  int last_[cells];
};

}  // namespace lanewise::detail::on_gpu
