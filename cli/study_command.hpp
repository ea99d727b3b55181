#pragma once

#include "cli/exit_code.hpp"
#include "studies/runner.hpp"

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

namespace lanewise::cli {

// lanewise study [NAME]. The parser writes into it, so it must stay where it is.
class study_command {
 public:
  explicit study_command(CLI::App& parent);
  study_command(const study_command&) = delete;
  study_command& operator=(const study_command&) = delete;

  [[nodiscard]] bool chosen() const { return command_->parsed(); }
  // With no GPU, the process starts again with these arguments, on the simulator.
  [[nodiscard]] exit_code run(char** arguments) const;

 private:
  [[nodiscard]] std::vector<studies::study> chosen_studies() const;

  CLI::App* command_;
  std::string name_;
  std::string json_path_;
  std::string html_path_;
  studies::run_options options_;
};

}  // namespace lanewise::cli
