// A checked call of a segment reduction or of a bag, as the back ends receive it.
#pragma once

#include "core/index_list.hpp"
#include "core/problems.hpp"

#include <optional>

namespace lanewise::detail {

// Under `raise` the indices have all been found good. One that names no row is a row of zeros under
// `fill`, and takes no part under `skip`.
struct bag_contents {
  index_list indices;
  const void* weights;  // one for each index, of the table's type; or null
};

// `reduce.in` is [outer, length, inner], and `reduce.out` is [outer, segments, inner].
struct segment_problem {
  reduction_problem reduce;
  const void* offsets;
  item_type offset_type;
  std::int64_t segments;
  bool raises;
  std::optional<bag_contents> bags = std::nullopt;  // then `outer` is 1

  // What the offsets count: the indices of bags, or else the rows themselves.
  [[nodiscard]] std::int64_t members() const {
    return bags ? bags->indices.count : reduce.split.length;
  }
  [[nodiscard]] bool has_single_items() const {
    return !bags && reduce.split.outer == 1 && reduce.split.inner == 1;
  }
};

// Both return the first bad offset, under `raise`.
namespace on_cpu {
std::optional<bad_index> reduce_segments(cpu on, const segment_problem& problem);
}  // namespace on_cpu

namespace on_gpu {
std::optional<bad_index> reduce_segments(gpu_call& call, const segment_problem& problem);
}  // namespace on_gpu

}  // namespace lanewise::detail
