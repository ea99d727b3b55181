// Launch shapes of the scatters. Figures are cold-cache medians on an H100.
#pragma once

#include <cstdint>

namespace lanewise::detail::on_gpu {

struct scatter_tuning {
  // Rows of this many items go through the row kernel. 2^26 floats in rows of 7 take it 1.2 ms and
  // the buckets 1.6; in rows of 3 the buckets take the same, and the row kernel twice that.
  static constexpr int least_row_items = 6;
  // Unmeasured: with more slots than this for each index, sweeping the table costs more than
  // hashing the indices.
  static constexpr int most_slots_per_index = 16;
};

// One block has all of a multiprocessor's shared memory, since larger buckets need fewer passes.
struct bucket_tuning {
  static constexpr int threads = 1024;
  static constexpr int items_per_thread = 8;
  static constexpr int slots_per_thread = 4;
  static constexpr int most_slots = 1 << 15;
  static constexpr int least_share = 8192;
  // Reading all the items once for each bucket beats partitioning them, up to either of these.
  static constexpr int most_unpartitioned_buckets = 3;
  static constexpr std::int64_t most_repeated_items = 1 << 22;
};

// A tile's payloads fill 32 KiB, and leave in runs of 64 bytes on average.
template <int PayloadBytes>
struct radix_partition_tuning {
  static constexpr int threads = 512;
  static constexpr int items_per_thread = PayloadBytes == 8 ? 8 : 16;
  static constexpr int blocks_per_multiprocessor = 2;
  static constexpr int most_bits = 9;
};

struct grouping_tuning {
  static constexpr int threads = 256;
  static constexpr int items_per_thread = 4;
  // With more slots than this for each index, slots are found by hashing.
  static constexpr int most_slots_per_index = 4;
  // Listing 2^23 members takes 260 us in windows of this size, and 416 in one.
  static constexpr int windows_per_l2 = 4;
  static constexpr int most_windows = 10;
};

}  // namespace lanewise::detail::on_gpu
