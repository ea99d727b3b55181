// Undefined bytes that reach the host from a buffer that a kernel wrote.
#pragma once

#include "sim/device.hpp"

namespace lanewise::sim {

void check_copy_to_host(device& gpu, storage& source, std::uint64_t offset, std::uint64_t bytes,
                        const host_trace& copied_at);

// The host reads managed and pinned memory unseen, so there an undefined value counts once it is
// stored.
void check_host_visible_memory(device& gpu, const host_trace& launched_at);

}  // namespace lanewise::sim
