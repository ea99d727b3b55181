#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace lanewise::lab {

inline constexpr double confidence = 0.99;
inline constexpr double least_real_speedup = 1.03;

enum class verdict : std::uint8_t { faster, slower, same, inconclusive };

// How many times as fast a candidate is as its baseline.
struct speedup {
  double estimate = 1;
  double low = 0;
  double high = std::numeric_limits<double>::infinity();

  [[nodiscard]] verdict judged() const;
};

// Needs at least one value.
double median(std::vector<double> values);

// The median of the ratios of paired times. Its interval holds at every number of rounds at once,
// so sampling may stop as soon as it looks clear. It is unbounded below 11 rounds.
speedup speedup_of(std::span<const double> baseline_times, std::span<const double> candidate_times);

}  // namespace lanewise::lab
