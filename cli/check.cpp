// lanewise check PROGRAM...
#include "lab/check/check.hpp"
#include "cli/program_options.hpp"
#include "cli/subcommand.hpp"
#include "lab/check/print.hpp"
#include "lab/program/source_text.hpp"
#include "lab/report/console.hpp"

namespace lanewise::cli {
namespace {

exit_code check(command_line words) {
  CLI::App command("Find a CUDA program's faults, with no GPU", "lanewise check");
  program_options given(command, "Source files, or one executable built with -cudart shared");
  lab::check_options options;
  command.add_flag("--profile", options.profile,
                   "Optimise, and count divergence, sectors and bank conflicts by line");
  given.add_limits(options.run);
  options.run.arguments = parse(command, words);

  const lab::report_file destination = given.json_destination();
  lab::check_report report;
  try {
    const lab::built_program program =
        given.build(options.profile ? lab::build_for::counting : lab::build_for::checking);
    std::fputs(
        "lanewise: kernels run on a simulator, so any times that the program prints mean nothing\n",
        stderr);
    lab::console console(lab::console::output::shared);
    report = lab::check(program, options, [&](const std::string& activity) {
      console.progress(lab::printable(activity));
    });
  } catch (const std::runtime_error& failure) {
    report.why_not_judged = failure.what();
  }
  fmt::print(stderr, "{}", lab::check_text(report));
  destination.write(lab::json_text(lab::check_json(report)));
  if (!report.findings.empty()) return exit_code::kernel_at_fault;
  return report.why_not_judged.empty() ? exit_code::all_well : exit_code::could_not_judge;
}

}  // namespace
}  // namespace lanewise::cli

int main(int argc, char** argv) {
  return lanewise::cli::exit_code_of(lanewise::cli::check, argc, argv);
}
