#pragma once

#include "lab/check/report.hpp"
#include "lab/program/compile.hpp"

namespace lanewise::lab {

// A file and an offset in it, for each call on a stack, innermost first.
using host_frames = std::vector<std::pair<std::string, std::uint64_t>>;

struct user_line {
  location at;
  bool calls_directly;  // whether nothing but CUDA's thin wrappers lies between it and the runtime
};

// The innermost line of the user's own code, by addr2line. Nothing without debugging information.
std::optional<user_line> user_line_in(const host_frames& frames, const staged_paths& paths);

}  // namespace lanewise::lab
