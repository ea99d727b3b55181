#pragma once

#include "cli/exit_code.hpp"
#include "lab/check/check.hpp"

#include <CLI/CLI.hpp>

namespace lanewise::cli {

// lanewise check PROGRAM... The parser writes into it, so it must stay where it is.
class check_command {
 public:
  explicit check_command(CLI::App& parent);
  check_command(const check_command&) = delete;
  check_command& operator=(const check_command&) = delete;

  [[nodiscard]] bool chosen() const { return command_->parsed(); }
  [[nodiscard]] exit_code run(std::vector<std::string> program_arguments);

 private:
  [[nodiscard]] lab::built_program prepare() const;

  CLI::App* command_;
  std::vector<std::string> programs_;
  std::vector<std::string> include_folders_;
  std::vector<std::string> macros_;
  std::string json_path_;
  lab::check_options options_;
};

}  // namespace lanewise::cli
