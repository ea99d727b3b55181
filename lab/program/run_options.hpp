#pragma once

#include "lab/program/preload.hpp"
#include "lab/program/process.hpp"
#include "sim/limits.hpp"

#include <fmt/format.h>

namespace lanewise::lab {

// How a user's program is run.
struct run_options {
  std::vector<std::string> arguments;
  sim::limits limits;
  std::chrono::seconds time_limit{900};
  std::chrono::seconds host_time_limit{60};  // between two calls of the runtime
  environment variables = {};
  // These two are as in `command`.
  std::filesystem::path output_file = {};
  std::shared_ptr<std::chrono::duration<double>> time_used = {};

  // For `run_program`.
  [[nodiscard]] command to_run(const std::filesystem::path& executable,
                               environment settings) const {
    command what{.arguments = {executable},
                 .environment = std::move(settings),
                 .time_limit = time_limit,
                 .silence_limit = host_time_limit,
                 .output_file = output_file,
                 .time_used = time_used};
    what.environment.insert(variables.begin(), variables.end());
    what.arguments.insert(what.arguments.end(), arguments.begin(), arguments.end());
    return what;
  }

  // Empty unless we stopped it.
  [[nodiscard]] std::string why_stopped(const ending& end) const {
    if (end.way == ending::how::out_of_time)
      return fmt::format("the program was stopped after {} seconds; raise --timeout",
                         time_limit.count());
    if (end.way != ending::how::silent_too_long) return "";
    return fmt::format(
        "the program and its children made no progress with CUDA for {} seconds, and were "
        "stopped; raise --host-timeout",
        host_time_limit.count());
  }
};

}  // namespace lanewise::lab
