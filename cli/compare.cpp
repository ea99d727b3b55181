// lanewise compare PROGRAM...
#include "lab/compare/compare.hpp"
#include "cli/program_options.hpp"
#include "cli/subcommand.hpp"
#include "lab/compare/across_sizes.hpp"
#include "lab/compare/print.hpp"
#include "lab/program/kernel_source.hpp"
#include "lab/program/source_text.hpp"
#include "lab/report/console.hpp"
#include "lab/sizes/print.hpp"

#include <ranges>
#include <set>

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
      .add_option_function<std::string>(
          "--kernels", set_kernels,
          "Compare these, with the first as the baseline. A+B is a sequence of kernels")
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
  add_limit(command, "--max-shapes", "COUNT",
            "The most launch shapes and sets of scalars to record for each kernel",
            options.most_shapes, [&options](auto count) { options.most_shapes = count; });
}

// The flags that make several runs, to be compared with each other.
struct run_choices {
  std::vector<std::string> values;  // of --runs
  std::string other_version;

  [[nodiscard]] std::size_t count() const {
    return other_version.empty() ? std::max<std::size_t>(values.size(), 1) : 2;
  }
};

void add_run_flags(CLI::App& command, run_choices& choices) {
  const auto set_values = [&choices](const std::string& list) {
    for (const auto value : std::views::split(list, ','))
      choices.values.emplace_back(value.begin(), value.end());
    if (choices.values.size() < 2 || std::ranges::count(choices.values, "") > 0)
      throw CLI::ValidationError("--runs", "expected two or more values, as in 1,2,3");
  };
  CLI::Option* runs = command.add_option_function<std::string>(
      "--runs", set_values,
      "Run the program once for each value, and compare the runs with the first. The value "
      "replaces {run} in the arguments, or else is the last argument");
  runs->type_name("A,B,...");
  command
      .add_option("--against", choices.other_version,
                  "Compare with this version of the first source file, which is the baseline")
      ->type_name("FILE")
      ->check(CLI::ExistingFile.description(""))
      ->excludes(runs)
      ->excludes("--vary");
}

std::vector<std::string> arguments_for_run(std::vector<std::string> arguments,
                                           const std::string& value) {
  constexpr std::string_view mark = "{run}";
  bool placed = false;
  for (std::string& word : arguments) {
    for (auto at = word.find(mark); at != std::string::npos;
         at = word.find(mark, at + value.size())) {
      word.replace(at, mark.size(), value);
      placed = true;
    }
  }
  if (!placed) arguments.push_back(value);
  return arguments;
}

// Builds and compares what the command line asks for. What is found before a failure is kept.
class comparison_job {
 public:
  comparison_job(const program_options& given, const run_choices& choices,
                 const lab::compare_options& options, const lab::run_options& run,
                 lab::console& console)
      : given_(given), choices_(choices), options_(options), run_(run), console_(console) {
    report_.architecture = run.limits.architecture;
    report_.tolerance = options.tolerance;
  }

  void run() {
    try {
      gpu_ = lab::identify_gpu();
      report_.gpu = gpu_.name;
      if (gpu_.architecture != 0) report_.architecture = gpu_.architecture;
      given_.varies() ? compare_at_each_size() : compare_once();
    } catch (const std::runtime_error& failure) {
      report_.why_not_judged = failure.what();
    }
  }

  [[nodiscard]] const lab::compare_report& report() const { return report_; }
  [[nodiscard]] const std::optional<lab::sweep>& sweep() const { return sweep_; }

 private:
  [[nodiscard]] std::vector<lab::program_run> runs_of(const lab::built_program& program,
                                                      const lab::run_options& run) const {
    if (!choices_.other_version.empty()) {
      std::vector<std::string> sources = given_.programs();
      sources.front() = choices_.other_version;
      return {{given_.build(lab::build_for::comparing, gpu_.architecture, sources), run,
               sources.front()},
              {program, run, given_.first_program()}};
    }
    if (choices_.values.empty()) return {{program, run}};
    std::vector<lab::program_run> runs;
    for (const std::string& value : choices_.values)
      runs.emplace_back(program, run, "run " + value).options.arguments =
          arguments_for_run(run.arguments, value);
    return runs;
  }

  void compare_into(lab::compare_report& report, std::span<const lab::program_run> runs) {
    const auto on_progress = [this](const std::string& activity) {
      console_.progress(lab::printable(activity));
    };
    std::set<std::string> slow_kernels;
    const auto advise = [&](const sim::event::long_launch& slow) {
      if (!given_.varies() && slow_kernels.insert(slow.launch.kernel).second)
        tell(given_.advice_on(slow));
    };
    lab::compare(runs, options_, {on_progress, advise}, report);
  }

