#include "lab/sizes/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace lanewise::lab {

std::optional<std::int64_t> schedule::start_next(std::chrono::duration<double> elapsed) {
  std::optional<std::int64_t> value;
  if (plan_.is_users_list || elapsed < plan_.time_allowed) value = next_planned();
  if (!value && !plan_.is_users_list && elapsed < 2 * plan_.time_allowed) value = next_narrowing();
  if (value) running_.insert(*value);
  return value;
}

void schedule::finish(std::int64_t value, size_result result) {
  running_.erase(value);
  finished_[value] = std::move(result);
}

// A program may take long at any size, so the limit follows its quickest run.
std::optional<std::chrono::seconds> schedule::time_limit() const {
  using std::chrono::seconds;
  if (plan_.is_users_list) return std::nullopt;
  seconds limit = std::max(plan_.time_allowed / 2, seconds(1));
  for (const auto& [value, result] : finished_) {
    if (result.outcome == size_outcome::passed || result.is_vague)
      limit = std::min(limit,
                       plan_.time_allowed / 10 + std::chrono::ceil<seconds>(2 * result.run_time));
  }
  return limit;
}

bool schedule::is_new(std::int64_t value) const {
  return !finished_.contains(value) && !running_.contains(value);
}

bool schedule::is_worth_trying(std::int64_t value) const {
  const auto ends_the_climb = [value](const auto& one) {
    const size_result& result = one.second;
    return one.first < value && result.outcome != size_outcome::passed &&
           result.outcome != size_outcome::skipped && !result.is_vague;
  };
  return std::ranges::none_of(finished_, ends_the_climb) && !is_foreseen_too_slow(value);
}

// A size may be the side of a cube, so a large one waits to see how the smaller ones fare.
bool schedule::must_wait(std::int64_t value) const {
  constexpr std::int64_t always_harmless = 257;
  return value > always_harmless && any_running() && *running_.begin() <= (value + 3) / 4 &&
         (finished_.empty() || finished_.rbegin()->first < (value + 3) / 4);
}

// The work is taken to grow as a power of the value.
bool schedule::is_foreseen_too_slow(std::int64_t value) const {
  constexpr double work_per_second_allowed = 4e7;  // a tenth of which is one run's
  std::vector<std::pair<double, double>> smaller;  // value and work, in descending order
  for (const auto& [tried, result] : finished_) {
    if (tried < value && result.work > 0) smaller.emplace(smaller.begin(), tried, result.work);
  }
  const auto far_below = std::ranges::find_if(
      smaller, [&](const auto& one) { return 2 * one.first <= smaller.front().first; });
  if (far_below == smaller.end()) return false;
  const auto [near, near_work] = smaller.front();
  const double power = std::clamp(
      std::log(near_work / far_below->second) / std::log(near / far_below->first), 0.0, 3.0);
  const double foreseen = near_work * std::pow(static_cast<double>(value) / near, power);
  return foreseen > 2 * smaller.back().second +
                        work_per_second_allowed * static_cast<double>(plan_.time_allowed.count());
}

std::optional<std::int64_t> schedule::next_planned() const {
  for (const std::int64_t value : plan_.values) {
    if (is_new(value) && (plan_.is_users_list || (is_worth_trying(value) && !must_wait(value))))
      return value;
  }
  return std::nullopt;
}

// Of the values that the program takes, if it rejects some: it may want whole warps, say.
std::int64_t schedule::common_factor() const {
  std::int64_t factor = 0;
  bool any_skipped = false;
  for (const auto& [value, result] : finished_) {
    if (result.outcome == size_outcome::skipped) {
      any_skipped = true;
    } else {
      factor = std::gcd(factor, value);
    }
  }
  return any_skipped ? factor : 1;
}

// Bisects below the smallest failure. One value runs at a time, so the answer repeats.
std::optional<std::int64_t> schedule::next_narrowing() const {
  const auto failing = std::ranges::find(finished_, size_outcome::failed,
                                         [](const auto& one) { return one.second.outcome; });
  if (failing == finished_.end() || (any_running() && *running_.begin() < failing->first))
    return std::nullopt;
  const std::int64_t step = common_factor();
  std::int64_t below = 0;
  for (auto one = finished_.begin(); one != failing; ++one) {
    if (one->first % step == 0) below = one->first;
  }
  const std::int64_t middle = below + (failing->first - below) / step / 2 * step;
  return middle > below ? std::optional(middle) : std::nullopt;
}

// No ordinary cost grows so fast: even a cube takes only eight times as long for twice the side.
bool schedule::is_suddenly_slow(std::int64_t value, const size_result& result) const {
  constexpr int suspicious_ratio = 20;
  const auto below = std::ranges::find(
      std::ranges::subrange(finished_.begin(), finished_.find(value)) | std::views::reverse,
      size_outcome::passed, [](const auto& one) { return one.second.outcome; });
  return below.base() != finished_.begin() && 2 * below->first >= value &&
         suspicious_ratio * below->second.run_time < result.run_time;
}

std::string schedule::why_not_judged(const std::string& name) const {
  std::int64_t largest_judged = -1;
  for (const auto& [value, result] : finished_) {
    if (result.outcome == size_outcome::passed || result.outcome == size_outcome::failed)
      largest_judged = value;
  }
  for (const auto& [value, result] : finished_) {
    // To be too slow is the expected end of a climb, but not far below a value that was not.
    const bool was_needed = plan_.is_users_list || largest_judged < 0 || value < largest_judged / 2;
    if (result.outcome == size_outcome::too_slow && is_suddenly_slow(value, result))
      return fmt::format(
          "with {} = {}, {}, though a little less is quick; it may never end, so check it with "
          "--set",
          name, value, result.reason);
    if (result.outcome == size_outcome::not_judged || (result.crashed && plan_.is_users_list))
      return fmt::format("with {} = {}, {}", name, value, result.reason);
    if (result.outcome == size_outcome::too_slow && was_needed)
      return fmt::format(
          "with {} = {}, {}; raise {}, or make the program's other sizes smaller with --set", name,
          value, result.reason, plan_.is_users_list ? "--timeout" : "--vary-time");
  }
  return largest_judged < 0 ? fmt::format("every value of {} was skipped", name) : "";
}

sweep schedule::outcome(const std::string& name) const {
  sweep done{.name = name, .why_not_judged = why_not_judged(name)};
  for (const auto& [value, result] : finished_) done.tried.push_back({value, result});
  std::ranges::copy_if(plan_.values, std::back_inserter(done.not_tried),
                       [this](std::int64_t value) { return is_new(value); });
  std::ranges::sort(done.not_tried);
  done.narrowing_cut_short = !plan_.is_users_list && next_narrowing().has_value();
  return done;
}

}  // namespace lanewise::lab
