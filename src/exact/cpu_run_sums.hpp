#pragma once

#include "cpu/workers.hpp"
#include "exact/problem.hpp"

namespace lanewise::detail::on_cpu {

// Correctly rounded sums along the last axis, for some slabs. Each lane of a vector keeps a
// bounded_sum, so it needs the default_float_environment. The axis has 8 to 1,024 items, and the
// output has the input's type or a wider one.
void sum_runs(const reduction_problem& problem, range slabs);

}  // namespace lanewise::detail::on_cpu
