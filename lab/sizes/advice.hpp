#pragma once

#include "lab/sizes/program_names.hpp"
#include "sim/events/events.hpp"

namespace lanewise::lab {

// The constants whose values, alone or multiplied, give the launch's scalar arguments or its grid.
std::vector<declaration> constants_behind(const sim::event::launch& launch,
                                          const program_names& names);

// Tells how long the rest of a launch will take, and what to --set.
std::string long_launch_text(const sim::event::long_launch& slow, const program_names& names);

}  // namespace lanewise::lab
