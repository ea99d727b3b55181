#pragma once

#include <string>
#include <string_view>

namespace lanewise::sim::ptx {

// As c++filt prints it, but for nvcc's internal namespace.
std::string demangled(std::string_view mangled);
// The same, without the return type or the parameters.
std::string readable_name(std::string_view mangled);
// Without its scopes.
std::string variable_name(std::string_view mangled);

inline bool is_library_kernel(std::string_view readable) {
  return readable.starts_with("cub::") || readable.starts_with("thrust::");
}

}  // namespace lanewise::sim::ptx
