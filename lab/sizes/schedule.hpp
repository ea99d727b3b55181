// Decides which value a sweep tries next. It knows nothing of threads or clocks.
#pragma once

#include "lab/sizes/sweep.hpp"

#include <map>
#include <set>

namespace lanewise::lab {

class schedule {
 public:
  explicit schedule(sweep_plan plan) : plan_(std::move(plan)) {}

  // The value then counts as running. Nothing if there is none, at least until another finishes.
  std::optional<std::int64_t> start_next(std::chrono::duration<double> elapsed);
  void finish(std::int64_t value, size_result result);

  [[nodiscard]] bool any_running() const { return !running_.empty(); }
  // For a run that starts now.
  [[nodiscard]] std::optional<std::chrono::seconds> time_limit() const;
  [[nodiscard]] sweep outcome(const std::string& name) const;

 private:
  [[nodiscard]] bool is_new(std::int64_t value) const;
  [[nodiscard]] bool is_worth_trying(std::int64_t value) const;
  [[nodiscard]] bool must_wait(std::int64_t value) const;
  [[nodiscard]] bool is_foreseen_too_slow(std::int64_t value) const;
  [[nodiscard]] bool is_suddenly_slow(std::int64_t value, const size_result& result) const;
  [[nodiscard]] std::optional<std::int64_t> next_planned() const;
  [[nodiscard]] std::optional<std::int64_t> next_narrowing() const;
  [[nodiscard]] std::int64_t common_factor() const;
  [[nodiscard]] std::string why_not_judged(const std::string& name) const;

  sweep_plan plan_;
  std::map<std::int64_t, size_result> finished_;
  std::set<std::int64_t> running_;
};

}  // namespace lanewise::lab
