// Everything outside the request that decides what a build gives.
#pragma once

#include "lab/program/preload.hpp"

#include <set>
#include <vector>

namespace lanewise::lab {

// The variables of our environment that nvcc and the host compiler read. Lists of folders are made
// absolute, since the compilers run elsewhere.
environment compiler_variables();

// A text that changes when nvcc, the host compiler or those variables do.
std::string compiler_identity(const std::filesystem::path& nvcc);

// From a makefile rule, as -MD writes it.
std::vector<std::filesystem::path> prerequisites(const std::string& rule);

// Makes the preprocessor print the folders that it searches.
inline constexpr const char* list_search_folders_flag = "-Xcompiler=-Xpreprocessor,-v";
// Removes those lists from the log, and returns their folders.
std::set<std::filesystem::path> take_search_folders(std::string& log);

// The paths that do not exist, and at which a new header could be found in place of one that was
// read. Relative paths are from `build_folder`.
std::set<std::filesystem::path> places_for_shadowing(
    const std::vector<std::filesystem::path>& files_read,
    std::set<std::filesystem::path> search_folders, const std::filesystem::path& build_folder);

}  // namespace lanewise::lab
