// A view of the file system in which some of the user's headers have other text.
//
// The folders that lead to the user's files are made anew, and hold links to all else. So every
// relative #include, even one with "..", finds what it did before.
#pragma once

#include "lab/program/build_request.hpp"

namespace lanewise::lab {

class overlay {
 public:
  // It makes nothing under `root` unless the request replaces a file that is included.
  overlay(std::filesystem::path root, const build_request& request);

  // Where a folder of the user's appears. The path is absolute.
  [[nodiscard]] std::filesystem::path path_of(const std::filesystem::path& folder) const;
  [[nodiscard]] std::string contents_of(const std::filesystem::path& file) const;

 private:
  void fill(const std::filesystem::path& folder) const;

  std::filesystem::path root_;
  const build_request& request_;
  bool is_made_ = false;
};

}  // namespace lanewise::lab
