#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

namespace lanewise::sim {

// Whether a source file is CUDA's or the system's, and so not where a user's fault is to be shown.
inline bool is_library_path(std::string_view path) {
  constexpr std::array folders{"/include/cccl/",
                               "/include/cub/",
                               "/include/thrust/",
                               "/include/cuda/std/",
                               "/include/cuda/__",
                               "/include/crt/",
                               "/include/cooperative_groups",
                               "-linux/include/",
                               "/include/c++/",
                               "/lib/gcc/"};
  if (path.empty() || path.starts_with("/usr/include/")) return true;
  if (std::ranges::any_of(folders,
                          [&](auto folder) { return path.find(folder) != std::string_view::npos; }))
    return true;
  std::error_code unreadable;
  return exists(std::filesystem::path(path).replace_filename("cuda_runtime_api.h"), unreadable);
}

}  // namespace lanewise::sim
