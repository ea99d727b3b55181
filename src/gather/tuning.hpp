// Launch shapes of the gather. Figures are cold-cache medians on an H100.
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

// Packets would make one wave of a short gather, whose threads all wait for the same thing at once.
// Single items are 2% faster on 2^20 random ints, and 3% slower on reversed ones.
struct short_gather_tuning : gather_tuning {
  static constexpr int most_items_per_resident_thread = 4;
  static constexpr cache_hint hint = cache_hint::normal;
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
  // 2^28 reversed ints on an H200: 739 us, against 775 with no prefetch. An H100 is indifferent.
  static constexpr int prefetch_ns = 1500;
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

}  // namespace lanewise::detail::on_gpu
