#pragma once

#include "lab/compare/group_judge.hpp"

namespace lanewise::lab {

// Pairs and judges the kernels of a single run, with no help from the user.
void judge_ladder(const recording& made, group_judge& judge, compare_report& report);

}  // namespace lanewise::lab
