// Calls and their frames.
#pragma once

#include "sim/exec/step.hpp"

namespace lanewise::sim {

void enter_frame(warp& in_warp, const frame& entered, lane_mask lanes);

// Passes the arguments of the call at `call_index`, and returns the callee's frame. Aborts the
// launch if `callee` is null or does not fit the call, or if the stack overflows.
const frame& enter_function(const step& now, std::uint32_t call_index, const function* callee);

}  // namespace lanewise::sim
