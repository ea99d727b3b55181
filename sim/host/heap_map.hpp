// The live blocks of the heap. Any thread may use it, and it never uses the heap itself.
#pragma once

#include "sim/host/hooks.hpp"

namespace lanewise::sim::host {

// Once, before the first block is added.
void start_heap_map();

// The thread must be muted. A block is left out if there is no memory to note it in.
void add_block(const heap_block& block);
// Takes no lock if no block starts there.
std::optional<heap_block> remove_block(std::uint64_t address);
std::optional<heap_block> block_holding(std::uint64_t address);

}  // namespace lanewise::sim::host
