#include "lab/engine/result.hpp"

#include <algorithm>

namespace lanewise::lab {

const row* trial_result::baseline() const {
  const auto first = std::ranges::find_if(rows, &row::timed);
  return first == rows.end() ? nullptr : &*first;
}

bool trial_result::any_rejected() const {
  return std::ranges::any_of(rows, [](const row& one) { return one.rejection.has_value(); });
}

double trial_result::gigabytes_per_second(const row& timed) const {
  return static_cast<double>(bytes) / timed.median_us() / 1e3;
}

std::optional<double> trial_result::share_of_ceiling(const row& timed) const {
  const auto ceiling = std::ranges::find(ceilings, timed.runs_on, &row::runs_on);
  if (ceiling == ceilings.end()) return std::nullopt;
  return timed.over(*ceiling).estimate;
}

}  // namespace lanewise::lab
