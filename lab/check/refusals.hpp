// Judges the calls that the runtime failed: ignoring one is a finding, and handling it is a note.
#pragma once

#include "lab/check/event_log.hpp"
#include "lab/check/report.hpp"
#include "lab/program/compile.hpp"

namespace lanewise::lab {

// Returns the line of the last one that the program handled, which may be why it failed.
std::optional<location> add_refusals(const std::vector<logged_refusal>& refusals,
                                     const built_program& program, bool program_failed,
                                     check_report& report);

}  // namespace lanewise::lab
