#include "cli/check_command.hpp"

#include "lab/check/print.hpp"
#include "lab/program/source_text.hpp"
#include "lab/report/console.hpp"

namespace lanewise::cli {

check_command::check_command(CLI::App& parent)
    : command_(parent.add_subcommand("check", "Find a CUDA program's faults, with no GPU")),
      program_(*command_, "Source files, or one executable built with -cudart shared") {
  command_->add_flag("--profile", options_.profile,
                     "Optimise, and count divergence, sectors and bank conflicts by line");
  program_.add_limits(options_.run);
}

exit_code check_command::run(std::vector<std::string> program_arguments) {
  options_.run.arguments = std::move(program_arguments);
  const lab::report_file destination = program_.json_destination();
  lab::check_report report;
  try {
    const lab::built_program program =
        program_.build(options_.profile ? lab::build_for::counting : lab::build_for::checking);
    std::fputs(
        "lanewise: kernels run on a simulator, so any times that the program prints mean nothing\n",
        stderr);
    lab::console console(lab::console::output::shared);
    report = lab::check(program, options_, [&](const std::string& activity) {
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

}  // namespace lanewise::cli
