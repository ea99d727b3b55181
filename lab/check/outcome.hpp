// Judges the way in which a run ended: the program's fault, or no verdict.
#pragma once

#include "lab/check/event_log.hpp"
#include "lab/check/report.hpp"
#include "lab/program/compile.hpp"
#include "lab/program/run_options.hpp"

namespace lanewise::lab {

struct run_outcome {
  std::optional<ending> own_ending = {};  // nothing if the program did not end by itself
  std::string why_cut_short = {};
  bool needs_launch = true;  // to be judged

  [[nodiscard]] bool failed() const { return own_ending && !own_ending->succeeded(); }
};

run_outcome outcome_of(const ending& end, const event_log& log, const run_options& options);

void add_outcome(const run_outcome& outcome, const event_log& log, const built_program& program,
                 const std::optional<location>& last_refusal, check_report& report);

}  // namespace lanewise::lab
