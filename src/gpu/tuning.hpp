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

// Unmeasured: the kernels for an inner axis are built to be right at every shape.
struct axis_tuning {
  static constexpr int threads = 256;
  static constexpr int threads_per_multiprocessor = 2048;
  static constexpr int least_items_per_thread = 8;
};

}  // namespace lanewise::detail::on_gpu
