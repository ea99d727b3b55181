#pragma once

#include "cli/exit_code.hpp"
#include "cli/program_options.hpp"
#include "lab/compare/compare.hpp"

namespace lanewise::cli {

// lanewise compare PROGRAM... The parser writes into it, so it must stay where it is.
class compare_command {
 public:
  explicit compare_command(CLI::App& parent);
  compare_command(const compare_command&) = delete;
  compare_command& operator=(const compare_command&) = delete;

  [[nodiscard]] bool chosen() const { return command_->parsed(); }
  [[nodiscard]] exit_code run(std::vector<std::string> program_arguments);

 private:
  CLI::App* command_;
  program_options program_;
  std::string html_path_;
  lab::compare_options options_;
};

}  // namespace lanewise::cli
