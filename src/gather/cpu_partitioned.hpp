#pragma once

#include "gather/cpu_first_bad.hpp"

namespace lanewise::detail::on_cpu {

// Returns false, having done nothing, unless the indices are scattered over a large flat table.
bool gather_partitioned(cpu on, const gather_problem& problem, first_bad& bad);

}  // namespace lanewise::detail::on_cpu
