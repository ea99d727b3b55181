#pragma once

#include "sim/limits.hpp"

#include <map>
#include <string>

namespace lanewise::lab {

// The environment under which a program that links the shared CUDA runtime gets the simulator.
std::map<std::string, std::string> simulator_environment(const sim::limits& limits, bool profile);

}  // namespace lanewise::lab
