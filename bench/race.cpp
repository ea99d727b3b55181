#include "bench/race.hpp"

#include "lab/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lanewise::bench {
namespace {

bool is_timed_peer(const lab::row& row) {
  return row.timed() && !row.name.starts_with(our_name) && !row.name.starts_with('*');
}

std::string target_text(const target& goal) {
  return goal.rival == target::against::ceiling
             ? fmt::format("{:.0f}% of ceiling", 100 * goal.least_ratio)
             : fmt::format("{:.2f}x", goal.least_ratio);
}

}  // namespace

bool standing::met() const {
  return (goal.rival == target::against::ceiling ? share_of_ceiling : over_peer.estimate) >=
         goal.least_ratio;
}

std::optional<standing> standing_of(const race& entry, const lab::trial_result& result) {
  const auto ours = std::ranges::find(result.rows, our_name, &lab::row::name);
  const lab::row* peer = nullptr;
  for (const lab::row& row : result.rows) {
    if (is_timed_peer(row) && (peer == nullptr || row.median_us() < peer->median_us())) peer = &row;
  }
  if (peer == nullptr || ours == result.rows.end() || !ours->timed()) return std::nullopt;
  const std::optional<double> share = result.share_of_ceiling(*ours);
  if (!share) return std::nullopt;
  return standing{entry.name,        entry.goal, ours->median_us(), peer->name, peer->median_us(),
                  ours->over(*peer), *share};
}

std::string markdown_table(const std::vector<standing>& standings) {
  std::string table =
      "| Case | Lanewise | Fastest peer | Speedup [99% interval] | Ceiling | Target |\n"
      "|---|--:|---|---|--:|---|\n";
  for (const standing& one : standings) {
    table += fmt::format("| {} | {} | {}, {} | {:.3f}x [{:.3f}, {:.3f}] | {:.0f}% | {}, {} |\n",
                         one.name, lab::time_text(one.our_us), one.peer,
                         lab::time_text(one.peer_us), one.over_peer.estimate, one.over_peer.low,
                         one.over_peer.high, 100 * one.share_of_ceiling, target_text(one.goal),
                         one.met() ? "met" : "missed");
  }
  return table;
}

lab::json standing_json(const standing& outcome) {
  return {{"fastest_peer", outcome.peer},
          {"speedup", lab::speedup_json(outcome.over_peer)},
          {"target", target_text(outcome.goal)},
          {"met", outcome.met()}};
}

}  // namespace lanewise::bench
