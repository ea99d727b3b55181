// Moves are compiled for each access width, not for each item type.
#pragma once

#include "core/widths.hpp"

#include <lanewise/detail/packet.cuh>

#include <cstdint>

namespace lanewise::detail::on_gpu {

// Calls `action` with a zero of the widest word that divides both addresses and the row size.
template <class Action>
void with_widest_word(const void* in, const void* out, std::int64_t row_bytes, Action action) {
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(in) |
                              reinterpret_cast<std::uintptr_t>(out) |
                              static_cast<std::uintptr_t>(row_bytes);
#ifndef LANEWISE_ONLY_4_BYTE_ITEMS
  if (bits % widest_access == 0) return action(uint4{});
#endif
  with_unsigned(bits & -bits, action);
}

}  // namespace lanewise::detail::on_gpu
