#include "bench/race.hpp"

#include "lab/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lanewise::bench {
namespace {

bool is_timed_peer(const lab::row& row) { return row.timed() && !row.name.starts_with(our_name); }

std::string target_text(const standing& outcome) {
  const target& goal = outcome.goal;
  std::vector<std::string> parts;
  if (!goal.only_peer.empty()) {
    parts.push_back(fmt::format("{:.2f}x {} (at {:.2f}x)", goal.over_peer, goal.only_peer,
                                outcome.against_goal));
  } else if (goal.over_peer > 0) {
    parts.push_back(fmt::format("{:.2f}x", goal.over_peer));
  }
  if (goal.share_of_ceiling > 0)
    parts.push_back(fmt::format("{:.0f}%", 100 * goal.share_of_ceiling));
  if (parts.empty()) return "";
  return fmt::format("{}, {}", fmt::join(parts, " and "), outcome.met() ? "met" : "**missed**");
}

std::string peer_cells(const std::optional<standing::rival>& peer) {
  if (!peer) return "none |";
  const lab::speedup& gain = peer->ours_over_it;
  const bool has_interval = gain.low > 0 && gain.high < 1e6;  // it takes a dozen rounds
  return fmt::format("{}, {} | {:.3f}x{}", peer->name, lab::time_text(peer->time_us), gain.estimate,
                     has_interval ? fmt::format(" [{:.3f}, {:.3f}]", gain.low, gain.high) : "");
}

std::string python_text(const std::vector<standing>& standings) {
  constexpr double large_us = 50;
  constexpr double target = 1.03;
  std::vector<double> ratios;
  for (const standing& one : standings) {
    if (one.python_over_cpp && one.our_us >= large_us) ratios.push_back(*one.python_over_cpp);
  }
  if (ratios.empty()) return "";
  const auto [least, most] = std::ranges::minmax(ratios);
  return fmt::format(
      "From Python, the {} cases of {} us or more take {:.3f} to {:.3f} times as long: {}.\n",
      ratios.size(), large_us, least, most, most <= target ? "met" : "**missed**");
}

}  // namespace

bool standing::met() const {
  const double floor =
      goal.over_peer > 0 ? std::min(goal.over_peer, goal.over_fastest) : goal.over_fastest;
  return against_goal >= goal.over_peer && share_of_ceiling >= goal.share_of_ceiling &&
         (!fastest_peer || fastest_peer->ours_over_it.estimate >= floor);
}

std::optional<standing> standing_of(const race& entry, const lab::trial_result& result) {
  const auto ours = std::ranges::find(result.rows, our_name, &lab::row::name);
  if (ours == result.rows.end() || !ours->timed()) return std::nullopt;
  const std::optional<double> share = result.share_of_ceiling(*ours);
  if (!share) return std::nullopt;
  standing outcome{entry.name, entry.goal, ours->median_us(), *share};
  for (const lab::row& row : result.rows) {
    if (row.timed() && row.name == "Lanewise from Python")
      outcome.python_over_cpp = ours->over(row).estimate;
    if (!is_timed_peer(row)) continue;
    const bool fastest = !outcome.fastest_peer || row.median_us() < outcome.fastest_peer->time_us;
    if (fastest)
      outcome.fastest_peer = {row.name + (row.timed_by == ours->timed_by ? "" : " (wall clock)"),
                              row.median_us(), ours->over(row)};
    if (entry.goal.only_peer.empty() ? fastest : row.name == entry.goal.only_peer)
      outcome.against_goal = ours->over(row).estimate;
  }
  return outcome;
}

std::string markdown_table(const std::vector<standing>& standings) {
  std::string table =
      "| Case | Lanewise | Fastest peer | Speedup [99% interval] | Ceiling | Target |\n"
      "|---|--:|---|---|--:|---|\n";
  for (const standing& one : standings) {
    table +=
        fmt::format("| {} | {} | {} | {:.0f}% | {} |\n", one.name, lab::time_text(one.our_us),
                    peer_cells(one.fastest_peer), 100 * one.share_of_ceiling, target_text(one));
  }
  double logarithms = 0;
  for (const standing& one : standings)
    logarithms += one.fastest_peer ? std::log(one.fastest_peer->ours_over_it.estimate) : 0;
  return table +
         fmt::format("\nThe geometric mean of the speedups is {:.2f}x.\n",
                     std::exp(logarithms / static_cast<double>(standings.size()))) +
         python_text(standings);
}

std::string worst_against_ceiling(std::vector<standing> standings) {
  std::erase_if(standings, [](const standing& one) { return one.goal.share_of_ceiling == 0; });
  if (standings.empty()) return "";
  std::ranges::sort(standings, {}, &standing::share_of_ceiling);
  std::string text = fmt::format(
      "{} cases have a target, and {} meet it. Their median is {:.0f}% of the ceiling.\n\n"
      "| Worst cases | Lanewise | Ceiling |\n|---|--:|--:|\n",
      standings.size(), std::ranges::count_if(standings, &standing::met),
      100 * standings[standings.size() / 2].share_of_ceiling);
  for (const standing& one :
       std::span(standings).first(std::min<std::size_t>(10, standings.size()))) {
    text += fmt::format("| {} | {} | {:.0f}% |\n", one.name, lab::time_text(one.our_us),
                        100 * one.share_of_ceiling);
  }
  return text;
}

lab::json standing_json(const standing& outcome) {
  lab::json fields{{"share_of_ceiling", outcome.share_of_ceiling},
                   {"fastest_peer", nullptr},
                   {"speedup", nullptr},
                   {"target", nullptr},
                   {"met", nullptr}};
  if (const auto& peer = outcome.fastest_peer)
    fields.update(
        {{"fastest_peer", peer->name}, {"speedup", lab::speedup_json(peer->ours_over_it)}});
  if (const target& goal = outcome.goal; goal.over_peer > 0 || goal.share_of_ceiling > 0) {
    fields["target"] = {{"over_peer", goal.over_peer}, {"share_of_ceiling", goal.share_of_ceiling}};
    fields["met"] = outcome.met();
  }
  return fields;
}

}  // namespace lanewise::bench
