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

// It does not fail if the reader has left, since the exit code and the files are still wanted.
void tell(const std::string& message) {
  std::fprintf(stderr, "lanewise: %s\n", lab::printable(message).c_str());
}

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
             "Floats match within this share of the buffer's largest magnitude. Unless it is "
             "given, 16-bit floats may also differ in their last place",
             options.tolerance.relative, 1);
  add_number(command, "--absolute-tolerance", "NUMBER", "Or within this",
             options.tolerance.absolute, 1e308);
  add_number(command, "--time-limit", "SECONDS", "The longest to time each group of kernels",
             options.timing_seconds, 86400);
  add_limit(command, "--max-snapshot", "MIB", "The most memory to save to disk",
            options.most_snapshot_bytes >> 20,
            [&options](auto mib) { options.most_snapshot_bytes = mib << 20; });
}

// What is found before a failure stays in the report.
lab::compare_report build_and_compare(const program_options& given,
                                      const lab::compare_options& options, lab::console& console) {
  lab::compare_report report;
  report.architecture = options.run.limits.architecture;
  report.tolerance = options.tolerance;
  try {
    const lab::gpu_identity gpu = lab::identify_gpu();
    report.gpu = gpu.name;
    if (gpu.architecture != 0) report.architecture = gpu.architecture;
    const lab::built_program program = given.build(lab::build_for::comparing, gpu.architecture);
    tell("the program's launches are being recorded, so any times that it prints mean nothing");
    lab::compare(
        program, options,
        [&](const std::string& activity) { console.progress(lab::printable(activity)); }, report);
  } catch (const std::runtime_error& failure) {
    report.why_not_judged = failure.what();
  }
  return report;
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
  options.tolerance.follows_type = command.count("--tolerance") == 0;

  const lab::report_file json_file = given.json_destination();
  const lab::report_file html_file = given.destination(html_path);
  html_file.require_apart_from(json_file);
  const lab::interruption_guard until_reported;
  lab::console console(lab::console::output::shared);
  const lab::compare_report report = build_and_compare(given, options, console);
  bool judged = report.why_not_judged.empty();
  const auto deliver = [&judged](const std::function<void()>& write) {
    try {
      write();
    } catch (const std::runtime_error& failure) {
      tell(failure.what());
      judged = false;
    }
  };
  deliver([&] { json_file.write(lab::json_text(lab::compare_json(report))); });
  deliver([&] { html_file.write(lab::compare_page(report, given.first_program()).html()); });
  deliver([&] { console.print(lab::compare_text(report)); });
  if (!report.why_not_judged.empty()) tell(report.why_not_judged);
  if (report.any_wrong()) return exit_code::kernel_at_fault;
  return judged ? exit_code::all_well : exit_code::could_not_judge;
}

}  // namespace
}  // namespace lanewise::cli

int main(int argc, char** argv) {
  return lanewise::cli::exit_code_of(lanewise::cli::compare, argc, argv);
}
