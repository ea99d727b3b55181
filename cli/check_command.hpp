#pragma once

#include "cli/exit_code.hpp"
#include "cli/program_options.hpp"
#include "lab/check/check.hpp"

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
  CLI::App* command_;
  program_options program_;
  lab::check_options options_;
};

}  // namespace lanewise::cli
