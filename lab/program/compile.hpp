// Builds a user's sources with nvcc, once: the result is kept until one of its inputs changes.
#pragma once

#include "lab/program/diagnostics.hpp"

#include <functional>

namespace lanewise::lab {

struct built_program {
  std::filesystem::path executable;
  staged_paths paths = {};
  build_request request = {};
  std::vector<std::filesystem::path> ptx_files = {};       // for `reading`
  std::vector<diagnostic> unset_variables = {};            // the host compiler's warnings
  std::string messages = {};                               // all that the compilers printed
  std::vector<std::filesystem::path> expanded_files = {};  // for `expanding`, with line markers
};

// Throws cannot_judge with the first error and its line. Calls `on_start` unless the build is
// reused.
built_program compile(const build_request& request, const std::function<void()>& on_start);

}  // namespace lanewise::lab
