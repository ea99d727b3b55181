// Finds out on the device whether a gather's reads would mostly miss the cache.
//
// Among n reads spread evenly over s sectors, about n^2 / 2s sectors are met exactly twice. So a
// small sample from a window of the indices tells how much memory the window touches. Sectors that
// are met more often, as with sorted indices or a padding index, count only by their share of the
// reads.
#pragma once

#include "gather/table_reader.cuh"
#include "gpu/covering_packets.cuh"
#include "gpu/overlap.cuh"

#include <lanewise/detail/lanes.cuh>

#include <algorithm>

namespace lanewise::detail::on_gpu {

struct locality_survey {
  static constexpr int windows = 16;
  static constexpr int threads = 1024;
  static constexpr int samples_per_thread = 4;
  static constexpr int samples = threads * samples_per_thread;
  static constexpr std::int64_t window_indices = std::int64_t{1} << 19;

  // A window scores this much if its reads just fit the cache, or if a quarter of them are repeats.
  static constexpr int even_score = 32;

  packet<std::uint8_t, windows>* scores;
  int* tickets;  // two counters, which the survey clears
  float score_per_pair;

  locality_survey(void* scratch, std::int64_t cached_bytes)
      : scores(static_cast<decltype(scores)>(scratch)),
        tickets(reinterpret_cast<int*>(scores + 8)),
        score_per_pair(static_cast<float>(even_score * cached_bytes) / sector_bytes /
                       (samples * samples / 2.0F)) {}

  [[nodiscard]] __device__ bool found_scattered() const {
    const auto words = bit_cast<packet<unsigned, windows / 4>>(*scores);
    unsigned total = 0;
    LANEWISE_UNROLL
    for (int i = 0; i < windows / 4; ++i) total = __dp4a(words[i], 0x0101'0101U, total);
    return total <= windows * even_score;
  }

  // One window of ordered indices must not outweigh all the others.
  __device__ void record(int pairs, int repeats) const {
    const int score = static_cast<int>(static_cast<float>(pairs) * score_per_pair) +
                      repeats * 4 * even_score / samples;
    reinterpret_cast<std::uint8_t*>(scores)[blockIdx.x] = ::min(score, 4 * even_score);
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
  __shared__ unsigned repeated[2][slots / 32];  // a bit for each slot: at least once, and twice
  __shared__ int totals[2];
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
  if (threadIdx.x < 2 * slots / 32) repeated[threadIdx.x % 2][threadIdx.x / 2] = 0;
  if (threadIdx.x < 2) totals[threadIdx.x] = 0;
  if (grid_rank() < 2) survey.tickets[threadIdx.x] = 0;
  __syncthreads();

  int pairs = 0;
  int repeats = 0;
  LANEWISE_UNROLL
  for (const Index index : sample) {
    const unsigned sector = static_cast<unsigned>(rule.row(index)) / items_per_sector;
    const unsigned slot = __umulhi(scrambled(sector), slots);
    const auto is_first = [&](unsigned* marks) {
      return (atomicOr(&marks[slot / 32], 1U << slot % 32) >> slot % 32 & 1) == 0;
    };
    if (__shfl_up_sync(all_lanes, sector, 1) == sector && threadIdx.x % warp_size > 0) {
      ++repeats;
    } else if (atomicExch(&last_seen[slot], sector) == sector) {
      ++repeats;
      pairs += is_first(repeated[0]) ? 1 : is_first(repeated[1]) ? -1 : 0;
    }
  }
  if (pairs != 0) atomicAdd(&totals[0], pairs);
  if (repeats != 0) atomicAdd(&totals[1], repeats);
  __syncthreads();
  if (threadIdx.x == 0) survey.record(totals[0], totals[1]);
}

}  // namespace lanewise::detail::on_gpu
