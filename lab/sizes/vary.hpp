// Builds and runs a program for each value of one name, which is in its text or its arguments.
#pragma once

#include "lab/program/compile.hpp"
#include "lab/program/run_options.hpp"
#include "lab/sizes/sweep.hpp"

namespace lanewise::lab {

// Judges one run, whose arguments, limits and output are in the options. It need not tell a run
// that was too slow from others with no verdict.
using size_judge =
    std::function<size_result(std::int64_t value, const built_program&, const run_options&)>;

struct variation {
  std::string selector;   // as for program_names::select, or else {selector} is in an argument
  sweep_plan plan;        // with no values for the awkward ones
  build_request request;  // with no sources for an executable
  run_options run;
  std::function<built_program(const build_request&)> build;
  std::function<void(const std::string&)> tell;
};

// Throws cannot_judge if the name is not the program's, or if the program does not build as it is.
sweep vary(const variation& what, const size_judge& judge);

}  // namespace lanewise::lab
