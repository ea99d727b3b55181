// Puts what the simulator and the host compiler found into the report, at the user's own lines.
#pragma once

#include "lab/check/vector_lines.hpp"
#include "sim/events/events.hpp"

namespace lanewise::lab {

// Gives a finding these calls and their test case, unless it has them already.
void add_host_calls(const sim::event::host_stack& frames, const staged_paths& paths,
                    check_finding& made);

// One that depends on the width of an access may be dropped, or become a blind spot.
void add_finding(const sim::event::finding& one, const staged_paths& paths, vector_lines& vectors,
                 check_report& report);

// A warning that is not certain becomes a note.
void add_unset_variables(const built_program& program, check_report& report);

}  // namespace lanewise::lab
