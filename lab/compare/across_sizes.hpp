// What shows only when the reports for all the values of --vary are laid side by side.
#pragma once

#include "lab/compare/report.hpp"
#include "lab/sizes/sweep.hpp"

#include <map>

namespace lanewise::lab {

using reports_by_value = std::map<std::int64_t, compare_report>;

// A value does not pass if it lacks a pair that was compared at another value.
void require_the_same_pairs(const reports_by_value& reports, sweep& done);

// The notes that only some values have, each with those values.
std::vector<std::string> notes_by_value(const reports_by_value& reports, const std::string& name);

}  // namespace lanewise::lab
