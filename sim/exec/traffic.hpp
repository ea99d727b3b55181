#pragma once

#include "sim/exec/memory_port.hpp"

namespace lanewise::sim {

// Counts one warp's request under its line and its array, for the profile.
void count_request(const step& now, const memory_request& made);

}  // namespace lanewise::sim
