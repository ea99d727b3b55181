// Environments that put our libraries in front of a program's shared CUDA runtime.
#pragma once

#include "sim/limits.hpp"

#include <filesystem>
#include <map>
#include <string>

namespace lanewise::lab {

using environment = std::map<std::string, std::string>;

environment simulator_environment(const sim::limits& limits, bool profile);
// Lets a program find the runtime that we use ourselves.
environment gpu_environment(const std::filesystem::path& runtime_library);
// Puts the capture library in front of either.
environment with_capture(environment runtime);

}  // namespace lanewise::lab
