// A bag is `gather` along the first axis and then a segment reduction, with no array in between.
#pragma once

#include <lanewise/backend.hpp>
#include <lanewise/gather.hpp>
#include <lanewise/view.hpp>

namespace lanewise {

struct bag_options {
  // For the indices. Under `skip`, padding takes no part in its bag. A bad offset throws under
  // `raise`, and is clipped under any other mode.
  index_mode mode = index_mode::raise;
};

// out[i] reduces the rows table[indices[k]], for k from offsets[i] up to, but without,
// offsets[i + 1]. Results have the types and rules of the segment reductions.
LANEWISE_API void bag_sum(detail::backend on, const detail::input& table,
                          const detail::input& indices, const detail::input& offsets,
                          const detail::output& out, const bag_options& options = {});
LANEWISE_API void bag_mean(detail::backend on, const detail::input& table,
                           const detail::input& indices, const detail::input& offsets,
                           const detail::output& out, const bag_options& options = {});
LANEWISE_API void bag_max(detail::backend on, const detail::input& table,
                          const detail::input& indices, const detail::input& offsets,
                          const detail::output& out, const bag_options& options = {});

// Row k is first multiplied by weights[k]. The table and the weights have one floating-point type.
LANEWISE_API void bag_sum(detail::backend on, const detail::input& table,
                          const detail::input& indices, const detail::input& offsets,
                          const detail::input& weights, const detail::output& out,
                          const bag_options& options = {});

}  // namespace lanewise
