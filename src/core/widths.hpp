// Turning a size in bytes, known at run time, into a type.
//
// Each type multiplies the kernels. So the copy of the library that `./dev run` builds defines
// LANEWISE_ONLY_4_BYTE_ITEMS, and has the kernels for the studies' own items and indices alone.
#pragma once

#include <lanewise/detail/item_type.hpp>
#include <lanewise/error.hpp>

#include <cstddef>
#include <cstdint>

namespace lanewise::detail {

#ifdef LANEWISE_ONLY_4_BYTE_ITEMS
inline void require_4_bytes(std::size_t bytes) {
  if (bytes != 4) throw error(error_code::type, "lanewise: this build has only 4-byte items");
}
#endif

// Calls `action` with a zero of the unsigned integer type of 1, 2, 4 or 8 bytes.
template <class Action>
auto with_unsigned(std::size_t bytes, Action action) {
#ifdef LANEWISE_ONLY_4_BYTE_ITEMS
  require_4_bytes(bytes);
  return action(std::uint32_t{});
#else
  switch (bytes) {
    case 1: return action(std::uint8_t{});
    case 2: return action(std::uint16_t{});
    case 4: return action(std::uint32_t{});
    default: return action(std::uint64_t{});
  }
#endif
}

// Calls `action` with a value of this floating-point type.
template <class Action>
void with_float(item_type type, Action action) {
#ifdef LANEWISE_ONLY_4_BYTE_ITEMS
  require_4_bytes(type.bytes);
  action(float{});
#else
  if (type == item_type_of<float16>) return action(float16{});
  if (type == item_type_of<bfloat16>) return action(bfloat16{});
  type == item_type_of<float> ? action(float{}) : action(double{});
#endif
}

}  // namespace lanewise::detail
