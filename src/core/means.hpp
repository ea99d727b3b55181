// A mean is a sum and then a division, so it needs no reducing kernels of its own.
#pragma once

#include "core/problems.hpp"
#include "core/reducers.hpp"

#include <cstdint>

namespace lanewise::detail {

// For a problem whose operation is `mean`, with any number of results:
//   1. Find `scratch_bytes(problem, results)` of memory, which is often none.
//   2. Reduce `mean_divider(problem, scratch).sums_of(problem)`. with_value_reducer gives its
//   reducer.
//   3. Call `divide(slot, count)` once for each result.
// On the GPU, sum_and_divide of reduce/means.cuh takes all three steps.
class mean_divider {
 public:
  // Halves are divided before they are narrowed. Any other sum lies where its mean will.
  static std::size_t scratch_bytes(const reduction_problem& problem, std::int64_t results) {
    return narrows(problem) ? static_cast<std::size_t>(results) * sizeof(float) : 0;
  }

  mean_divider(const reduction_problem& problem, void* scratch)
      : sums_(narrows(problem) ? scratch : problem.out),
        out_(problem.out),
        out_kind_(problem.out_type.kind),
        out_bytes_(static_cast<int>(problem.out_type.bytes)),
        has_integer_sums_(!problem.in_type.is_float() && !adds_in_double(problem)) {}

  [[nodiscard]] reduction_problem sums_of(reduction_problem problem) const {
    if (narrows(problem)) problem.out_type = item_type_of<float>;
    problem.out = sums_;
    return problem;
  }

  // The mean of no items is their sum, 0.
  LANEWISE_HOST_DEVICE void divide(std::int64_t slot, std::int64_t count) const {
    if (count < 1) count = 1;
    if (out_bytes_ == sizeof(double)) {
      const double sum = has_integer_sums_
                             ? static_cast<double>(static_cast<const std::int64_t*>(sums_)[slot])
                             : static_cast<const double*>(sums_)[slot];
      static_cast<double*>(out_)[slot] = sum / static_cast<double>(count);
      return;
    }
    const float mean = static_cast<const float*>(sums_)[slot] / static_cast<float>(count);
    if (out_bytes_ == sizeof(float)) {
      static_cast<float*>(out_)[slot] = mean;
    } else if (out_kind_ == item_kind::brain_float) {
      static_cast<bfloat16*>(out_)[slot] = bfloat16(mean);
    } else {
      static_cast<float16*>(out_)[slot] = float16(mean);
    }
  }

 private:
  static bool narrows(const reduction_problem& problem) {
    return problem.out_type.bytes == sizeof(float16);
  }

  void* sums_;
  void* out_;
  item_kind out_kind_;
  int out_bytes_;
  bool has_integer_sums_;
};

}  // namespace lanewise::detail
