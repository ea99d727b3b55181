// The variants that --kernels names.
#pragma once

#include "lab/compare/sequences.hpp"

#include <span>

namespace lanewise::lab {

// Each name is a kernel's, or a sequence such as "a+b". With several runs, each run has one, and a
// single name serves for all. Throws cannot_judge for a kernel that was not launched.
planned_group pair_by_name(const recording& made, std::span<const std::string> names,
                           std::span<const std::string> run_labels);

}  // namespace lanewise::lab
