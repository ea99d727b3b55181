// A checked call of sum, mean, min, max, argmin or argmax is a reduction_problem.
#pragma once

#include "core/problems.hpp"

namespace lanewise::detail {

namespace on_cpu {
void reduce(cpu on, const reduction_problem& problem);
// The same, but a mean is left as the sum that core/means.hpp divides.
void reduce_undivided(cpu on, const reduction_problem& problem);
}  // namespace on_cpu

namespace on_gpu {
void reduce(gpu_call& call, const reduction_problem& problem);
}  // namespace on_gpu

}  // namespace lanewise::detail
