// Launch shapes of the exact sum. Figures are cold-cache medians on an H100.
#pragma once

namespace lanewise::detail::on_gpu {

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

struct short_axis_tuning {
  static constexpr int threads = 256;
  static constexpr int blocks_per_multiprocessor = 4;
  template <class Item>
  static constexpr int sums_per_team = sizeof(Item) == 2 ? 4 : 2;
  static constexpr int items_in_flight = 4;
  static constexpr int least_items_per_lane = 8;
  static constexpr int least_adjacent_columns = 8;
  static constexpr int most_items_per_lane = 64;
};

}  // namespace lanewise::detail::on_gpu
