#include "cli/study_command.hpp"

#include "lab/program/preload.hpp"
#include "lab/report/conclusion.hpp"
#include "lab/report/console.hpp"
#include "lab/report/html.hpp"
#include "lab/report/json.hpp"
#include "lab/report/report_file.hpp"
#include "lab/report/text.hpp"
#include "sim/runtime/settings.hpp"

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

struct tally {
  int verified = 0;
  int rejected = 0;
  int left_out = 0;

  void add(const lab::trial_result& table) {
    for (const lab::row& row : table.rows)
      ++(row.verified() ? verified : row.rejection ? rejected : left_out);
  }
};

}  // namespace

study_command::study_command(CLI::App& parent)
    : command_(
          parent.add_subcommand("study", "Verify, time and explain variants of small kernels")) {
  command_->add_option("NAME", name_,
                       "aliasing, divergence, reverse, shared-memory or reduce (default: all)");
  command_
      ->add_option_function<std::string>(
          "--size", [this](const std::string& text) { options_.items = parse_size(text); },
          "Time this many items, in place of each study's own sizes")
      ->type_name("ITEMS");
  command_->add_flag("--warm", options_.timing.warm_cache,
                     "Time with the data already in the caches");
  command_->add_flag("--managed", options_.managed_memory,
                     "Put the aliasing study's GPU buffers in managed memory");
  const auto is_path = [](const std::string& path) {
    return path.empty() ? "the path is empty" : "";
  };
  command_->add_option("--json", json_path_, "Also write the results to this file")
      ->type_name("FILE")
      ->check(is_path);
  command_->add_option("--html", html_path_, "Also write the results as a page with plots")
      ->type_name("FILE")
      ->check(is_path);
}

std::vector<studies::study> study_command::chosen_studies() const {
  std::vector<studies::study> all = studies::all();
  if (command_->count("NAME") == 0) return all;
  const auto named = std::ranges::find(all, name_, &studies::study::name);
  if (named == all.end()) {
    std::vector<std::string> names;
    std::ranges::transform(all, std::back_inserter(names), &studies::study::name);
    throw lab::cannot_judge(
        fmt::format("there is no study '{}'; expected one of {}", name_, fmt::join(names, ", ")));
  }
  if (options_.managed_memory && !named->takes_managed_memory) {
    throw lab::cannot_judge(fmt::format("--managed applies to aliasing, not to {}", name_));
  }
  return {*named};
}

exit_code study_command::run(char** arguments) const {
  if (!gpu::available()) restart_on_simulator(arguments);
  const std::vector<studies::study> chosen = chosen_studies();
  if (options_.items) require_room_for(*options_.items);
  const lab::report_file json_file(json_path_);
  const lab::report_file html_file(html_path_);
  html_file.require_apart_from(json_file);
  lab::console console;
  lab::engine judge([&](const std::string& activity) { console.progress(activity); });
  console.print(lab::setting_text(judge, options_.timing));

  lab::json report = lab::report_json(judge, options_.timing);
  lab::page page("lanewise study");
  page.add_paragraph(lab::setting_text(judge, options_.timing));
  tally rows;
  for (const studies::study& study : chosen) {
    const bool managed = options_.managed_memory && study.takes_managed_memory;
    const std::string heading =
        fmt::format("{}: {}{}", study.name, study.question, managed ? " (managed memory)" : "");
    console.print(fmt::format("\n== {}\n", heading));
    page.add_heading(heading);
    lab::json tables = lab::json::array();
    studies::run(judge, study, options_, [&](const lab::trial_result& table, int awkward_setups) {
      console.print("\n" + lab::table_text(table) + lab::wrapped(lab::conclusion_of(table), "  "));
      tables.push_back(lab::table_json(table));
      tables.back()["awkward_setups"] = awkward_setups;
      page.add_result(table);
      page.add_paragraph(lab::conclusion_of(table));
      rows.add(table);
    });
    report["studies"].push_back({{"name", study.name}, {"managed", managed}, {"tables", tables}});
    page.add_source("the source of " + study.name, studies::source_of(study.name));
  }
  console.print(fmt::format(
      "\n{} rows verified at awkward sizes and block shapes, {} rejected, {} left out.\n",
      rows.verified, rows.rejected, rows.left_out));
  json_file.write(lab::json_text(report));
  html_file.write(page.html());
  if (rows.rejected > 0) return exit_code::kernel_at_fault;
  if (judge.gpu() != nullptr && !judge.gpu()->usable())
    throw lab::cannot_judge("the GPU stopped working");
  return exit_code::all_well;
}

}  // namespace lanewise::cli
