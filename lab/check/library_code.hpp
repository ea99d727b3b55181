// Tells the user's own files from those of the system and of CUDA.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace lanewise::lab {

// Where the host compiler says that it looks for system headers. None if it cannot be asked.
const std::set<std::string>& system_include_folders();

bool is_library_code(const std::filesystem::path& file);

}  // namespace lanewise::lab
