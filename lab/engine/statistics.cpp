#include "lab/engine/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace lanewise::lab {
namespace {

// Each ratio falls below the true median like a fair coin. Betting against that, with a uniform
// prior on the coin's bias, multiplies the stake by 2^n / ((n + 1) C(n, k)) once k of n have fallen
// below. By Ville's inequality a fair game ever reaches 1 / alpha with probability at most alpha.
// Returns how many counts k, from 0 up, are that implausible.
std::size_t implausible_counts(std::size_t rounds) {
  const auto n = static_cast<double>(rounds);
  const double log_threshold = -std::log(1 - confidence);
  double log_winnings = n * std::numbers::ln2 - std::log(n + 1);
  std::size_t count = 0;
  while (log_winnings >= log_threshold) {
    const auto k = static_cast<double>(count++);
    log_winnings -= std::log((n - k) / (k + 1));
  }
  return count;
}

}  // namespace

verdict speedup::judged() const {
  if (low > least_real_speedup) return verdict::faster;
  if (high < 1 / least_real_speedup) return verdict::slower;
  if (low >= 1 / least_real_speedup && high <= least_real_speedup) return verdict::same;
  return verdict::inconclusive;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

speedup speedup_of(std::span<const double> baseline_times,
                   std::span<const double> candidate_times) {
  std::vector<double> ratios(std::min(baseline_times.size(), candidate_times.size()));
  std::ranges::transform(baseline_times, candidate_times, ratios.begin(), std::divides{});
  std::ranges::sort(ratios);
  const std::size_t excluded = implausible_counts(ratios.size());
  if (excluded == 0) return {.estimate = median(ratios)};
  return {median(ratios), ratios[excluded - 1], ratios[ratios.size() - excluded]};
}

}  // namespace lanewise::lab
