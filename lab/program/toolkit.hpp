// Finds the parts of CUDA that a user's program is built and run with.
#pragma once

#include <filesystem>

namespace lanewise::lab {

// The one that CUDACXX names, or else the first that suits our runtime. Throws cannot_judge.
std::filesystem::path find_nvcc();

// The shared runtime that we use ourselves.
std::filesystem::path runtime_library();

}  // namespace lanewise::lab
