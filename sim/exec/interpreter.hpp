#pragma once

#include "sim/exec/state.hpp"

namespace lanewise::sim {

// Runs until every lane waits or has exited, or for a time slice. Returns whether anything ran.
bool run_time_slice(worker& self, block& in_block, warp& in_warp);

}  // namespace lanewise::sim
