// Takes in the flags that a user gives for nvcc, which passes its arguments through a shell.
#pragma once

#include "lab/program/build_request.hpp"

namespace lanewise::lab {

// Each may hold several words. Those that the request has a field for go there. Throws cannot_judge
// for one that would undo our own, or if a shell would read anything into the request's flags.
void add_nvcc_flags(const std::vector<std::string>& flags, build_request& request);

}  // namespace lanewise::lab
