// Finds the program's own code behind a call that the C or C++ library made for it.
#pragma once

#include "sim/host/hooks.hpp"

namespace lanewise::sim::host {

// Once, before the others.
void locate_standard_libraries();

[[nodiscard]] bool is_in_standard_library(const void* code);

// These unwind the stack, which takes microseconds. The thread must be muted.

// `code` itself, unless it is in a standard library and something else called that.
const void* caller_in_program(const void* code);
// Without the frames of the standard libraries.
call_stack callers_in_program();

}  // namespace lanewise::sim::host
