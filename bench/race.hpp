#pragma once

#include "lab/engine/result.hpp"
#include "lab/report/json.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::bench {

// In a race's trial, this row is ours. Rows whose names start with an asterisk or with ours are
// shown beside it, and all others are peers.
inline constexpr const char* our_name = "Lanewise";

struct target {
  enum class against : std::uint8_t { fastest_peer, ceiling };

  against rival;
  double least_ratio;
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

  [[nodiscard]] bool met() const;
};

// Nothing unless our row, a peer and the ceiling were all timed.
std::optional<standing> standing_of(const race& entry, const lab::trial_result& result);
std::string markdown_table(const std::vector<standing>& standings);
lab::json standing_json(const standing& outcome);

}  // namespace lanewise::bench
