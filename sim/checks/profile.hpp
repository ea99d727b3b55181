#pragma once

#include "sim/counts.hpp"
#include "sim/lanes.hpp"

namespace lanewise::sim {

// Counts one warp's request, given its generic addresses.
void count_request(counts& total, const lane_values& addresses, lane_mask lanes, unsigned bytes);

}  // namespace lanewise::sim
