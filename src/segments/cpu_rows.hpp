#pragma once

#include "segments/problem.hpp"

namespace lanewise::detail::on_cpu {

// Bags, and segments of more than single items. It confines bad offsets.
void reduce_segments_of_rows(cpu on, const segment_problem& problem);

}  // namespace lanewise::detail::on_cpu
