// Launch shapes of the library's compiled kernels. Figures are cold-cache medians on an H100.
#pragma once

#include <lanewise/detail/config.hpp>
#include <lanewise/detail/tuning.hpp>

namespace lanewise::detail::on_gpu {

// For launch bounds: as many of these blocks as the architecture that is being compiled can hold.
LANEWISE_HOST_DEVICE constexpr int at_most_resident(int blocks, int threads) {
#if __CUDA_ARCH__ == 750
  constexpr int most_threads = 1024;
#elif (__CUDA_ARCH__ > 800 && __CUDA_ARCH__ < 900) || __CUDA_ARCH__ >= 1100
  constexpr int most_threads = 1536;
#else
  constexpr int most_threads = 2048;
#endif
  return blocks * threads <= most_threads ? blocks : most_threads / threads;
}

// 2^20 reversed ints: 7.2 us, against 7.4 with 16 bytes of indices a thread and 7.3 without the
// hint. At 2^28, every candidate was within 1%.
struct gather_tuning {
  static constexpr int threads = 256;
  static constexpr int input_bytes_per_thread = 32;
  static constexpr int most_packets_per_thread = 2;
  static constexpr cache_hint hint = cache_hint::streaming;
};

// Packets would make one wave of a short gather, whose threads all wait for the same thing at once.
// Single items are 2% faster on 2^20 random ints, and 3% slower on reversed ones.
struct short_gather_tuning : gather_tuning {
  static constexpr int most_items_per_resident_thread = 4;
  static constexpr cache_hint hint = cache_hint::normal;
};

// 1 GiB in place: within 1% of a copy for 128 to 512 threads, aligned or not; more than one packet
// a thread gained nothing. Aligned arrays skip shared memory, which saves 5% at 4 MiB.
struct reverse_tuning {
  static constexpr int threads = 512;
};

// 95% to 99% of a copy for rows of 1 byte up, against 93% to 98% with 128 threads and 16 KiB.
struct reverse_axis_tuning {
  static constexpr int threads = 256;
  static constexpr int tile_bytes = 24576;
};

// Rows of 49 bytes: 92 us for 96 MiB, against 113 with the shape that suits wider words.
template <int WordBytes>
struct row_gather_tuning {
  static constexpr int threads = WordBytes == 1 ? 128 : 256;
  static constexpr int bytes_per_thread = 64;
  static constexpr int most_stores = WordBytes == 1 ? 8 : 16;
  static constexpr int most_rows_per_thread = 8;
};

// For ordered single bytes it is 3.5 times as fast as the row kernel. For longer rows it gains
// little, and with random indices it loses by reading from several slabs at once.
struct column_gather_tuning {
  static constexpr int least_row_bytes = 4;  // for the row kernel
  static constexpr int least_odd_row_bytes = 32;
  static constexpr int most_slab_bytes = 4096;
  static constexpr int threads = 256;
  static constexpr int bytes_in_flight = 16;
  static constexpr int least_periods = 2;
  static constexpr int most_periods = 8;
  static constexpr int share_of_l2 = 4;
};

struct partition_tuning {
  // More items a thread lose 8% on sorted indices, and fewer threads 10% on clustered ones.
  struct direct {
    static constexpr int threads = 512;
    static constexpr int input_bytes_per_thread = 32;
    static constexpr int most_packets_per_thread = 4;
    static constexpr cache_hint hint = cache_hint::normal;
  };
  // Tiles of 64 KiB were slower: too few blocks are resident to cover the barriers.
  static constexpr int threads = 512;
  static constexpr int tile_bytes = 32768;
  static constexpr int blocks_per_multiprocessor = 2;
  // Small slices stay in L2, but leave each tile only a few rows in each.
  static constexpr int wanted_slices = 64;
  static constexpr int most_slices = 512;
  static constexpr int least_slices_in_l2 = 6;
  static constexpr int most_slices_in_l2 = 12;
  static constexpr int fetch_blocks_per_multiprocessor = 4;
  static constexpr int fetches_in_flight = 3;
  static constexpr int rows_per_lane = 2;
  static constexpr int least_lanes = 4;
  static constexpr int tiles_per_team = 2;
  // It pays from a table of 48 MiB and an index for every 32 bytes of it. The gain is 1.5x at
  // 2 GiB, 1.3x at 4 GiB, and gone at 8 GiB.
  static constexpr int cached_percent_of_l2 = 75;
  static constexpr int least_table_percent_of_l2 = 100;
  static constexpr int most_table_in_l2s = 90;
  static constexpr int most_table_bytes_per_index = 24;
};

// Positions cost many instructions for each lane and row, so they take fewer lanes, and leave more
// rows to the staged kernel. Narrow extremes do the latter too.
template <bool Positions, bool NarrowExtremes>
struct row_tuning {
  static constexpr int threads = 256;
  static constexpr int blocks_per_multiprocessor = Positions ? 4 : 6;  // 6 would spill
  static constexpr int packets_in_flight = 4;
  static constexpr int packets_per_thread = Positions ? 12 : 4;
  static constexpr int most_packets_per_thread = Positions ? 12 : 8;
  static constexpr int least_bytes = Positions ? 2800 : NarrowExtremes ? 400 : 36;
  static constexpr int least_round_bytes = 32;
  static constexpr cache_hint hint = cache_hint::streaming;
};

// Two buffers of 16 KiB were no faster than one of 32. Narrower strips are slower.
struct staged_tuning {
  static constexpr int threads = 256;
  static constexpr int short_tile_bytes = 16384;
  static constexpr int ways = 4;
  static constexpr int most_results_per_thread = 16;
  static constexpr int long_tile_bytes = 32768;
  static constexpr int strip_bytes = 1024;
  static constexpr int wanted_per_multiprocessor = 4;
};

// One wave of blocks, since each starts with a search. Prefetching the next tile was slower.
struct segment_tuning {
  static constexpr int threads = 256;
  static constexpr int blocks_per_multiprocessor = 5;  // 6 would spill
  static constexpr int segment_cost_bytes = 16;
  static constexpr int most_single_items = 7;
};

// A block's digits take up to 45 KiB of shared memory.
template <int ItemBytes>
struct exact_tuning {
  static constexpr int threads = ItemBytes == 8 ? 128 : 256;
  static constexpr int blocks_per_multiprocessor = 4;
  static constexpr int packets_in_flight = ItemBytes == 8 ? 12 : 4;
  static constexpr int items_in_flight = 16;
  static constexpr int least_row_packets = 4;
  static constexpr int least_steps = 4;       // packets' worth of items for each lane
  static constexpr int least_part_steps = 4;  // the same, before blocks share a result
  static constexpr int least_wave_steps = 32;
  static constexpr int waves = 3;
  static constexpr int widest_spacing =
      128;  // 2^20 floats: 8.4 us, against 8.9 at 32 and 12.5 at 2
};

}  // namespace lanewise::detail::on_gpu
