// The words for the engine's enumerations, the same in tables and in JSON.
#pragma once

#include "lab/engine/result.hpp"

#include <array>
#include <cstddef>

namespace lanewise::lab {

constexpr const char* name_of(verdict value) {
  return std::array{"faster", "slower", "same", "inconclusive"}[static_cast<std::size_t>(value)];
}

constexpr const char* name_of(fault::kind value) {
  return std::array{"wrong-value",   "nan",    "unwritten", "stray-write",
                    "changed-input", "failed", "simulator"}[static_cast<std::size_t>(value)];
}

constexpr const char* name_of(processor value) { return value == processor::gpu ? "gpu" : "cpu"; }
constexpr const char* name_of(clock value) { return value == clock::events ? "events" : "wall"; }

}  // namespace lanewise::lab
