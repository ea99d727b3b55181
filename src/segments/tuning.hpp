// Launch shapes of the segment reductions. Figures are cold-cache medians on an H100.
#pragma once

namespace lanewise::detail::on_gpu {

// One wave of blocks, since each starts with a search. Prefetching the next tile's items is slower.
struct segment_tuning {
  static constexpr int threads = 128;
  static constexpr int blocks_per_multiprocessor = 10;  // 12 would spill
  static constexpr int packets_per_thread = 5;
  static constexpr int turns_in_flight = 2;
  static constexpr int segment_cost_bytes = 16;
};

// One wave here too. Small blocks wait less at their barriers.
struct direct_row_tuning {
  static constexpr int threads = 128;
  static constexpr int blocks_per_multiprocessor = 5;  // 6 would spill
  static constexpr int rows_in_flight = 8;
  static constexpr int offsets_in_flight = 3;
  static constexpr int members_in_flight = 4;
  static constexpr int most_listed_steps = 1024;
};

// Enclosures take four times the registers, and their additions need more warps to hide behind.
struct exact_row_tuning : direct_row_tuning {
  static constexpr int blocks_per_multiprocessor = 6;
  static constexpr int rows_in_flight = 4;
};

// Measured on an H200. Strips of half the width were 2% slower.
struct staged_row_tuning {
  static constexpr int threads = 256;
  // With 4 blocks, the totals of narrow items spill, which costs 5% on an H100.
  template <class Item>
  static constexpr int blocks_per_multiprocessor = sizeof(Item) < 4 ? 3 : 4;
  static constexpr int most_ends = 2048;  // of segments, in one tile
  static constexpr int rows_in_flight = 8;
  static constexpr int offsets_in_flight = 4;
  static constexpr int segment_cost_rows = 5;
  // For short_segments.cuh.
  static constexpr int most_short_rows = 256;
  static constexpr int least_short_results = 128;
  static constexpr int narrow_row_bytes = 64;
  static constexpr int long_narrow_segment_rows = 96;
  // The kernel of row_kernels.cuh is ahead for small slabs, and by up to a fifth for short segments
  // of wide rows that are whole packets.
  static constexpr int least_slab_bytes = 32768;
  static constexpr int long_segment_rows = 32;
  static constexpr int wide_row_bytes = 512;
};

}  // namespace lanewise::detail::on_gpu
