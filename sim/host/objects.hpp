// The bounds of the host's own buffers.
#pragma once

#include "sim/host/hooks.hpp"

#include <string>

namespace lanewise::sim {

struct host_object {
  std::uint64_t address;
  std::uint64_t bytes;
  std::string name;                    // as in "the host's array `totals`"
  const void* allocated_by = nullptr;  // a return address, for a block of the heap
};

// The block of the heap, the static variable, or the local variable of one of the calling thread's
// frames, that holds this address. Nothing unless it is certain. `hooks` may be null.
// It is for one thread at a time.
std::optional<host_object> host_object_at(std::uint64_t address, const host_hooks* hooks);

}  // namespace lanewise::sim
