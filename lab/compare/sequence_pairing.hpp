// Finds sequences of kernels that do the job of one kernel, or of another sequence, in one run.
#pragma once

#include "lab/compare/sequences.hpp"

namespace lanewise::lab {

// A group has at most one single kernel, since those are paired with each other in any case.
std::vector<planned_group> pair_sequences(const recording& made);

}  // namespace lanewise::lab
