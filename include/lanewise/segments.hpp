#pragma once

#include <lanewise/backend.hpp>
#include <lanewise/gather.hpp>
#include <lanewise/view.hpp>

namespace lanewise {

struct segment_options {
  // For offsets that decrease or leave the array. `raise` throws, and on the GPU waits for the
  // stream. `clip` confines them, and their segments' results are unspecified. There is no other.
  index_mode mode = index_mode::raise;
};

// out[i] reduces values[offsets[i]] up to, but without, values[offsets[i + 1]]. All three arrays
// have one axis, and offsets any integer type. Results have the types and rules of sum, min and
// max. An empty segment gives 0, an infinity, or the type's limit.
LANEWISE_API void segment_sum(detail::backend on, const detail::input& values,
                              const detail::input& offsets, const detail::output& out,
                              const segment_options& options = {});
LANEWISE_API void segment_min(detail::backend on, const detail::input& values,
                              const detail::input& offsets, const detail::output& out,
                              const segment_options& options = {});
LANEWISE_API void segment_max(detail::backend on, const detail::input& values,
                              const detail::input& offsets, const detail::output& out,
                              const segment_options& options = {});

}  // namespace lanewise
