// Launch shapes of the library's compiled kernels. Figures are cold-cache medians on an H100.
#pragma once

#include <lanewise/detail/tuning.hpp>

namespace lanewise::detail::on_gpu {

// 2^20 reversed ints: 7.2 us, against 7.4 with 16 bytes of indices a thread and 7.3 without the
// hint. At 2^28, every candidate was within 1%.
struct gather_tuning {
  static constexpr int threads = 256;
  static constexpr int input_bytes_per_thread = 32;
  static constexpr int most_packets_per_thread = 2;
  static constexpr cache_hint hint = cache_hint::streaming;
};

// 1 GiB in place: within 1% of a copy for 128 to 512 threads, aligned or not; more than one packet
// a thread gained nothing. Aligned arrays skip shared memory, which saves 5% at 4 MiB.
struct reverse_tuning {
  static constexpr int threads = 512;
};

struct reverse_axis_tuning {
  static constexpr int threads = 128;
  static constexpr int tile_bytes = 16384;
};

struct row_gather_tuning {
  static constexpr int threads = 256;
  static constexpr int bytes_per_thread = 64;
  static constexpr int most_stores = 8;
  static constexpr int most_rows_per_thread = 8;
  static constexpr cache_hint hint = cache_hint::streaming;
};

struct wide_row_tuning {
  static constexpr int threads = 256;
  static constexpr int packets_per_thread = 4;
  static constexpr int least_lanes = 4;
  static constexpr int least_row_bytes = 128;
};

struct partition_tuning {
  struct direct {
    static constexpr int threads = 256;
    static constexpr int input_bytes_per_thread = 64;
    static constexpr int most_packets_per_thread = 8;
    static constexpr cache_hint hint = cache_hint::streaming;
  };
  static constexpr int threads = 512;
  static constexpr int tile_bytes = 32768;
  static constexpr int blocks_per_multiprocessor = 2;
  static constexpr int tile_blocks_per_multiprocessor = 2;
  static constexpr int fetch_blocks_per_multiprocessor = 8;
  static constexpr int most_slices = 512;
  static constexpr int slices_in_l2 = 6;
  static constexpr int fetches_in_flight = 3;
  static constexpr int rows_per_lane = 2;
  static constexpr int least_lanes = 4;
  static constexpr int turns = 4;
  static constexpr int early_tiles = 264;
  static constexpr int align = 128;
  static constexpr int slot_mode = 0;
  static constexpr int table_mode = 0;
  static constexpr bool tickets = true;
  static constexpr int cached_percent_of_l2 = 75;
  static constexpr int least_table_percent_of_l2 = 100;
  static constexpr int most_table_in_l2s = 90;
  static constexpr int most_table_bytes_per_index = 24;
};

struct row_tuning {
  static constexpr int threads = 256;
  static constexpr int blocks_per_multiprocessor = 4;
  static constexpr int packets_in_flight = 4;
  static constexpr int packets_per_thread = 8;
  static constexpr int most_packets_per_thread = 16;
  static constexpr int least_lanes = 1;
  static constexpr int least_row_bytes = 64;
  static constexpr cache_hint hint = cache_hint::normal;
};

struct staged_tuning {
  static constexpr int threads = 256;
  static constexpr int tile_bytes = 16384;
  static constexpr int ways = 4;
  static constexpr int most_results_per_thread = 16;
  static constexpr int wanted_per_multiprocessor = 5;
  static constexpr int buffers = 2;
  static constexpr int strip_bytes = 512;
  static constexpr int narrow_after = 8;
};

struct segment_tuning {
  static constexpr int threads = 256;
  static constexpr int blocks_per_multiprocessor = 6;
  static constexpr int waves = 1;
  static constexpr int segment_cost_bytes = 16;
  static constexpr int most_single_items = 7;
  static constexpr int prefetched_turns = 4;
  static constexpr int guess_step = 64;
  static constexpr int guess_bytes = 16384;
  static constexpr int ahead_step = 64;
};

}  // namespace lanewise::detail::on_gpu
