// Turns the sizes of buckets into their starts, in place.
#pragma once

#include "block/look_back.cuh"
#include "gpu/overlap.cuh"
#include "gpu/scratch_layout.hpp"

namespace lanewise::detail::on_gpu {

template <class Count>
struct counter_array {
  static constexpr int threads = 256;
  static constexpr int packets_per_thread = 4;
  using counter_packet = packet<Count, items_per_packet<Count>>;
  static constexpr int tile_counters = threads * packets_per_thread * items_per_packet<Count>;

  // At least `count` zeros, in whole tiles.
  static counter_array in(scratch_layout& scratch, std::int64_t count) {
    const std::int64_t tiles = divide_up(count, tile_counters);
    return {scratch.zeroed<Count>(tiles * tile_counters), tiles,
            scratch.zeroed<std::uint64_t>(look_back::words_for(tiles))};
  }

  Count* counters;
  std::int64_t tiles;
  std::uint64_t* tile_sums;
};

template <class Count, class Array = counter_array<Count>>
__global__ void __launch_bounds__(Array::threads)
    exclusive_sum_kernel(Count* counters, look_back tiles) {
  constexpr int items = items_per_packet<Count>;
  __shared__ Count before_tile;
  let_next_kernel_start();
  wait_for_previous_kernel();
  const std::int64_t tile = tiles.draw_tile();
  Count* own = counters + tile * Array::tile_counters +
               std::int64_t{threadIdx.x} * Array::packets_per_thread * items;
  typename Array::counter_packet loaded[Array::packets_per_thread];
  Count own_sum = 0;
  LANEWISE_UNROLL
  for (int step = 0; step < Array::packets_per_thread; ++step) {
    loaded[step].load(own + step * items);
    LANEWISE_UNROLL
    for (int i = 0; i < items; ++i) own_sum += loaded[step][i];
  }

  auto [sum, tile_sum] = block_sums<Array::threads>(own_sum);
  if (threadIdx.x < warp_size) {
    const std::uint64_t before = tiles.sum_before(tile, tile_sum);
    if (threadIdx.x == 0) before_tile = static_cast<Count>(before);
  }
  __syncthreads();

  sum += before_tile;
  LANEWISE_UNROLL
  for (int step = 0; step < Array::packets_per_thread; ++step) {
    LANEWISE_UNROLL
    for (int i = 0; i < items; ++i) {
      const Count size = loaded[step][i];
      loaded[step].set(i, sum);
      sum += size;
    }
    loaded[step].store(own + step * items);
  }
}

// The kernel before must be our own.
template <class Count>
void exclusive_sum(const gpu_call& call, const counter_array<Count>& array) {
  launch_overlapping(call, exclusive_sum_kernel<Count>, {array.tiles, array.threads},
                     array.counters, look_back(array.tile_sums));
}

}  // namespace lanewise::detail::on_gpu
