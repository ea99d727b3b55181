#pragma once

#include "lab/check/report.hpp"
#include "lab/program/compile.hpp"
#include "lab/program/run_options.hpp"

namespace lanewise::lab {

struct check_options {
  run_options run;
  bool profile = false;
};

// Runs a program on the simulator, with our standard streams.
check_report check(const built_program& program, const check_options& options,
                   const std::function<void(const std::string& activity)>& on_progress);

}  // namespace lanewise::lab
