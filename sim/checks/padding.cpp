#include "sim/checks/padding.hpp"

#include <algorithm>

namespace lanewise::sim {
namespace {

// With no type to go by: padding is shorter than the widest item beside it, and is either left
// alone or copied from a local struct.
bool looks_like_padding(const device& gpu, const storage& buffer, std::uint64_t first,
                        std::uint64_t bytes) {
  const origin_id id = buffer.undefined_at(first, 1).origin;
  return bytes < buffer.writer.widest_store &&
         (id == never_read || bytes % 4 != 0 || gpu.origins[id].from == origin::source::stack);
}

}  // namespace

void learn_item_types(global_memory& memory, const debug::signature& kernel,
                      std::span<const std::uint64_t> parameter_offsets,
                      std::span<const std::byte> parameters) {
  for (std::size_t i = 0; i < std::min(kernel.parameters.size(), parameter_offsets.size()); ++i) {
    for (const debug::field& one : kernel.parameters[i]->fields) {
      std::uint64_t address = 0;
      const std::uint64_t offset = parameter_offsets[i] + one.offset;
      if (one.pointee == nullptr || offset + sizeof(address) > parameters.size()) continue;
      std::memcpy(&address, &parameters[offset], sizeof(address));
      if (storage* buffer = memory.near(address); buffer != nullptr && buffer->holds(address, 1))
        buffer->item_types.emplace(one.pointee, address % one.pointee->bytes);
    }
  }
}

std::uint64_t skip_padding(const device& gpu, const storage& buffer, std::uint64_t first,
                           std::uint64_t end) {
  const auto& types = buffer.item_types;
  // A pointer to bytes, or to void, says nothing of what is stored through it.
  const bool typed =
      std::ranges::any_of(types, [](const auto& items) { return items.first->bytes > 1; });
  if (!typed) return looks_like_padding(gpu, buffer, first, end - first) ? end : first;
  const auto uses_first = [&](const auto& items) {
    const auto& [type, start] = items;
    return type->bytes == 1 || type->uses((first + type->bytes - start) % type->bytes);
  };
  while (first < end && !std::ranges::all_of(types, uses_first)) ++first;
  return first;
}

}  // namespace lanewise::sim
