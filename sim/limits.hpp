#pragma once

#include "sim/architecture.hpp"

#include <cstdint>

namespace lanewise::sim {

// What most devices have, and some do not.
struct features {
  bool memory_pools = true;
  bool host_pointers = true;  // kernels reach registered memory at the host's address
};

struct limits {
  std::uint64_t memory_bytes = std::uint64_t{4} << 30;
  std::uint64_t ptx_bytes = std::uint64_t{256} << 20;  // in one module
  std::uint64_t steps = 100'000'000;                   // warp instructions while no block finishes
  unsigned architecture = default_architecture;
  features has = {};

  // Shadow memory takes up to 32 bytes for each byte of the device's.
  [[nodiscard]] std::uint64_t host_bytes() const {
    return 32 * memory_bytes + (std::uint64_t{256} << 20);
  }
};

}  // namespace lanewise::sim
