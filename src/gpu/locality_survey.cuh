// Finds out on the device whether a gather's reads would mostly miss the cache.
//
// Among n reads spread evenly over s sectors, about n^2 / 2s fall on a sector that an earlier one
// had. So a small sample from a window of the indices tells how much memory the window touches,
// whether the indices are sorted, clustered, strided or skewed.
#pragma once

#include "gpu/covering_packets.cuh"
#include "gpu/overlap.cuh"
#include "gpu/table_reader.cuh"

#include <lanewise/detail/lanes.cuh>

#include <algorithm>

namespace lanewise::detail::on_gpu {

struct locality_survey {
  static constexpr int windows = 16;
  static constexpr int threads = 1024;
  static constexpr int samples_per_thread = 4;
  static constexpr int samples = threads * samples_per_thread;
  static constexpr std::int64_t window_indices = std::int64_t{1} << 19;

  packet<std::uint8_t, windows>* repeats;
  int* tickets;           // two counters, which the survey clears
  unsigned most_repeats;  // in all windows together, for indices that count as scattered

  locality_survey(void* scratch, std::int64_t cached_bytes)
      : repeats(static_cast<decltype(repeats)>(scratch)),
        tickets(reinterpret_cast<int*>(repeats + 8)),
        most_repeats(static_cast<unsigned>(std::int64_t{windows} * samples * samples / 2 *
                                           sector_bytes / cached_bytes)) {}

  [[nodiscard]] __device__ bool found_scattered() const {
    const auto words = bit_cast<packet<unsigned, windows / 4>>(*repeats);
    unsigned total = 0;
    LANEWISE_UNROLL
    for (int i = 0; i < windows / 4; ++i) total = __dp4a(words[i], 0x0101'0101U, total);
    return total <= most_repeats;
  }
};

__device__ inline unsigned scrambled(unsigned number) {
  number *= 0x9e37'79b1U;
  return (number ^ number >> 15) * 0x85eb'ca6bU;
}

// A block for each window. Each warp samples runs of 32 indices.
template <class Index>
__global__ void __launch_bounds__(locality_survey::threads)
    survey_kernel(locality_survey survey, const Index* indices, std::int64_t count, index_rule rule,
                  int items_per_sector) {
  constexpr int threads = locality_survey::threads;
  constexpr int slots = 2 * locality_survey::samples;
  constexpr int runs = locality_survey::samples / warp_size;
  __shared__ unsigned last_seen[slots];
  __shared__ unsigned repeats;
  let_next_kernel_start();
  const auto spacing = static_cast<unsigned>(::min(count, locality_survey::window_indices) / runs);
  const Index* window = indices + (count - std::int64_t{spacing} * runs) /
                                      (locality_survey::windows - 1) * blockIdx.x;
  Index sample[locality_survey::samples_per_thread];
  LANEWISE_UNROLL
  for (int step = 0; step < locality_survey::samples_per_thread; ++step) {
    const unsigned run = (step * threads + threadIdx.x) / warp_size;
    sample[step] = window[run * spacing + __umulhi(scrambled(run), spacing - warp_size) +
                          threadIdx.x % warp_size];
  }
  for (unsigned slot = threadIdx.x; slot < slots; slot += threads) last_seen[slot] = ~0U;
  if (threadIdx.x == 0) repeats = 0;
  if (grid_rank() < 2) survey.tickets[threadIdx.x] = 0;
  __syncthreads();

  unsigned own_repeats = 0;
  LANEWISE_UNROLL
  for (const Index index : sample) {
    const unsigned sector = static_cast<unsigned>(rule.row(index)) / items_per_sector;
    own_repeats +=
        atomicExch(&last_seen[__umulhi(scrambled(sector), slots)], sector) == sector ? 1 : 0;
  }
  if (own_repeats > 0) atomicAdd(&repeats, own_repeats);
  __syncthreads();
  // One window of ordered indices must not outweigh all the others.
  const unsigned most_counted = ::min(4 * survey.most_repeats / locality_survey::windows + 1, 255U);
  if (threadIdx.x == 0)
    reinterpret_cast<std::uint8_t*>(survey.repeats)[blockIdx.x] = ::min(repeats, most_counted);
}

}  // namespace lanewise::detail::on_gpu
