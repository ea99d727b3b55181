// A checked call of an exact sum is a reduction_problem.
#pragma once

#include "core/problems.hpp"

namespace lanewise::detail {

namespace on_cpu {
void exact_sum(cpu on, const reduction_problem& problem);
void exact_add(cpu on, const reduction_problem& whole, std::int64_t* state);
}  // namespace on_cpu

namespace on_gpu {
void exact_sum(gpu_call& call, const reduction_problem& problem);
void exact_add(gpu_call& call, const reduction_problem& whole, std::int64_t* state);
void exact_state_to_host(gpu_call& call, const reduction_problem& whole, std::int64_t* state);
void exact_round(const gpu_call& call, const std::int64_t* state, void* out, item_type out_type);
}  // namespace on_gpu

}  // namespace lanewise::detail
