#pragma once

#include <cstdint>

namespace lanewise::sim {

struct limits {
  std::uint64_t memory_bytes = std::uint64_t{4} << 30;
  std::uint64_t ptx_bytes = std::uint64_t{256} << 20;  // in one module
  std::uint64_t steps = 100'000'000;  // warp instructions while no block finishes; more is a hang
};

}  // namespace lanewise::sim
