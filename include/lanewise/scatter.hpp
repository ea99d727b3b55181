// The reverse of gather: putting values into an array at given indices.
#pragma once

#include <lanewise/backend.hpp>
#include <lanewise/gather.hpp>
#include <lanewise/view.hpp>

#include <cstdint>
#include <optional>

namespace lanewise {

struct scatter_options {
  std::optional<std::int64_t> axis = std::nullopt;  // none: index the table as if it were flat
  // An index that names no slot is left out. If `raise` throws, `out` has not been written.
  index_mode mode = index_mode::raise;
};

// `out` becomes `table`, but for out[a, indices[i], b] = values[a, i, b]. It may be `table` itself.
// `values` has the table's type, and either the shape that `gather` would give, or one item. The
// last of equal indices wins.
LANEWISE_API void scatter(detail::backend on, const detail::input& table,
                          const detail::input& indices, const detail::input& values,
                          const detail::output& out, const scatter_options& options = {});

// Each slot that is named gets the true sum of its old value and all that lands on it, rounded once
// as by `exact_sum`. So the bits do not depend on the order of the indices. Integers wrap.
LANEWISE_API void scatter_add(detail::backend on, const detail::input& table,
                              const detail::input& indices, const detail::input& values,
                              const detail::output& out, const scatter_options& options = {});

// The old value takes part. NaN wins, and -0 is below +0.
LANEWISE_API void scatter_min(detail::backend on, const detail::input& table,
                              const detail::input& indices, const detail::input& values,
                              const detail::output& out, const scatter_options& options = {});
LANEWISE_API void scatter_max(detail::backend on, const detail::input& table,
                              const detail::input& indices, const detail::input& values,
                              const detail::output& out, const scatter_options& options = {});

struct bincount_options {
  index_mode mode = index_mode::raise;
};

// out[k] is how many indices name slot k. `out` has one axis, of int64_t.
LANEWISE_API void bincount(detail::backend on, const detail::input& indices,
                           const detail::output& out, const bincount_options& options = {});

// `scatter_add` along the first axis of a table of zeros. `out` has the type of `weights`, and may
// have further axes: each index then has a row of weights.
LANEWISE_API void bincount(detail::backend on, const detail::input& indices,
                           const detail::input& weights, const detail::output& out,
                           const bincount_options& options = {});

}  // namespace lanewise
