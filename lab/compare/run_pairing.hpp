// Decides what to compare between runs of a program, or between two versions of it.
#pragma once

#include "lab/compare/sequences.hpp"

#include <span>

namespace lanewise::lab {

struct run_pairing {
  std::vector<planned_group> groups;
  std::vector<std::pair<std::size_t, std::string>>
      set_up;  // a kernel, and why it is taken for that
  std::vector<std::string> not_judged;
};

// `labels` names each run. The first is the baseline.
run_pairing pair_across_runs(const recording& made, std::span<const std::string> labels,
                             bool are_versions);

}  // namespace lanewise::lab
