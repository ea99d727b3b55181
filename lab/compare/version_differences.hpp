// A replay gives both versions of a program the baseline's memory, and runs each launch once. So it
// cannot show that the versions feed a kernel differently. This finds that in the recording.
#pragma once

#include "lab/compare/sequences.hpp"
#include "lab/compare/tolerance.hpp"

namespace lanewise::lab {

// For a baseline and its candidate. Empty, or words that complete "the versions differ, since".
std::string difference_between_versions(const recording& made, const planned_group& group,
                                        const float_tolerance& tolerance);

}  // namespace lanewise::lab
