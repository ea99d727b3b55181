#include "gpu/reduce_segments.cuh"
#include "gpu/tuning.hpp"

namespace lanewise::detail::on_gpu {

std::optional<bad_index> reduce_segments(gpu_call& call, const segment_problem& problem) {
  std::optional<bad_index> bad;
  with_value_reducer(problem.reduce, [&](const auto& reducer) {
    bad = reduce_segments<segment_tuning>(call, reducer, problem);
  });
  return bad;
}

}  // namespace lanewise::detail::on_gpu
