#include "cli/check_command.hpp"

#include "lab/check/print.hpp"
#include "lab/program/source_text.hpp"
#include "lab/report/console.hpp"

#include <fmt/format.h>

#include <fstream>

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t largest_source = std::uintmax_t{64} << 20;

bool is_executable(const fs::path& file) {
  std::array<char, 4> start{};
  std::ifstream(file, std::ios::binary).read(start.data(), start.size());
  return std::string_view(start.data(), start.size()) == "\177ELF";
}

void require_readable(const fs::path& file) {
  if (!fs::is_regular_file(file) || !std::ifstream(file)) {
    throw lab::cannot_judge(fmt::format("cannot read {}: {}", file.string(),
                                        fs::is_directory(file) ? "it is a folder"
                                        : fs::exists(file)     ? "it is not a readable file"
                                                               : "there is no such file"));
  }
  if (!is_executable(file) && fs::file_size(file) > largest_source)
    throw lab::cannot_judge(file.string() + " is larger than 64 MiB");
}

}  // namespace

check_command::check_command(CLI::App& parent)
    : command_(parent.add_subcommand("check", "Find a CUDA program's faults, with no GPU")) {
  command_->footer(
      "Arguments after -- go to the program. Its host code runs natively, with no sandbox.");
  command_
      ->add_option("PROGRAM", programs_,
                   "Source files, or one executable built with -cudart shared")
      ->required();
  command_->add_option("-I", include_folders_, "Look for headers in this folder")
      ->type_name("FOLDER")
      ->allow_extra_args(false);
  command_->add_option("-D", macros_, "Define a macro")
      ->type_name("NAME[=VALUE]")
      ->allow_extra_args(false);
  command_->add_flag("--profile", options_.profile,
                     "Optimise, and count divergence, sectors and bank conflicts by line");
  command_->add_option("--json", json_path_, "Also write the report to this file")
      ->type_name("FILE");
  const auto add_limit = [this](const char* flag, const char* unit, const char* meaning,
                                std::uint64_t usual,
                                const std::function<void(std::uint64_t)>& set) {
    command_
        ->add_option_function<std::int64_t>(
            flag, [set](std::int64_t value) { set(static_cast<std::uint64_t>(value)); },
            fmt::format("{} (default: {})", meaning, usual))
        ->type_name(unit)
        ->check(CLI::Range(std::int64_t{1},
                           std::int64_t{1} << (unit == std::string_view("STEPS") ? 60 : 30))
                    .description(""));
  };
  sim::limits& limits = options_.limits;
  add_limit("--memory", "MIB", "The simulated device's memory", limits.memory_bytes >> 20,
            [&limits](auto mib) { limits.memory_bytes = mib << 20; });
  add_limit("--max-ptx", "MIB", "The most PTX in one module", limits.ptx_bytes >> 20,
            [&limits](auto mib) { limits.ptx_bytes = mib << 20; });
  add_limit("--max-steps", "STEPS", "Warp instructions without a block finishing that make a hang",
            limits.steps, [&limits](auto steps) { limits.steps = steps; });
  const auto add_seconds = [&](const char* flag, const char* meaning, std::chrono::seconds& limit) {
    add_limit(flag, "SECONDS", meaning, static_cast<std::uint64_t>(limit.count()),
              [&limit](auto seconds) { limit = std::chrono::seconds(seconds); });
  };
  add_seconds("--timeout", "The longest that the program may run", options_.time_limit);
  add_seconds("--host-timeout", "The longest between two CUDA calls", options_.host_time_limit);
}

lab::built_program check_command::prepare() const {
  std::ranges::for_each(programs_, require_readable);
  if (std::ranges::none_of(programs_, is_executable)) {
    const lab::build_request request{
        {programs_.begin(), programs_.end()},
        {include_folders_.begin(), include_folders_.end()},
        macros_,
        options_.profile ? lab::build_for::counting : lab::build_for::checking};
    return lab::compile(request, [] { std::fputs("lanewise: compiling\n", stderr); });
  }
  if (programs_.size() > 1 || !include_folders_.empty() || !macros_.empty()) {
    throw lab::cannot_judge(
        "an executable is checked alone and as it was built; put its own arguments after --");
  }
  return {fs::absolute(programs_.front())};
}

exit_code check_command::run(std::vector<std::string> program_arguments) {
  options_.arguments = std::move(program_arguments);
  for (const std::string& program : programs_) {
    std::error_code absent;
    if (fs::equivalent(program, json_path_, absent))
      throw lab::cannot_judge("--json would overwrite " + program);
  }
  const lab::json_file destination(json_path_);
  lab::check_report report;
  try {
    const lab::built_program program = prepare();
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
  destination.write(lab::check_json(report));
  if (!report.findings.empty()) return exit_code::kernel_at_fault;
  return report.why_not_judged.empty() ? exit_code::all_well : exit_code::could_not_judge;
}

}  // namespace lanewise::cli
