#pragma once

#include "lab/check/report.hpp"
#include "lab/program/compile.hpp"
#include "sim/limits.hpp"

#include <chrono>

namespace lanewise::lab {

struct check_options {
  std::vector<std::string> arguments;
  sim::limits limits;
  bool profile = false;
  std::chrono::seconds time_limit{900};
  std::chrono::seconds host_time_limit{60};  // between two calls of the runtime
};

// Runs a program on the simulator, with our standard streams.
check_report check(const built_program& program, const check_options& options,
                   const std::function<void(const std::string& activity)>& on_progress);

}  // namespace lanewise::lab
