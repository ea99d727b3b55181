// The runtime's ways of describing a copy. Graphs' nodes take them too.
#pragma once

#include "sim/runtime/runtime.hpp"

namespace lanewise::sim {

copy flat_copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind);
copy copy_from(const cudaMemcpy3DParms* parameters);
copy copy_to_symbol(context& state, const void* symbol, const void* source, std::size_t bytes,
                    std::size_t offset, cudaMemcpyKind kind);
copy copy_from_symbol(context& state, void* target, const void* symbol, std::size_t bytes,
                      std::size_t offset, cudaMemcpyKind kind);

}  // namespace lanewise::sim