  void compare_once() {
    const auto runs = runs_of(given_.build(lab::build_for::comparing, gpu_.architecture), run_);
    tell("the program's launches are being recorded, so any times that it prints mean nothing");
    compare_into(report_, runs);
  }

  static lab::size_result result_of(const lab::compare_report& report) {
    using enum lab::size_outcome;
    if (report.any_wrong()) return {failed, lab::first_difference_in(report)};
    if (!report.any_launch) return {skipped, "the program launched no kernel"};
    return {report.why_not_judged.empty() ? passed : not_judged, report.why_not_judged};
  }

  // One at a time, since times taken side by side would mean nothing.
  void compare_at_each_size() {
    lab::reports_by_value reports;
    const auto judge = [&](std::int64_t value, const lab::built_program& program,
                           const lab::run_options& run) {
      lab::compare_report& report = reports[value] = report_;
      try {
        compare_into(report, runs_of(program, run));
      } catch (const lab::interrupted&) {
        if (!report.any_wrong()) throw;
      } catch (const lab::cannot_judge& failure) {
        report.could_not_judge(failure.what());
      }
      return result_of(report);
    };
    lab::sweep& done = sweep_.emplace(
        given_.vary(lab::build_for::comparing, gpu_.architecture, run_, judge, false));
    lab::require_the_same_pairs(reports, done);
    if (const lab::tried_size* shown = done.to_show();
        shown != nullptr && reports.contains(shown->value))
      report_ = reports[shown->value];
    std::ranges::move(lab::notes_by_value(reports, done.name), std::back_inserter(report_.notes));
    if (!done.why_not_judged.empty()) report_.why_not_judged = done.why_not_judged;
  }

  const program_options& given_;
  const run_choices& choices_;
  const lab::compare_options& options_;
  const lab::run_options& run_;
  lab::console& console_;
  lab::gpu_identity gpu_;
  lab::compare_report report_;
  std::optional<lab::sweep> sweep_;
};

void require_consistent(const run_choices& choices, const lab::compare_options& options,
                        std::initializer_list<std::string> report_paths) {
  const std::size_t named = options.kernels.size();
  if (choices.count() > 1 && named > 1 && named != choices.count())
    throw lab::cannot_judge(fmt::format(
        "--kernels names {} variants for {} runs; name one for each run, or one for all", named,
        choices.count()));
  for (const std::string& path : report_paths) {
    std::error_code absent;
    if (std::filesystem::equivalent(choices.other_version, path, absent))
      throw lab::cannot_judge("the report would overwrite " + path);
  }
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
  run_choices choices;
  add_run_flags(command, choices);
  lab::run_options run;
  given.add_limits(run);
  run.arguments = parse(command, words);
  options.tolerance.follows_type = command.count("--tolerance") == 0;
  require_consistent(choices, options, {html_path, command["--json"]->as<std::string>()});

  const lab::report_file json_file = given.json_destination();
  const lab::report_file html_file = given.destination(html_path);
  html_file.require_apart_from(json_file);
  const lab::interruption_guard until_reported;
  lab::console console(lab::console::output::shared);
  comparison_job job(given, choices, options, run, console);
  job.run();
  const lab::compare_report& report = job.report();
  const std::optional<lab::sweep>& sweep = job.sweep();
  bool judged = report.why_not_judged.empty();
  const auto deliver = [&judged](const std::function<void()>& write) {
    try {
      write();
    } catch (const std::runtime_error& failure) {
      tell(failure.what());
      judged = false;
    }
  };
  const std::string sizes = sweep ? lab::sweep_text(*sweep) : "";
  deliver([&] {
    lab::json whole = lab::compare_json(report);
    whole["vary"] = sweep ? lab::sweep_json(*sweep) : lab::json();
    json_file.write(lab::json_text(whole));
  });
  deliver([&] { html_file.write(lab::compare_page(report, given.first_program(), sizes).html()); });
  deliver([&] { console.print(lab::compare_text(report) + sizes); });
  if (!report.why_not_judged.empty()) tell(report.why_not_judged);
  if (report.any_wrong()) return exit_code::kernel_at_fault;
  return judged ? exit_code::all_well : exit_code::could_not_judge;
}

}  // namespace
}  // namespace lanewise::cli

int main(int argc, char** argv) {
  return lanewise::cli::exit_code_of(lanewise::cli::compare, argc, argv);
}
