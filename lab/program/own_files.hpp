#pragma once

#include "lab/program/build_request.hpp"

namespace lanewise::lab {

// The sources, and then the user's own headers that they include, each once. It follows every
// #include that names a file in the includer's folder, a source's or an -I folder, whatever #if
// stands around it.
std::vector<std::filesystem::path> own_files_of(const build_request& request);

}  // namespace lanewise::lab
