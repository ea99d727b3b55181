// Finds the user's own lines for the simulator's places and the host's stacks.
#pragma once

#include "lab/check/expanded_sources.hpp"
#include "lab/check/report.hpp"
#include "lab/check/result_use.hpp"
#include "lab/program/staged_paths.hpp"
#include "sim/events/events.hpp"

#include <mutex>

namespace lanewise::lab {

// Some functions of debug/ are for one thread at a time, and several checks may run at once.
[[nodiscard]] std::unique_lock<std::mutex> lock_debugging_information();

// Empty without debugging information.
call_stack user_calls_in(const sim::event::host_stack& frames, const staged_paths& paths);
std::optional<location> innermost_line(const call_stack& calls, const std::string& role);
// The innermost line of the user's own code. Nothing without debugging information.
std::optional<location> user_line_in(const sim::event::host_stack& frames,
                                     const staged_paths& paths, const std::string& role);
std::optional<location> location_of(const sim::event::place& place, const staged_paths& paths);

// What the source does in the end with what the runtime's function returned, there or in the
// wrappers that return it in turn.
result_use final_use_of_result(std::string function, const sim::event::host_stack& frames,
                               const staged_paths& paths, expanded_sources& sources);

}  // namespace lanewise::lab
