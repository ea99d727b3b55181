// Reads what the compilers print.
#pragma once

#include "lab/engine/machine.hpp"
#include "lab/program/staged_paths.hpp"

namespace lanewise::lab {

struct diagnostic {
  std::filesystem::path file;
  std::uint64_t line;
  std::string message;
  bool certain;
};

struct does_not_compile : cannot_judge {
  does_not_compile(const std::string& message, std::string first)
      : cannot_judge(message), first_error(std::move(first)) {}

  std::string first_error;  // on one line
};

// `severity` is "error" or "warning".
std::vector<diagnostic> diagnostics_in(const std::string& log, const staged_paths& paths,
                                       const std::string& severity);

// These throw cannot_judge.
[[noreturn]] void explain_failure(const std::string& log, const staged_paths& paths);
[[noreturn]] void explain_full_disk();
void require_narrow_encoding(const std::filesystem::path& source);

}  // namespace lanewise::lab
