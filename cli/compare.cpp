// lanewise compare PROGRAM...
#include "lab/compare/compare.hpp"
#include "cli/program_options.hpp"
#include "cli/subcommand.hpp"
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

void add_flags(CLI::App& command, lab::compare_options& options) {
  const auto set_kernels = [&options](const std::string& list) {
    options.kernels = lab::kernel_names_in(list);
    if (options.kernels.empty()) throw CLI::ValidationError("--kernels", "expected names");
  };
  command
      .add_option_function<std::string>("--kernels", set_kernels,
                                        "Compare these, with the first as the baseline")
      ->type_name("A,B,...");
  add_number(command, "--tolerance", "SHARE",
             "Floats match within this share of the buffer's largest magnitude",
             options.tolerance.relative, 1);
  add_number(command, "--absolute-tolerance", "NUMBER", "Or within this",
             options.tolerance.absolute, 1e308);
  add_number(command, "--time-limit", "SECONDS", "The longest to time each group of kernels",
             options.timing_seconds, 86400);
  add_limit(command, "--max-snapshot", "MIB", "The most memory to save to disk",
            options.most_snapshot_bytes >> 20,
            [&options](auto mib) { options.most_snapshot_bytes = mib << 20; });
}

exit_code compare(command_line words) {
  if (words.size() == 3 && words[1] == std::string_view(lab::replay_flag)) {
    lab::serve_replay(words[2]);
    return exit_code::all_well;
  }
  CLI::App command("Tell whether a program's kernels agree, and which is faster",
                   "lanewise compare");
  program_options given(command, "Source files");
  std::string html_path;
  command.add_option("--html", html_path, "Also write the report as a page with plots")
      ->type_name("FILE");
  lab::compare_options options;
  add_flags(command, options);
  given.add_limits(options.run);
  options.run.arguments = parse(command, words);

  const lab::report_file json_file = given.json_destination();
  const lab::report_file html_file = given.destination(html_path);
  html_file.require_apart_from(json_file);
  lab::console console(lab::console::output::shared);
  lab::compare_report report;
  report.tolerance = options.tolerance;
  try {
    const lab::gpu_identity gpu = lab::identify_gpu();
    report.gpu = gpu.name;
    const lab::built_program program = given.build(lab::build_for::comparing, gpu.architecture);
    std::fputs(
        "lanewise: the program's launches are being recorded, so any times that it prints mean "
        "nothing\n",
        stderr);
    lab::compare(
        program, options,
        [&](const std::string& activity) { console.progress(lab::printable(activity)); }, report);
  } catch (const std::runtime_error& failure) {
    report.why_not_judged = failure.what();
  }
  json_file.write(lab::json_text(lab::compare_json(report)));
  html_file.write(lab::compare_page(report, given.first_program()).html());
  console.print(lab::compare_text(report));
  if (!report.why_not_judged.empty())
    fmt::print(stderr, "lanewise: {}\n", lab::printable(report.why_not_judged));
  if (report.any_wrong()) return exit_code::kernel_at_fault;
  return report.why_not_judged.empty() ? exit_code::all_well : exit_code::could_not_judge;
}

}  // namespace
}  // namespace lanewise::cli

int main(int argc, char** argv) {
  return lanewise::cli::exit_code_of(lanewise::cli::compare, argc, argv);
}
