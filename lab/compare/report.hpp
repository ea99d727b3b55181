// What `lanewise compare` found.
#pragma once

#include "lab/compare/machine_code.hpp"
#include "lab/compare/replay.hpp"

namespace lanewise::lab {

struct compared_step {
  std::string name;
  capture::launch_record launch;
  std::filesystem::path file;
  std::uint64_t line;
  compiled_kernel code;
};

struct judged_shape {
  std::string baseline;  // as in "n = 255, grid 4, block 64"
  std::string candidate;
  std::optional<fault> difference;
};

// A kernel, or a sequence of them.
struct compared_kernel {
  std::string name;
  std::vector<compared_step> steps;
  std::string run = {};  // its label, if there were several
  std::string why_paired = {};
  bool paired_by_name = false;  // with other names, a difference would not have made it wrong
  bool lost_its_scalars =
      false;  // the program gave it others than the baseline's, which it got here
  std::vector<judged_shape> shapes = {};  // of a candidate; the first is the one that was timed
};

// Two that might have been variants, but differ.
struct unpaired_kernels {
  std::string baseline;
  std::string candidate;
  std::string doubt;
  bool by_name;  // with other names, they would have been a wrong pair
};

struct shape_left_out {
  std::string kernel;
  std::string shape;
  std::string why;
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
    const std::vector<compared_step>& steps = kernels[candidate].steps;
    if (steps.front().code.instructions.empty()) return std::nullopt;
    return std::ranges::equal(steps, kernels.front().steps, [](const auto& one, const auto& other) {
      return one.code.instructions == other.code.instructions;
    });
  }
};

struct compare_report {
  std::string gpu;                                    // empty on the simulator
  unsigned architecture = sim::default_architecture;  // as in 90: the GPU's, or the simulator's
  float_tolerance tolerance;
  std::vector<compared_group> groups;
  std::vector<std::string> set_up;
  std::vector<unpaired_kernels> unpaired;
  std::vector<shape_left_out> left_out;
  std::vector<std::string> notes;
  bool any_launch = false;
  simulator_log simulator;
  std::string why_not_judged;  // empty if there is a pair, and the whole run was seen

  // The first reason is the report's error, and any others are notes.
  void could_not_judge(const std::string& why) {
    if (why_not_judged.empty())
      why_not_judged = why;
    else
      notes.push_back(why);
  }

  void add_set_up(const std::string& kernel, const std::string& why) {
    set_up.push_back(kernel);
    notes.push_back(kernel + " is taken for set-up: " + why);
  }

  [[nodiscard]] bool any_pair() const {
    return std::ranges::any_of(groups,
                               [](const compared_group& one) { return one.kernels.size() > 1; });
  }

  [[nodiscard]] bool any_wrong() const {
    return std::ranges::any_of(groups, [](const compared_group& one) {
      return one.kernels.size() > 1 && one.outcome.cold.any_rejected();
    });
  }
};

}  // namespace lanewise::lab
