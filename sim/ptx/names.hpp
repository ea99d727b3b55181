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

// Whether this is the kernel's readable name, perhaps without its namespaces or template arguments.
inline bool names_kernel(std::string_view given, std::string_view readable) {
  const auto ends = [=](std::string_view name) {
    return name == given ||
           (name.ends_with(given) && name.substr(0, name.size() - given.size()).ends_with("::"));
  };
  return ends(readable) || ends(readable.substr(0, readable.find('<')));
}

inline bool is_library_kernel(std::string_view readable) {
  return readable.starts_with("cub::") || readable.starts_with("thrust::");
}

}  // namespace lanewise::sim::ptx
