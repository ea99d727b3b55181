// The choices that depend on the GPU. src/gpu/tuning_table.inc has their values for each
// architecture, and `./dev tune` measures them.
#pragma once

#include <lanewise/detail/config.hpp>

namespace lanewise::detail {

// A tile has from 16 KiB to 32 KiB, in multiples of 256 bytes.
struct gpu_tuning {
  // How long a tile takes to arrive while memory is busy. Times the GPU's bandwidth, it gives the
  // bytes that must be in flight, and so the blocks of a reduction down columns.
  int tile_latency_ns;
  int column_tile_bytes;
  // For such reductions of narrow items, or to positions, which are bound by instructions instead.
  int costly_column_blocks_per_multiprocessor;
  int segment_blocks_per_multiprocessor;      // for segments of single items
  int row_segment_blocks_per_multiprocessor;  // narrow items take three quarters of it
  int row_segment_tile_bytes;
  int reverse_tile_bytes;  // along an axis
  int transpose_tile_bytes;
  int scan_batches;  // of rows that a thread walks: 1, 3 or 5
  // Items that a scan widens pass through registers, and are fetched into L2 this far ahead.
  int scan_prefetch_ns;
};

// Of the current GPU. A tuner may change it while no other thread makes a call.
LANEWISE_API gpu_tuning& tuning_of_current_gpu();

}  // namespace lanewise::detail
