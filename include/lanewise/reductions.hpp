#pragma once

#include <lanewise/backend.hpp>
#include <lanewise/view.hpp>

#include <cstdint>
#include <optional>

namespace lanewise {

// `out` has the shape of `in` with the axis removed or kept as 1. With no axis it is one item.
struct reduction_options {
  std::optional<std::int64_t> axis = std::nullopt;  // none: reduce all items
};

// Integers and bools add into int64_t (uint64_t if unsigned) and wrap. Half types add in float,
// into their own type or float. An empty sum is 0.
LANEWISE_API void sum(detail::backend on, const detail::input& in, const detail::output& out,
                      const reduction_options& options = {});

// The sum divided by the count. Integers and bools give double. Half types are divided in float,
// into their own type or float. An empty mean is 0.
LANEWISE_API void mean(detail::backend on, const detail::input& in, const detail::output& out,
                       const reduction_options& options = {});

// Into the input's type. NaN wins, -0 is below +0, and an empty axis throws.
LANEWISE_API void min(detail::backend on, const detail::input& in, const detail::output& out,
                      const reduction_options& options = {});
LANEWISE_API void max(detail::backend on, const detail::input& in, const detail::output& out,
                      const reduction_options& options = {});

// Into int64_t. NaN wins, the zeros tie, the lowest position wins a tie, and an empty axis throws.
LANEWISE_API void argmin(detail::backend on, const detail::input& in, const detail::output& out,
                         const reduction_options& options = {});
LANEWISE_API void argmax(detail::backend on, const detail::input& in, const detail::output& out,
                         const reduction_options& options = {});

}  // namespace lanewise
