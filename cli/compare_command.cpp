#include "cli/compare_command.hpp"

#include "lab/compare/kernel_source.hpp"
#include "lab/compare/print.hpp"
#include "lab/program/source_text.hpp"
#include "lab/report/console.hpp"

namespace lanewise::cli {
namespace {

void add_number(CLI::App& command, const char* flag, const char* unit, const char* meaning,
                double& number, double most) {
  const auto set = [&number, flag, most](double given) {
    if (std::isnan(given) || given < 0 || given > most)
      throw CLI::ValidationError(
          flag, fmt::format("expected a number from 0 to {}, got {}", most, given));
    number = given;
  };
  command.add_option_function<double>(flag, set, fmt::format("{} (default: {})", meaning, number))
      ->type_name(unit);
}

}  // namespace

compare_command::compare_command(CLI::App& parent)
    : command_(parent.add_subcommand(
          "compare", "Tell whether a program's kernels agree, and which is faster")),
      program_(*command_, "Source files") {
  command_->add_option("--html", html_path_, "Also write the report as a page with plots")
      ->type_name("FILE");
  const auto set_kernels = [this](const std::string& list) {
    options_.kernels = lab::kernel_names_in(list);
    if (options_.kernels.empty()) throw CLI::ValidationError("--kernels", "expected names");
  };
  command_
      ->add_option_function<std::string>("--kernels", set_kernels,
                                         "Compare these, with the first as the baseline")
      ->type_name("A,B,...");
  add_number(*command_, "--tolerance", "SHARE",
             "Floats match within this share of the buffer's largest magnitude",
             options_.tolerance.relative, 1);
  add_number(*command_, "--absolute-tolerance", "NUMBER", "Or within this",
             options_.tolerance.absolute, 1e308);
  add_number(*command_, "--time-limit", "SECONDS", "The longest to time each group of kernels",
             options_.timing_seconds, 86400);
  add_limit(*command_, "--max-snapshot", "MIB", "The most memory to save to disk",
            options_.most_snapshot_bytes >> 20,
            [this](auto mib) { options_.most_snapshot_bytes = mib << 20; });
  program_.add_limits(options_.run);
}

exit_code compare_command::run(std::vector<std::string> program_arguments) {
  options_.run.arguments = std::move(program_arguments);
  const lab::report_file json_file = program_.json_destination();
  const lab::report_file html_file = program_.destination(html_path_);
  html_file.require_apart_from(json_file);
  lab::console console(lab::console::output::shared);
  lab::compare_report report;
  report.tolerance = options_.tolerance;
  try {
    const lab::gpu_identity gpu = lab::identify_gpu();
    report.gpu = gpu.name;
    const lab::built_program program = program_.build(lab::build_for::comparing, gpu.architecture);
    std::fputs(
        "lanewise: the program's launches are being recorded, so any times that it prints mean "
        "nothing\n",
        stderr);
    lab::compare(
        program, options_,
        [&](const std::string& activity) { console.progress(lab::printable(activity)); }, report);
  } catch (const std::runtime_error& failure) {
    report.why_not_judged = failure.what();
  }
  json_file.write(lab::json_text(lab::compare_json(report)));
  html_file.write(lab::compare_page(report, program_.first_program()).html());
  console.print(lab::compare_text(report));
  if (!report.why_not_judged.empty())
    fmt::print(stderr, "lanewise: {}\n", lab::printable(report.why_not_judged));
  if (report.any_wrong()) return exit_code::kernel_at_fault;
  return report.why_not_judged.empty() ? exit_code::all_well : exit_code::could_not_judge;
}

}  // namespace lanewise::cli
