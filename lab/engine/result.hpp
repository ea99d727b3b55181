// What the engine found.
#pragma once

#include "lab/engine/fault.hpp"
#include "lab/engine/machine.hpp"
#include "lab/engine/statistics.hpp"
#include "lab/engine/trial.hpp"

#include <optional>
#include <string>
#include <vector>

namespace lanewise::lab {

// One variant, or one ceiling. It was left out, or rejected, or else verified.
struct row {
  std::string name;
  processor runs_on;
  std::string left_out_because = {};
  std::optional<fault> rejection = {};
  clock timed_by = clock::events;
  std::vector<double> times_us = {};        // round by round, from the first; none unless verified
  std::optional<sim::counts> counted = {};  // of one run, if it was simulated
  bool changes_between_runs = false;        // in a captured trial

  [[nodiscard]] bool verified() const { return left_out_because.empty() && !rejection; }
  [[nodiscard]] bool timed() const { return !times_us.empty(); }
  [[nodiscard]] double median_us() const { return median(times_us); }
  [[nodiscard]] speedup over(const row& other) const {
    return speedup_of(other.times_us, times_us);
  }
};

struct trial_result {
  std::string title;
  std::int64_t items = 0;
  std::int64_t bytes = 0;
  std::vector<row> rows = {};                        // in the order of the variants
  std::vector<row> ceilings = {};                    // one for each processor that has a timed row
  std::optional<std::int64_t> simulated_items = {};  // the size behind the rows' counts
  std::optional<row> empty_launch = {};              // in a captured trial

  // The first timed row, if there is one.
  [[nodiscard]] const row* baseline() const;
  [[nodiscard]] bool any_rejected() const;
  [[nodiscard]] double gigabytes_per_second(const row& timed) const;
  // Against the ceiling of the row's own processor. Nothing if that could not be measured.
  [[nodiscard]] std::optional<double> share_of_ceiling(const row& timed) const;
};

}  // namespace lanewise::lab
