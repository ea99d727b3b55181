// The registers and stack that a GPU would give a program's functions. PTX does not show them.
#pragma once

#include "lab/program/compile.hpp"
#include "sim/events/events.hpp"

namespace lanewise::lab {

// From the messages of `ptxas -v`.
sim::event::resources resources_in(const std::string& messages);

// It compiles the program again, the first time that it is asked. The answer is empty for an
// executable, or if that fails.
sim::event::resources resources_of(const built_program& program, unsigned architecture);

}  // namespace lanewise::lab
