// The simulated GPU: an H100's limits, and everything that outlasts a launch.
#pragma once

#include "sim/counts.hpp"
#include "sim/limits.hpp"
#include "sim/memory/global_memory.hpp"

#include <functional>

namespace lanewise::sim {

namespace h100 {
inline constexpr std::uint64_t memory_bytes = std::uint64_t{79} << 30;
inline constexpr unsigned multiprocessors = 132;
inline constexpr unsigned threads_per_block = 1024;
inline constexpr unsigned threads_per_multiprocessor = 2048;
inline constexpr unsigned blocks_per_multiprocessor = 32;
inline constexpr coordinates block_extents{1024, 1024, 64};
inline constexpr coordinates grid_extents{0x7fff'ffff, 65535, 65535};
inline constexpr std::uint64_t shared_bytes_per_block = 48 << 10;
inline constexpr std::uint64_t shared_bytes_opted_in = 227 << 10;
inline constexpr std::uint64_t shared_bytes_per_multiprocessor = 228 << 10;
}  // namespace h100

struct device {
  device(const sim::limits& chosen, bool with_profile)
      : limits(chosen), profiles(with_profile), memory(chosen.memory_bytes) {}

  sim::limits limits;
  bool profiles;  // whether to count requests, sectors and bank conflicts
  global_memory memory;
  site_table sites;
  origin_table origins;
  finding_log findings;
  std::vector<counts> counts_by_site;
  std::string printed;  // by kernels, and not yet flushed
  std::function<void(const std::string& kernel, std::uint64_t blocks_done, std::uint64_t blocks)>
      on_progress;
};

}  // namespace lanewise::sim
