#pragma once

#include "lab/compare/report.hpp"

namespace lanewise::lab {

struct compare_options {
  run_options run;
  std::vector<std::string> kernels;  // none to pair them by their parameters
  float_tolerance tolerance;
  double timing_seconds = 10;
  std::uint64_t most_snapshot_bytes = std::uint64_t{16} << 30;
};

struct gpu_identity {
  std::string name;
  unsigned architecture = 0;  // as in 90; 0 with no GPU
};

gpu_identity identify_gpu();

// Runs the program once, pairs its kernels, and replays each group. What is found before a failure
// stays in `report`.
void compare(const built_program& program, const compare_options& options,
             const engine::listener& on_progress, compare_report& report);

}  // namespace lanewise::lab
