#pragma once

#include "sim/code/module.hpp"

namespace lanewise::sim {

struct launch_shape {
  coordinates grid;
  coordinates block;
  std::uint64_t dynamic_shared_bytes = 0;
  bool cooperative = false;

  [[nodiscard]] std::uint64_t blocks() const { return std::uint64_t{grid[0]} * grid[1] * grid[2]; }
  [[nodiscard]] std::uint64_t threads() const {
    return std::uint64_t{block[0]} * block[1] * block[2];
  }
};

enum class launch_end : std::uint8_t { completed, assertion_failed, trapped, hung };

unsigned resident_blocks_per_multiprocessor(const kernel& code, std::uint64_t threads,
                                            std::uint64_t dynamic_shared_bytes);

// Runs a kernel whose shape the device allows, adding to the device's findings and counts.
launch_end run(device& gpu, kernel& code, const launch_shape& shape,
               std::span<const std::byte> parameters);

}  // namespace lanewise::sim
