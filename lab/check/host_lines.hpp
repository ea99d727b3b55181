// Finds the user's own lines for the simulator's places and the host's stacks.
#pragma once

#include "lab/check/report.hpp"
#include "lab/program/staged_paths.hpp"
#include "sim/events/events.hpp"

namespace lanewise::lab {

// The innermost line of the user's own code. Nothing without debugging information.
std::optional<location> user_line_in(const sim::event::host_stack& frames,
                                     const staged_paths& paths, const std::string& role);
std::optional<location> location_of(const sim::event::place& place, const staged_paths& paths);

// Whether the source drops what the runtime's function returned, there or in the wrappers that
// return it in turn.
bool drops_result(std::string function, const sim::event::host_stack& frames,
                  const staged_paths& paths);

}  // namespace lanewise::lab
