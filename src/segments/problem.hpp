// A checked call of a segment reduction, as the back ends receive it.
#pragma once

#include "core/problems.hpp"

#include <optional>

namespace lanewise::detail {

// `reduce` has one row, which the offsets cut into `segments`.
struct segment_problem {
  reduction_problem reduce;
  const void* offsets;
  item_type offset_type;
  std::int64_t segments;
  bool raises;
};

namespace on_cpu {
std::optional<bad_index> reduce_segments(cpu on, const segment_problem& problem);
}  // namespace on_cpu

namespace on_gpu {
std::optional<bad_index> reduce_segments(gpu_call& call, const segment_problem& problem);
}  // namespace on_gpu

}  // namespace lanewise::detail
