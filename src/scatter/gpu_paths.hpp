// The ways of scattering on the GPU, among which gpu.cu chooses. Each needs at least one index.
#pragma once

#include "scatter/problem.hpp"

namespace lanewise::detail::on_gpu {

// For narrow rows of aligned items of 1, 2, 4 or 8 bytes. It sweeps the whole table.
void scatter_by_buckets(gpu_call& call, const scatter_problem& problem);

}  // namespace lanewise::detail::on_gpu
