// What an executable or a shared library is made of. For one thread at a time.
#pragma once

#include "debug/object.hpp"

#include <set>

namespace lanewise::debug {

// The shared libraries that it names itself, as in "libcudart.so.13".
std::vector<std::string> libraries_needed_by(const std::string& file);

// Its sources, and the headers that declare something in it. None without -g.
std::set<std::string> source_files_of(const std::string& file);

// The linker's name for the function that holds an instruction. Empty if the file is stripped.
std::string function_symbol_at(const address& code);

// For each of `calls_at`, the name of the type that its function returns, without aliases.
std::vector<std::string> result_types_at(const address& code);

}  // namespace lanewise::debug
