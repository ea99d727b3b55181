// nvcc passes its arguments through a shell, so it sees only copies and links with plain names.
#pragma once

#include "lab/program/build_request.hpp"

#include <string_view>

namespace lanewise::lab {

class staged_paths {
 public:
  static constexpr const char* macros_header = "macros.h";
  // The host compiler's flags that make __FILE__ name the originals.
  static constexpr const char* file_names_flags = "file_names";

  // Its flags for finding libraries, at the link and when the program starts.
  static constexpr const char* library_folders_flags = "library_folders";

  staged_paths() = default;
  staged_paths(std::filesystem::path folder, const build_request& request);

  // Makes the copies, the links, those flags and, last of all, the header with the request's macros
  // and prelude.
  void create(const build_request& request) const;

  // The user's own path for one that the compiler saw.
  [[nodiscard]] std::filesystem::path original(const std::filesystem::path& seen) const;
  // The same for every path in a message.
  [[nodiscard]] std::string with_originals(std::string_view message) const;

  std::filesystem::path folder;
  // Each is a staged name and its original.
  std::vector<std::pair<std::string, std::filesystem::path>> copies;
  std::vector<std::pair<std::string, std::filesystem::path>> links;  // sources' folders, then -I's
};

}  // namespace lanewise::lab
