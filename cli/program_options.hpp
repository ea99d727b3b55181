// The flags of the commands that build and run a user's program.
#pragma once

#include "lab/program/compile.hpp"
#include "lab/program/run_options.hpp"
#include "lab/report/report_file.hpp"

#include <CLI/CLI.hpp>

namespace lanewise::cli {

// Adds a flag for a whole number from 1 up.
void add_limit(CLI::App& command, const char* flag, const char* unit, const char* meaning,
               std::uint64_t usual, const std::function<void(std::uint64_t)>& set);

// The parser writes into it, so it must stay where it is.
class program_options {
 public:
  program_options(CLI::App& command, const char* what_programs_are);
  program_options(const program_options&) = delete;
  program_options& operator=(const program_options&) = delete;

  // And --arch, which also decides what `build` compiles for.
  void add_limits(lab::run_options& options);

  [[nodiscard]] const std::string& first_program() const { return programs_.front(); }
  // Refuses the path of one of the program's own files.
  [[nodiscard]] lab::report_file destination(const std::string& path) const;
  [[nodiscard]] lab::report_file json_destination() const { return destination(json_path_); }

  // An executable is taken as it is, unless it is for comparing.
  [[nodiscard]] lab::built_program build(lab::build_for purpose,
                                         unsigned gpu_architecture = 0) const;

 private:
  CLI::App& command_;
  std::vector<std::string> programs_;
  std::vector<std::string> include_folders_;
  std::vector<std::string> macros_;
  std::string json_path_;
  std::optional<unsigned> architecture_;  // if one was asked for
};

}  // namespace lanewise::cli
