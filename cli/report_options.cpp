#include "cli/report_options.hpp"

#include "lab/check/page.hpp"
#include "lab/check/sarif.hpp"

namespace lanewise::cli {
namespace {

bool write_or_tell(const lab::report_file& destination, const std::string& report) {
  try {
    destination.write(report);
    return true;
  } catch (const lab::cannot_judge& failure) {
    std::fprintf(stderr, "lanewise: %s\n", failure.what());
    return false;
  }
}

std::string why_not_a_name(const std::string& name) {
  return name.empty() || name.find('\n') != std::string::npos ? "expected a kernel's name" : "";
}

}  // namespace

report_options::report_options(CLI::App& command, lab::check_options& options) {
  command.add_option("--kernel", options.kernels, "Check only this kernel; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->check(why_not_a_name);
  command.add_flag("--allow-no-launch", options.allow_no_launch,
                   "Judge a run that launches no kernel, such as a host-only test");
  command.add_option("--html", html_path_, "Also write the report as a page, with drawings")
      ->type_name("FILE");
  command.add_option("--sarif", sarif_path_, "Also write the report as SARIF 2.1.0")
      ->type_name("FILE");
  command
      .add_option("--project-root", project_root_,
                  "What SARIF's paths are relative to (default: the Git work tree, or this folder)")
      ->type_name("FOLDER")
      ->check(CLI::ExistingDirectory.description(""));
}

void report_options::open(const program_options& given) {
  program_ = given.first_program();
  html_ = given.destination(html_path_);
  sarif_ = given.destination(sarif_path_);
  const lab::report_file json = given.json_destination();
  html_.require_apart_from(json);
  sarif_.require_apart_from(json);
  sarif_.require_apart_from(html_);
}

bool report_options::write(const lab::check_report& report) const {
  bool written = true;
  if (!html_path_.empty()) written &= write_or_tell(html_, lab::check_page(report, program_));
  if (!sarif_path_.empty()) {
    const std::filesystem::path root = project_root_.empty() ? lab::project_root_of(program_)
                                                             : std::filesystem::path(project_root_);
    written &= write_or_tell(sarif_, lab::check_sarif(report, program_, root));
  }
  return written;
}

}  // namespace lanewise::cli
