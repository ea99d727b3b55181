// lanewise study [NAME]
#include "cli/subcommand.hpp"
#include "lab/program/preload.hpp"
#include "lab/report/conclusion.hpp"
#include "lab/report/console.hpp"
#include "lab/report/html.hpp"
#include "lab/report/json.hpp"
#include "lab/report/report_file.hpp"
#include "lab/report/text.hpp"
#include "sim/runtime/settings.hpp"
#include "studies/answers.hpp"
#include "studies/runner.hpp"
#include "studies/sources.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

namespace lanewise::cli {
namespace {

std::int64_t parse_size(const std::string& text) {
  std::int64_t items = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, items).ptr != end || items < 1 ||
      items > studies::most_items) {
    throw CLI::ValidationError(
        "--size",
        fmt::format("expected a whole number from 1 to {}, got '{}'", studies::most_items, text));
  }
  return items;
}

// The kernel overcommits, so without this a size that is too large would end in a kill, and late.
void require_room_for(std::int64_t items) {
  const std::int64_t needed = items * studies::host_bytes_per_item;
  const std::int64_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (needed <= installed) return;
  throw lab::cannot_judge(fmt::format("--size {} needs about {} MiB of host memory; there are {}",
                                      items, needed >> 20, installed >> 20));
}

void restart_on_simulator(char** arguments) {
  if (std::getenv(sim::setting::steps) != nullptr)
    throw lab::cannot_judge("the simulator could not be loaded");
  for (const auto& [name, value] : lab::simulator_environment({}, true))
    setenv(name.c_str(), value.c_str(), 1);
  execv(std::filesystem::canonical("/proc/self/exe").c_str(), arguments);
  throw lab::cannot_judge("cannot start again on the simulator");
}

struct study_request {
  std::vector<studies::study> chosen;
  studies::run_options options;
  std::string json_path;
  std::string html_path;
};

std::string study_names() {
  std::string names;
  for (const studies::study& one : studies::all()) names += (names.empty() ? "" : ", ") + one.name;
  return names;
}

studies::study study_named(const std::string& name, const studies::run_options& options) {
  const std::vector<studies::study> all = studies::all();
  const auto named = std::ranges::find(all, name, &studies::study::name);
  if (named == all.end()) {
    throw lab::cannot_judge(
        fmt::format("there is no study '{}'; expected one of {}", name, study_names()));
  }
  if (options.managed_memory && !named->takes_managed_memory) {
    throw lab::cannot_judge(fmt::format("--managed applies to aliasing, not to {}", name));
  }
  return *named;
}

study_request parse_request(command_line words) {
  CLI::App command("Verify, time and explain variants of small kernels", "lanewise study");
  study_request request;
  studies::run_options& options = request.options;
  std::string name;
  command.add_option("NAME", name, fmt::format("One of {} (default: all)", study_names()));
  command.footer(exit_codes_text);
  command
      .add_option_function<std::string>(
          "--size", [&options](const std::string& text) { options.items = parse_size(text); },
          "Time this many items, in place of each study's own sizes")
      ->type_name("ITEMS");
  command.add_flag("--warm", options.timing.warm_cache, "Time with the data already in the caches");
  command.add_flag("--managed", options.managed_memory,
                   "Put the aliasing study's GPU buffers in managed memory");
  const auto is_path = [](const std::string& path) {
    return path.empty() ? "the path is empty" : "";
  };
  command.add_option("--json", request.json_path, "Also write the results to this file")
      ->type_name("FILE")
      ->check(is_path);
  command.add_option("--html", request.html_path, "Also write the results as a page with plots")
      ->type_name("FILE")
      ->check(is_path);
  if (!parse(command, words).empty()) throw lab::cannot_judge("study takes no arguments after --");
  request.chosen =
      command.count("NAME") > 0 ? std::vector{study_named(name, options)} : studies::all();
  if (options.items) require_room_for(*options.items);
  return request;
}

