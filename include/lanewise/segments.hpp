#pragma once

#include <lanewise/backend.hpp>
#include <lanewise/gather.hpp>
#include <lanewise/view.hpp>

#include <cstdint>

namespace lanewise {

struct segment_options {
  // For offsets that decrease or leave the array. `raise` throws, and on the GPU waits for the
  // stream. `clip` and `skip` confine them, and their segments' results are unspecified.
  index_mode mode = index_mode::raise;
  std::int64_t axis = 0;  // of `values`
};

// Along the axis, out[i] reduces values[offsets[i]] up to, but without, values[offsets[i + 1]].
// Offsets have one axis and any integer type. Results have the types and rules of sum, mean, min
// and max. An empty segment gives 0, an infinity, or the type's limit.
LANEWISE_API void segment_sum(detail::backend on, const detail::input& values,
                              const detail::input& offsets, const detail::output& out,
                              const segment_options& options = {});
LANEWISE_API void segment_mean(detail::backend on, const detail::input& values,
                               const detail::input& offsets, const detail::output& out,
                               const segment_options& options = {});
LANEWISE_API void segment_min(detail::backend on, const detail::input& values,
                              const detail::input& offsets, const detail::output& out,
                              const segment_options& options = {});
LANEWISE_API void segment_max(detail::backend on, const detail::input& values,
                              const detail::input& offsets, const detail::output& out,
                              const segment_options& options = {});

}  // namespace lanewise
