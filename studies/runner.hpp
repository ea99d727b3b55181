#pragma once

#include "lab/engine/engine.hpp"
#include "studies/study.hpp"

#include <functional>
#include <optional>

namespace lanewise::studies {

// The studies index with int.
inline constexpr std::int64_t most_items = std::int64_t{1} << 30;
// The host memory that the hungriest study takes, with its expected results and its ceiling.
inline constexpr std::int64_t host_bytes_per_item = 40;

struct run_options {
  std::optional<std::int64_t> items;  // in place of each experiment's own sizes
  bool managed_memory = false;
  lab::timing_options timing = {};
};

struct awkward_outcome {
  int setups = 0;
  lab::engine::known_faults faults;
};

// Verifies every variant at the sizes and block shapes where kernels tend to break.
awkward_outcome verify_awkward(lab::engine& judge, const experiment& subject, bool managed_memory);

// Gives each table to `on_table` as it is finished, with the number of setups verified before it.
void run(lab::engine& judge, const study& subject, const run_options& options,
         const std::function<void(const lab::trial_result&, int awkward_setups)>& on_table);

}  // namespace lanewise::studies
