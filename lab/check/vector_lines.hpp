#pragma once

#include "lab/check/report.hpp"
#include "lab/program/compile.hpp"

namespace lanewise::lab {

// Whether optimised code moves at least this many bytes in one access at this line. It compiles the
// program again, the first time that it is asked.
bool accesses_at_once(const built_program& program, const location& at, unsigned bytes);

}  // namespace lanewise::lab
