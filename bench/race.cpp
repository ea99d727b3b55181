#include "bench/race.hpp"

#include <algorithm>
#include <limits>

namespace lanewise::bench {
namespace {

bool is_timed_peer(const lab::row& row) { return row.timed() && !row.name.starts_with(our_name); }

}  // namespace

bool standing::met() const {
  const double floor =
      goal.over_peer > 0 ? std::min(goal.over_peer, goal.over_fastest) : goal.over_fastest;
  return against_goal >= goal.over_peer && share_of_ceiling >= goal.share_of_ceiling &&
         (!fastest_peer || fastest_peer->ours_over_it.estimate >= floor);
}

std::vector<lab::row> left_behind(const lab::trial_result& heat) {
  double fastest_us = std::numeric_limits<double>::infinity();
  for (const lab::row& row : heat.rows)
    if (is_timed_peer(row)) fastest_us = std::min(fastest_us, row.median_us());
  std::vector<lab::row> behind;
  std::ranges::copy_if(heat.rows, std::back_inserter(behind), [&](const lab::row& row) {
    const bool is_slow_peer = is_timed_peer(row) && row.median_us() > 2 * fastest_us;
    return is_slow_peer || row.rejection || row.name == our_raising_name;
  });
  return behind;
}

std::optional<standing> standing_of(const race& entry, const lab::trial_result& result) {
  const auto ours = std::ranges::find(result.rows, our_name, &lab::row::name);
  if (ours == result.rows.end() || !ours->timed()) return std::nullopt;
  const std::optional<double> share = result.share_of_ceiling(*ours);
  if (!share) return std::nullopt;
  standing outcome{entry.goal, *share};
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

lab::json standing_json(const standing& outcome) {
  lab::json fields{{"share_of_ceiling", outcome.share_of_ceiling},
                   {"python_over_cpp",
                    outcome.python_over_cpp ? lab::json(*outcome.python_over_cpp) : lab::json()},
                   {"fastest_peer", nullptr},
                   {"speedup", nullptr},
                   {"target", nullptr},
                   {"met", nullptr}};
  if (const auto& peer = outcome.fastest_peer)
    fields.update(
        {{"fastest_peer", peer->name}, {"speedup", lab::speedup_json(peer->ours_over_it)}});
  if (const target& goal = outcome.goal; goal.over_peer > 0 || goal.share_of_ceiling > 0) {
    fields["target"] = {{"over_peer", goal.over_peer},
                        {"share_of_ceiling", goal.share_of_ceiling},
                        {"only_peer", goal.only_peer},
                        {"speedup_over_that_peer", outcome.against_goal}};
    fields["met"] = outcome.met();
  }
  return fields;
}

}  // namespace lanewise::bench
