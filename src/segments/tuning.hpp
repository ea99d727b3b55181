// Launch shapes of the segment reductions. Figures are cold-cache medians on an H100.
#pragma once

namespace lanewise::detail::on_gpu {

// One wave of blocks, since each starts with a search. Prefetching the next tile was slower.
struct segment_tuning {
  static constexpr int threads = 256;
  static constexpr int blocks_per_multiprocessor = 5;  // 6 would spill
  static constexpr int segment_cost_bytes = 16;
  static constexpr int most_single_items = 7;
};

}  // namespace lanewise::detail::on_gpu
