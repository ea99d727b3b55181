#pragma once

#include <lanewise/backend.hpp>
#include <lanewise/view.hpp>

#include <cstdint>
#include <optional>

namespace lanewise {

// What becomes of an index outside [0, length). No mode reads or writes out of bounds.
enum class index_mode {
  raise,  // negatives count from the end; others throw. On the GPU, waits for the stream
  wrap,   // takes the index modulo the length
  clip,   // takes the nearest end, so negatives become 0
  fill,   // negatives count from the end; others give zero bytes
  skip,   // it is padding, and so is a negative: gives zero bytes, and is left out of a bag
};

struct gather_options {
  std::optional<std::int64_t> axis = std::nullopt;  // none: index the table as if it were flat
  index_mode mode = index_mode::raise;
};

// out[a, i, b] = table[a, indices[i], b], as numpy.take. Indices have any integer type and shape.
LANEWISE_API void gather(detail::backend on, const detail::input& table,
                         const detail::input& indices, const detail::output& out,
                         const gather_options& options = {});

}  // namespace lanewise
