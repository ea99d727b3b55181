// Means on the GPU: any kernel that sums, and then one that divides.
#pragma once

#include "core/means.hpp"

#include <lanewise/detail/launch.cuh>

namespace lanewise::detail::on_gpu {

template <class Counts>
__global__ void divide_kernel(mean_divider divider, std::int64_t results, Counts counts) {
  if (grid_rank() < results) divider.divide(grid_rank(), counts(grid_rank()));
}

// `sum(sums)` must queue the reduction of the problem that it is given, whose reducer
// with_value_reducer gives, and return false if there will be nothing to divide. `counts(slot)`
// runs on the device, and says how many items a result has.
template <class Counts, class Sum>
void sum_and_divide(gpu_call& call, const reduction_problem& problem, std::int64_t results,
                    const Counts& counts, const Sum& sum) {
  constexpr int threads = 256;
  const std::size_t bytes = mean_divider::scratch_bytes(problem, results);
  const mean_divider divider(problem, bytes > 0 ? call.scratch(bytes) : nullptr);
  if (!sum(divider.sums_of(problem))) return;
  launch(call, divide_kernel<Counts>, {divide_up(results, threads), threads}, divider, results,
         counts);
}

}  // namespace lanewise::detail::on_gpu
