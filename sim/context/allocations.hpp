// Allocating and freeing.
#pragma once

#include "sim/context/context.hpp"

namespace lanewise::sim {

void require_memory_pools(const context& state);

// These return 0 for no bytes.
std::uint64_t allocate(context& state, memory_kind kind, std::uint64_t bytes);
std::uint64_t allocate_in_stream(context& state, std::uint64_t bytes, handle stream);
// Its address is fixed now, and its memory is there only once the node has run.
allocation allocation_node(context& state, std::uint64_t bytes);

void free_memory(context& state, std::uint64_t address, bool pinned);
void free_in_stream(context& state, std::uint64_t address, handle stream);
deallocation deallocation_node(context& state, std::uint64_t address);

void register_host_memory(context& state, void* memory, std::uint64_t bytes);
void unregister_host_memory(context& state, std::uint64_t address);

void free_all_but_pools(context& state);
// Notes each place that has allocated again and again between launches, and freed nothing.
void note_leaks(context& state);

}  // namespace lanewise::sim
