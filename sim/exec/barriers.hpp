// A block's hardware barriers. They count whole warps: one arrives once all its lanes that have not
// exited are there.
#pragma once

#include "sim/exec/state.hpp"

namespace lanewise::sim {

// Returns whether any warp has arrived or gone on.
bool open_barriers(worker& self, block& in_block);
[[noreturn]] void report_deadlock(worker& self, block& in_block);

}  // namespace lanewise::sim
