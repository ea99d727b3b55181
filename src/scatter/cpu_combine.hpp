// Applies a batch of updates in order. Only this part of a direct scatter depends on the items'
// type, the rule and the instruction set.
#pragma once

#include "scatter/cpu_updates.hpp"

namespace lanewise::detail::on_cpu {

// Row `rows[i]` of `out` takes the values at `values + places[i] * all.value_pitch_bytes`.
struct update_batch {
  std::byte* out;
  const std::byte* values;
  const std::int64_t* rows;
  const std::uint16_t* places;
  std::int64_t count;
};

using combiner = void (*)(const updates& all, const update_batch& batch);

combiner combiner_for(const updates& all);

}  // namespace lanewise::detail::on_cpu
