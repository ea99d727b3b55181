// Exact sums over a short axis, where rounding an exact_total for each result would take longer
// than adding its items.
#pragma once

#include "exact/problem.hpp"

namespace lanewise::detail::on_cpu {

bool has_short_axis(const reduction_problem& problem);
void sum_short_axis(cpu on, const reduction_problem& problem);

}  // namespace lanewise::detail::on_cpu
