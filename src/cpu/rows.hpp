#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lanewise::detail::on_cpu {

// Calls `action` with the row size: as a constant where it is a common one, so that copying a row
// compiles to a move and not to a call.
template <class Action>
auto with_row_size(std::int64_t row_bytes, Action action) {
  switch (row_bytes) {
    case 1: return action(std::integral_constant<std::size_t, 1>{});
    case 2: return action(std::integral_constant<std::size_t, 2>{});
    case 3: return action(std::integral_constant<std::size_t, 3>{});
    case 4: return action(std::integral_constant<std::size_t, 4>{});
    case 8: return action(std::integral_constant<std::size_t, 8>{});
    default: return action(static_cast<std::size_t>(row_bytes));
  }
}

}  // namespace lanewise::detail::on_cpu
