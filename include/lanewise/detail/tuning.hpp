// Launch shapes of the kernels that the caller's compiler instantiates. Figures are cold-cache
// medians on an H100. gpu_tuning.hpp has the choices that are made for each GPU.
#pragma once

namespace lanewise::detail {

enum class cache_hint { normal, streaming };

// Mapping 2^28 ints in place: 701 us. Blocks of 128 or 256 threads, 32 bytes a thread, and
// streaming hints were each up to 1% slower; 64 bytes a thread was 3% slower.
struct map_tuning {
  static constexpr int threads = 512;
  static constexpr int input_bytes_per_thread = 16;
  static constexpr int most_packets_per_thread = 4;
  static constexpr cache_hint hint = cache_hint::normal;
};

// Summing 2^28 floats: 337 us. Four packets in flight, or no hint, cost up to 2 us; several waves
// of blocks gained nothing. Two blocks fit a multiprocessor of every supported GPU.
struct reduce_tuning {
  static constexpr int threads = 512;
  static constexpr int packets_in_flight = 8;
  static constexpr int blocks_per_multiprocessor = 2;
  static constexpr cache_hint hint = cache_hint::streaming;
};

// Summing 2^28 floats: 784 us. On an H200, blocks of 256 threads, or 7 batches a thread, were 5%
// slower, and streaming stores gained nothing.
struct scan_tuning {
  static constexpr int threads = 128;
  template <int PartialBytes>
  static constexpr int blocks_per_multiprocessor = PartialBytes <= 8 ? 7 : 3;
  static constexpr int most_batches = 5;
  // So many tiles look back in one step. 2^20 floats take 10.0 us, and 11.7 in the largest tiles.
  static constexpr int enough_tiles = 256;
  static constexpr int strip_bytes = 128;
  static constexpr cache_hint hint = cache_hint::normal;
  static constexpr unsigned look_back_bytes = 32;  // that one thread reads at once
  // Up to here, the last block clears the look-back's memory, which spares a memset.
  static constexpr unsigned most_cleared_bytes = 32768;
};

}  // namespace lanewise::detail
