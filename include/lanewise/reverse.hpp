#pragma once

#include <lanewise/backend.hpp>
#include <lanewise/view.hpp>

#include <cstdint>
#include <optional>

namespace lanewise {

struct reverse_options {
  std::optional<std::int64_t> axis = std::nullopt;  // none: reverse the order of all items
};

// out[a, i, b] = in[a, length - 1 - i, b], as numpy.flip. `out` may be `in`.
LANEWISE_API void reverse(detail::backend on, const detail::input& in, const detail::output& out,
                          const reverse_options& options = {});

}  // namespace lanewise
