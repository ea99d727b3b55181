// The flags of `check` that say what to judge, and which reports to write beside the text.
#pragma once

#include "cli/program_options.hpp"
#include "lab/check/check.hpp"

namespace lanewise::cli {

// The parser writes into it and into `options`, so both must stay where they are.
class report_options {
 public:
  // Adds --kernel, --allow-no-launch, --html, --sarif and --project-root.
  report_options(CLI::App& command, lab::check_options& options);
  report_options(const report_options&) = delete;
  report_options& operator=(const report_options&) = delete;

  // For after parsing. Throws cannot_judge if a report could not be written, or would overwrite
  // another.
  void open(const program_options& given);

  // Writes the page and the SARIF, if they were asked for. Tells standard error of each that
  // fails, and then returns false.
  [[nodiscard]] bool write(const lab::check_report& report) const;

 private:
  std::string html_path_;
  std::string sarif_path_;
  std::string project_root_;
  std::string program_;
  lab::report_file html_{{}};
  lab::report_file sarif_{{}};
};

}  // namespace lanewise::cli
