// Decoupled look-back (Merrill and Garland, 2016): each tile learns the sum of all before it,
// within one launch.
#pragma once

#include "block/scan.cuh"

#include <cuda/atomic>

#include <cstdint>

namespace lanewise::detail::on_gpu {

// For sums below 2^62. Its memory is all zero at the launch.
class look_back {
 public:
  static constexpr std::int64_t words_for(std::int64_t tiles) { return tiles + 1; }

  explicit look_back(std::uint64_t* words) : words_(words) {}

  // Every thread calls it. Tiles go to blocks in the order in which they start, so that a block
  // only ever waits for one that is running.
  [[nodiscard]] __device__ std::int64_t draw_tile() const {
    __shared__ std::int64_t tile;
    if (threadIdx.x == 0)
      tile = static_cast<std::int64_t>(word(-1).fetch_add(1, cuda::memory_order_relaxed));
    __syncthreads();
    return tile;
  }

  // One whole warp calls it, with the tile's own sum.
  [[nodiscard]] __device__ std::uint64_t sum_before(std::int64_t tile, std::uint64_t own) const {
    const auto lane = static_cast<int>(threadIdx.x % warp_size);
    if (lane == 0) word(tile).store(own | has_own_sum, cuda::memory_order_relaxed);
    std::uint64_t before = 0;
    for (std::int64_t earlier = tile - 1 - lane;; earlier -= warp_size) {
      std::uint64_t seen = earlier < 0 ? has_prefix : 0;
      while (seen == 0) seen = word(earlier).load(cuda::memory_order_relaxed);
      const unsigned prefixes = __ballot_sync(all_lanes, seen >= has_prefix);
      const bool counts = prefixes == 0 || lane < __ffs(static_cast<int>(prefixes));
      before += warp_sum(counts ? seen % has_own_sum : 0);
      if (prefixes != 0) break;
    }
    if (lane == 0) word(tile).store((before + own) | has_prefix, cuda::memory_order_relaxed);
    return before;
  }

 private:
  // A flag shares one word with its sum, so no fence is needed.
  static constexpr std::uint64_t has_own_sum = std::uint64_t{1} << 62;
  static constexpr std::uint64_t has_prefix = std::uint64_t{1} << 63;

  [[nodiscard]] __device__ cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device> word(
      std::int64_t tile) const {
    return cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device>(words_[tile + 1]);
  }

  std::uint64_t* words_;
};

}  // namespace lanewise::detail::on_gpu
