// Turning a size in bytes, known at run time, into a type.
#pragma once

#include <lanewise/detail/item_type.hpp>

#include <cstddef>
#include <cstdint>

namespace lanewise::detail {

// Calls `action` with a zero of the unsigned integer type of 1, 2, 4 or 8 bytes.
template <class Action>
auto with_unsigned(std::size_t bytes, Action action) {
  switch (bytes) {
    case 1: return action(std::uint8_t{});
    case 2: return action(std::uint16_t{});
    case 4: return action(std::uint32_t{});
    default: return action(std::uint64_t{});
  }
}

// Calls `action` with a value of this floating-point type.
template <class Action>
void with_float(item_type type, Action action) {
  if (type == item_type_of<float16>) return action(float16{});
  if (type == item_type_of<bfloat16>) return action(bfloat16{});
  type == item_type_of<float> ? action(float{}) : action(double{});
}

}  // namespace lanewise::detail
