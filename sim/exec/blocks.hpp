// Running one block.
#pragma once

#include "sim/exec/state.hpp"

namespace lanewise::sim {

enum class block_progress : std::uint8_t { finished, running, paused, stalled };

// `fresh` may be one that has finished, whose memory is then used again.
void start_block(worker& self, block& fresh, std::uint64_t index);
// Gives every warp a turn. A block has paused if some of its threads are about to release, and has
// stalled if it only polls global memory.
block_progress advance_block(worker& self, block& running);

// Call it after each round of turns. Returns whether the worker's blocks are going round in
// circles. Throws cannot_simulate past the limit on steps.
bool is_looping(worker& self);
void report_hang(worker& self, block& stuck);

}  // namespace lanewise::sim
