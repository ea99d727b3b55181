// What `lanewise compare` found.
#pragma once

#include "lab/compare/machine_code.hpp"
#include "lab/compare/replay.hpp"

namespace lanewise::lab {

struct compared_kernel {
  std::string name;
  std::string why_paired;
  capture::launch_record launch;
  std::filesystem::path file;
  std::uint64_t line;
  compiled_kernel code = {};
};

// A baseline with its candidates, or a kernel alone. Rows are in the order of the kernels.
struct compared_group {
  std::vector<compared_kernel> kernels;
  replay_outcome outcome;

  [[nodiscard]] const row& cold(std::size_t kernel) const { return outcome.cold.rows[kernel]; }
  // Null unless it was timed.
  [[nodiscard]] const row* warm(std::size_t kernel) const {
    const std::vector<row>& rows = outcome.warm.rows;
    return kernel < rows.size() && rows[kernel].timed() ? &rows[kernel] : nullptr;
  }

  // Null if the candidate agrees with the baseline.
  [[nodiscard]] const row* at_fault(std::size_t candidate) const {
    return cold(0).rejection ? &cold(0) : cold(candidate).rejection ? &cold(candidate) : nullptr;
  }

  [[nodiscard]] bool too_short(std::size_t kernel) const {
    constexpr double least_multiple = 1.5;
    const std::optional<row>& empty = outcome.cold.empty_launch;
    return cold(kernel).timed() && empty && empty->timed() &&
           cold(kernel).median_us() < least_multiple * empty->median_us();
  }

  // Nothing without cuobjdump.
  [[nodiscard]] std::optional<bool> same_machine_code(std::size_t candidate) const {
    const std::vector<std::string>& code = kernels[candidate].code.instructions;
    return code.empty() ? std::nullopt : std::optional(code == kernels.front().code.instructions);
  }
};

struct compare_report {
  std::string gpu;                                    // empty on the simulator
  unsigned architecture = sim::default_architecture;  // as in 90: the GPU's, or the simulator's
  float_tolerance tolerance;
  std::vector<compared_group> groups;
  std::vector<std::string> set_up;
  std::vector<std::string> notes;
  simulator_log simulator;
  std::string why_not_judged;  // empty if there is a pair, and the whole run was seen

  [[nodiscard]] bool any_wrong() const {
    return std::ranges::any_of(groups, [](const compared_group& one) {
      return one.kernels.size() > 1 && one.outcome.cold.any_rejected();
    });
  }
};

}  // namespace lanewise::lab
