#pragma once

#include "lab/compare/report.hpp"

namespace lanewise::lab {

struct program_run {
  built_program program;
  run_options options;
  std::string label = "the program";  // for sentences, as in "run 2" or "old.cu"
};

struct compare_options {
  std::vector<std::string> kernels;  // variants, as "a" or "a+b"; none to work them out
  float_tolerance tolerance;
  double timing_seconds = 10;
  std::uint64_t most_snapshot_bytes = std::uint64_t{16} << 30;
  std::uint64_t most_shapes = 32;  // of each kernel
};

struct gpu_identity {
  std::string name;
  unsigned architecture = 0;  // as in 90; 0 with no GPU
};

gpu_identity identify_gpu();

// Records each run, pairs the kernels, and replays each group. With several runs, it compares those
// with the first. What is found before a failure stays in `report`.
void compare(std::span<const program_run> runs, const compare_options& options,
             const compare_listener& listener, compare_report& report);

}  // namespace lanewise::lab
