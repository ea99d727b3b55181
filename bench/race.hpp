#pragma once

#include "lab/engine/result.hpp"
#include "lab/report/json.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::bench {

// In a race's trial, this row is ours, and every row whose name does not start with it is a peer.
inline constexpr const char* our_name = "Lanewise";

struct target {
  enum class against : std::uint8_t { fastest_peer, ceiling };

  against rival;
  double least_ratio;
  std::string only_peer = {};  // if the target was set against this one alone
};

struct race {
  std::string name;
  target goal;
  std::function<lab::trial()> build;
};

std::vector<race> whole_array_races();

// How a race came out. The ratios are medians over paired rounds.
struct standing {
  std::string name;
  target goal;
  double our_us;
  std::string peer;
  double peer_us;
  lab::speedup over_peer;
  double share_of_ceiling;
  double against_goal;

  [[nodiscard]] bool met() const { return against_goal >= goal.least_ratio; }
};

// Nothing unless our row, a peer and the ceiling were all timed.
std::optional<standing> standing_of(const race& entry, const lab::trial_result& result);
std::string markdown_table(const std::vector<standing>& standings);
lab::json standing_json(const standing& outcome);

}  // namespace lanewise::bench
