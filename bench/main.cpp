#include "bench/peers.hpp"
#include "bench/race.hpp"
#include "lab/report/console.hpp"
#include "lab/report/report_file.hpp"
#include "lab/report/text.hpp"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

namespace lanewise::bench {
namespace {

// More rounds than a verdict needs: some targets are decided by a fraction of a percent.
constexpr int rounds = 201;

int run(const std::string& filter, const std::string& json_path) {
  std::vector<race> races = whole_array_races();
  std::erase_if(races, [&](const race& one) { return one.name.find(filter) == std::string::npos; });
  if (races.empty()) throw lab::cannot_judge("no case has '" + filter + "' in its name");
  const lab::report_file destination(json_path);
  lab::console console;
  lab::engine judge([&](const std::string& activity) { console.progress(activity); });
  if (judge.gpu() == nullptr) throw lab::cannot_judge("it needs a GPU: " + judge.why_no_gpu());

  const lab::timing_options timing{.least_rounds = rounds, .most_rounds = rounds};
  console.print(lab::setting_text(judge, timing) + "Peers: CCCL " + peers::version() + "\n");
  lab::json report = lab::report_json(judge, timing);
  report["cccl"] = peers::version();
  std::vector<standing> standings;
  bool any_rejected = false;
  for (const race& entry : races) {
    lab::trial trial = entry.build();
    trial.title = entry.name;
    const lab::trial_result result = judge.measure(trial, timing);
    console.print("\n" + lab::table_text(result));
    any_rejected = any_rejected || result.any_rejected();
    report["cases"].push_back(lab::table_json(result));
    if (const std::optional<standing> outcome = standing_of(entry, result)) {
      standings.push_back(*outcome);
      report["cases"].back().update(standing_json(*outcome));
    }
  }
  console.print("\n" + markdown_table(standings));
  destination.write(lab::json_text(report));
  return any_rejected ? 1 : 0;
}

}  // namespace
}  // namespace lanewise::bench

int main(int argc, char** argv) try {
  CLI::App app("Races the library against CUB and Thrust, verifying every result.");
  std::string filter;
  std::string json_path;
  app.add_option("TEXT", filter, "Run only the cases with this in their name");
  app.add_option("--json", json_path, "Also write the results to this file")->type_name("FILE");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& outcome) {
    return app.exit(outcome) == 0 ? 0 : 2;
  }
  return lanewise::bench::run(filter, json_path);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "lanewise-bench: %s\n", failure.what());
  return 2;
}
