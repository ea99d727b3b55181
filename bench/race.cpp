#include "bench/race.hpp"

#include "lab/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lanewise::bench {
namespace {

bool is_timed_peer(const lab::row& row) { return row.timed() && !row.name.starts_with(our_name); }

std::string target_text(const standing& outcome) {
  const target& goal = outcome.goal;
  if (goal.rival == target::against::ceiling)
    return fmt::format("{:.0f}% of ceiling", 100 * goal.least_ratio);
  if (goal.only_peer.empty()) return fmt::format("{:.2f}x", goal.least_ratio);
  return fmt::format("{:.2f}x {} (at {:.2f}x)", goal.least_ratio, goal.only_peer,
                     outcome.against_goal);
}

}  // namespace

std::optional<standing> standing_of(const race& entry, const lab::trial_result& result) {
  const auto ours = std::ranges::find(result.rows, our_name, &lab::row::name);
  const lab::row* peer = nullptr;
  for (const lab::row& row : result.rows) {
    if (is_timed_peer(row) && (peer == nullptr || row.median_us() < peer->median_us())) peer = &row;
  }
  if (peer == nullptr || ours == result.rows.end() || !ours->timed()) return std::nullopt;
  const std::optional<double> share = result.share_of_ceiling(*ours);
  if (!share) return std::nullopt;
  const auto named = std::ranges::find(result.rows, entry.goal.only_peer, &lab::row::name);
  const lab::row& rival = named != result.rows.end() && named->timed() ? *named : *peer;
  const double against_goal =
      entry.goal.rival == target::against::ceiling ? *share : ours->over(rival).estimate;
  return standing{entry.name,        entry.goal, ours->median_us(), peer->name, peer->median_us(),
                  ours->over(*peer), *share,     against_goal};
}

std::string markdown_table(const std::vector<standing>& standings) {
  std::string table =
      "| Case | Lanewise | Fastest peer | Speedup [99% interval] | Ceiling | Target |\n"
      "|---|--:|---|---|--:|---|\n";
  for (const standing& one : standings) {
    table +=
        fmt::format("| {} | {} | {}, {} | {:.3f}x [{:.3f}, {:.3f}] | {:.0f}% | {}, {} |\n",
                    one.name, lab::time_text(one.our_us), one.peer, lab::time_text(one.peer_us),
                    one.over_peer.estimate, one.over_peer.low, one.over_peer.high,
                    100 * one.share_of_ceiling, target_text(one), one.met() ? "met" : "missed");
  }
  return table;
}

lab::json standing_json(const standing& outcome) {
  return {{"fastest_peer", outcome.peer},
          {"speedup", lab::speedup_json(outcome.over_peer)},
          {"target", target_text(outcome)},
          {"met", outcome.met()}};
}

}  // namespace lanewise::bench
