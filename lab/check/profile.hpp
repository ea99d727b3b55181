// Sets each line's memory traffic against its ideal, and says what would bring it closer.
#pragma once

#include "lab/check/report.hpp"

namespace lanewise::lab {

// Merges it with the line's other traffic of the same kind, array and width.
void add_traffic(const sim::event::traffic& more, line_counts& line);

// Most waste first, and among lines that waste little, most instructions.
std::vector<const line_counts*> ranked_lines(const check_report& report);

std::string_view name_of(sim::event::traffic::kind kind);
// Empty if it is close to its ideal.
std::string advice_for(const sim::event::traffic& one);

// The ranking, with the advice.
std::string profile_text(const check_report& report);

}  // namespace lanewise::lab
