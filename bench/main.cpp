#include "bench/peers.hpp"
#include "bench/race.hpp"
#include "lab/report/console.hpp"
#include "lab/report/report_file.hpp"
#include "lab/report/text.hpp"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <deque>
#include <future>
#include <thread>

namespace lanewise::bench {
namespace {

struct options {
  std::vector<std::string> filters;
  std::uint64_t seed = 1;
  std::string json_path;
};

// More rounds than a verdict needs: some targets are decided by a fraction of a percent.
constexpr lab::timing_options with_peers{
    .least_rounds = 201, .most_rounds = 201, .most_time = std::chrono::seconds(1)};
constexpr lab::timing_options alone{.least_rounds = 21, .most_rounds = 21};

std::vector<group> chosen_groups(const options& given) {
  std::vector<group> groups = listed_groups();
  groups.push_back(sweep(given.seed));
  if (given.filters.empty()) return groups;
  for (group& one : groups) {
    std::erase_if(one.races, [&](const race& entry) {
      return std::ranges::none_of(given.filters, [&](const std::string& text) {
        return text == one.name || entry.name.find(text) != std::string::npos;
      });
    });
  }
  std::erase_if(groups, [](const group& one) { return one.races.empty(); });
  if (groups.empty()) throw lab::cannot_judge("no group or case has such a name");
  return groups;
}

class meeting {
 public:
  explicit meeting(frameworks python) : python_(python) {
    if (judge_.gpu() == nullptr) throw lab::cannot_judge("it needs a GPU: " + judge_.why_no_gpu());
    auto versions = python_.versions();
    versions.insert(versions.begin(), {"CCCL", peers::version()});
    console_.print(lab::setting_text(judge_, with_peers));
    for (const auto& [name, version] : versions) {
      console_.print(fmt::format("{} {}\n", name, version));
      report_["peers"][name] = version;
    }
  }

  // Making a case's data takes longer than racing it, so other cores work ahead.
  void run(const group& races) {
    const std::size_t ahead = std::min(std::thread::hardware_concurrency() / 2, 8U);
    std::deque<std::future<contest>> coming;
    std::vector<standing> standings;
    for (auto next = races.races.begin(); const race& entry : races.races) {
      for (; next != races.races.end() && coming.size() <= ahead; ++next)
        coming.push_back(std::async(std::launch::async, next->build));
      if (auto outcome = run(races, entry, coming.front().get())) standings.push_back(*outcome);
      coming.pop_front();
    }
    summary_ +=
        "\n" + (races.has_peers ? markdown_table(standings) : worst_against_ceiling(standings));
  }

  int finish(const lab::report_file& destination) {
    console_.print(summary_);
    destination.write(lab::json_text(report_));
    return any_rejected_ ? 1 : 0;
  }

 private:
  std::optional<standing> run(const group& races, const race& entry, contest made) {
    lab::trial& trial = made.trial;
    trial.title = entry.name;
    trial.keeps_expected = true;
    if (races.has_peers) {
      python_.enter(trial, made.call);
    } else {
      std::erase_if(trial.variants, [](const lab::variant& one) { return one.name != our_name; });
    }
    const lab::trial_result result = judge_.measure(trial, races.has_peers ? with_peers : alone);
    if (races.has_peers || result.any_rejected()) console_.print("\n" + lab::table_text(result));
    any_rejected_ = any_rejected_ || result.any_rejected();
    lab::json& record = report_["cases"].emplace_back(lab::table_json(result));
    record["group"] = races.name;
    std::optional<standing> outcome = standing_of(entry, result);
    if (outcome) record.update(standing_json(*outcome));
    return outcome;
  }

  frameworks python_;
  lab::console console_;
  lab::engine judge_{[this](const std::string& activity) { console_.progress(activity); }};
  lab::json report_ = lab::report_json(judge_, with_peers);
  std::string summary_;
  bool any_rejected_ = false;
};

}  // namespace
}  // namespace lanewise::bench

// Returns the exit code.
extern "C" [[gnu::visibility("default")]] int lanewise_bench(
    int argc, char** argv, lanewise::bench::frameworks::channel ask_python) try {
  using namespace lanewise::bench;
  CLI::App app("Races the library against CUB, Thrust, PyTorch and CuPy, verifying every result.");
  options given;
  app.add_option("TEXT", given.filters,
                 "Run only these groups (whole, gathers, axes, sizes, sweep), and the cases with "
                 "one of these texts in their name");
  app.add_option("--seed", given.seed, "Chooses the cases of the sweep")->capture_default_str();
  app.add_option("--json", given.json_path, "Also write the results to this file")
      ->type_name("FILE");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& outcome) {
    return app.exit(outcome) == 0 ? 0 : 2;
  }
  const std::vector<group> groups = chosen_groups(given);
  const lanewise::lab::report_file destination(given.json_path);
  meeting all{frameworks(ask_python)};
  for (const group& one : groups) all.run(one);
  return all.finish(destination);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "bench: %s\n", failure.what());
  return 2;
}
