// Which bytes of a buffer are a struct's padding, and so need never be written.
#pragma once

#include "debug/object.hpp"
#include "sim/device.hpp"

namespace lanewise::sim {

// Gives each buffer the type of the kernel's parameter that points into it.
void learn_item_types(global_memory& memory, const debug::signature& kernel,
                      std::span<const std::uint64_t> parameter_offsets,
                      std::span<const std::byte> parameters);

// The first byte of an undefined run, [first, end), that is not padding; or `end`.
std::uint64_t skip_padding(const device& gpu, const storage& buffer, std::uint64_t first,
                           std::uint64_t end);

}  // namespace lanewise::sim
