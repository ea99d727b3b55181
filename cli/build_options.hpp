// The flags that are handed on to the compiler and the linker.
#pragma once

#include "lab/program/build_request.hpp"

#include <CLI/CLI.hpp>

namespace lanewise::cli {

// The parser writes into it, so it must stay where it is.
class build_options {
 public:
  explicit build_options(CLI::App& command);
  build_options(const build_options&) = delete;
  build_options& operator=(const build_options&) = delete;

  [[nodiscard]] bool any_given() const;
  // With no sources yet. Throws cannot_judge for a flag that cannot be handed on.
  [[nodiscard]] lab::build_request request() const;

 private:
  std::vector<std::string> include_folders_;
  std::vector<std::string> macros_;
  std::vector<std::string> libraries_;
  std::vector<std::string> library_folders_;
  std::vector<std::string> nvcc_flags_;
  std::string standard_;
};

}  // namespace lanewise::cli
