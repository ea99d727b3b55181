// The user's files as the host compiler saw them, since a macro may test a result or drop it.
#pragma once

#include "lab/program/compile.hpp"

#include <map>

namespace lanewise::lab {

// Splits the preprocessor's output by its line markers. In each file's text, lines keep their
// numbers. Files are named as in the markers.
std::map<std::string, std::string> files_in_expansion(const std::string& expansion);

class expanded_sources {
 public:
  explicit expanded_sources(build_request request) : request_(std::move(request)) {}

  // It runs the preprocessor, the first time that it is asked. For an executable, or if that fails,
  // the text is the file's own.
  const std::string& text_of(const std::filesystem::path& file);

 private:
  void run_preprocessor();

  build_request request_;
  bool tried_ = false;
  std::map<std::filesystem::path, std::string> texts_;
};

}  // namespace lanewise::lab
