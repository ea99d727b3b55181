#pragma once

#include "debug/object.hpp"
#include "lab/check/report.hpp"
#include "lab/program/compile.hpp"

namespace lanewise::lab {

// The calls on a stack, innermost first.
using host_frames = std::vector<debug::address>;

// The innermost line of the user's own code. Nothing without debugging information.
std::optional<location> user_line_in(const host_frames& frames, const staged_paths& paths);

// Whether the source drops what the runtime's function returned, there or in the wrappers that
// return it in turn.
bool drops_result(std::string function, const host_frames& frames, const staged_paths& paths);

}  // namespace lanewise::lab