constexpr std::string_view counts_caveat =
    "Fewer need not mean faster: a GPU often waits for memory, whatever the counts. Only a GPU "
    "can tell; docs/studies.md has the answers of an H100.";

// Runs studies, and reports each table to the terminal, the JSON and the page as it is finished.
class reporter {
 public:
  explicit reporter(const studies::run_options& options) : options_(options) {
    console_.print(lab::setting_text(judge_, options.timing));
    page_.add_paragraph(lab::setting_text(judge_, options.timing));
  }

  void run(const studies::study& study) {
    const bool managed = options_.managed_memory && study.takes_managed_memory;
    const std::string heading =
        fmt::format("{}: {}{}", study.name, study.question, managed ? " (managed memory)" : "");
    console_.print(fmt::format("\n== {}\n", heading));
    page_.add_heading(heading);
    std::vector<lab::trial_result> tables;
    lab::json tables_json = lab::json::array();
    studies::run(judge_, study, options_, [&](const lab::trial_result& table, int awkward_setups) {
      add(tables.emplace_back(table));
      tables_json.push_back(lab::table_json(table));
      tables_json.back()["awkward_setups"] = awkward_setups;
    });
    const std::vector<std::string> answer = studies::answer_from(study, tables);
    answers_ += study.question + '\n';
    for (const std::string& sentence : answer) {
      answers_ += lab::wrapped(sentence, "  ");
      page_.add_statement(sentence);
    }
    if (!judge_.has_real_gpu()) page_.add_paragraph(counts_caveat);
    report_["studies"].push_back(
        {{"name", study.name}, {"managed", managed}, {"answer", answer}, {"tables", tables_json}});
    page_.add_source("the source of " + study.name, studies::source_of(study.name));
  }

  exit_code finish(const lab::report_file& json_file, const lab::report_file& html_file) {
    const std::string source = judge_.has_real_gpu() ? "times on this GPU: " + judge_.gpu()->name()
                                                     : "the simulator's counts, as there is no GPU";
    console_.print(fmt::format("\n== Answers, from {}\n\n{}{}", source, answers_,
                               judge_.has_real_gpu() ? "" : lab::wrapped(counts_caveat)));
    console_.print(fmt::format(
        "\n{} rows verified at awkward sizes and block shapes, {} rejected, {} left out.\n",
        verified_, rejected_, left_out_));
    json_file.write(lab::json_text(report_));
    html_file.write(page_.html());
    if (rejected_ > 0) return exit_code::kernel_at_fault;
    if (judge_.gpu() != nullptr && !judge_.gpu()->usable())
      throw lab::cannot_judge("the GPU stopped working");
    return exit_code::all_well;
  }

 private:
  void add(const lab::trial_result& table) {
    console_.print("\n" + lab::table_text(table) + lab::wrapped(lab::conclusion_of(table), "  "));
    page_.add_result(table);
    page_.add_paragraph(lab::conclusion_of(table));
    for (const lab::row& row : table.rows)
      ++(row.verified() ? verified_ : row.rejection ? rejected_ : left_out_);
  }

  studies::run_options options_;
  lab::console console_;
  lab::engine judge_{[this](const std::string& activity) { console_.progress(activity); }};
  lab::json report_ = lab::report_json(judge_, options_.timing);
  lab::page page_{"lanewise study"};
  std::string answers_;
  int verified_ = 0;
  int rejected_ = 0;
  int left_out_ = 0;
};

exit_code study(command_line words) {
  if (!gpu::available()) restart_on_simulator(words.data());
  const study_request request = parse_request(words);
  const lab::report_file json_file(request.json_path);
  const lab::report_file html_file(request.html_path);
  html_file.require_apart_from(json_file);
  reporter reports(request.options);
  for (const studies::study& one : request.chosen) reports.run(one);
  return reports.finish(json_file, html_file);
}

}  // namespace
}  // namespace lanewise::cli

int main(int argc, char** argv) {
  return lanewise::cli::exit_code_of(lanewise::cli::study, argc, argv);
}
