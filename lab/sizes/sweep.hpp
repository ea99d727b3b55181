// Runs a program once for each of many values, and narrows down to the smallest that fails.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::lab {

enum class size_outcome : std::uint8_t {
  passed,
  failed,
  skipped,     // it does not compile, or the program ends before any launch
  too_slow,    // it reached its time limit
  not_judged,  // for any other reason
};

struct size_result {
  size_outcome outcome = size_outcome::not_judged;
  std::string reason = {};  // unless it passed
  // The thread-instructions that ran, from which larger values' times are foreseen. 0 if unknown.
  std::uint64_t work = 0;
  // Whether a failure leaves its cause unseen, so that larger values are still worth trying.
  bool is_vague = false;
  bool crashed = false;                      // if it was skipped: it did not just reject the value
  std::chrono::duration<double> run_time{};  // without the build
  std::string last_output = {};              // the end of what the program printed
};

struct tried_size {
  std::int64_t value = 0;
  size_result result;
};

struct sweep_plan {
  std::vector<std::int64_t> values;  // the most telling first
  // If the user chose them, all are tried, and no others.
  bool is_users_list = false;
  unsigned jobs = 1;
  // For starting the plan's values, and as much again for narrowing down.
  std::chrono::seconds time_allowed{100};
};

struct sweep {
  std::string name;
  std::vector<tried_size> tried = {};        // in ascending order, as is the next
  std::vector<std::int64_t> not_tried = {};  // of the plan's values
  std::string why_not_judged = {};           // as when every value was skipped
  bool narrowing_cut_short = false;

  // The run that a report should show: the smallest that failed, or else the smallest with no
  // verdict, or else the largest that passed. Nothing if there is none of these.
  [[nodiscard]] const tried_size* to_show() const;
  [[nodiscard]] std::optional<std::int64_t> smallest_failing() const;
};

// Called from `jobs` threads at once. With no `time_limit`, the user's own applies.
using size_runner =
    std::function<size_result(std::int64_t value, std::optional<std::chrono::seconds> time_limit)>;

// After Ctrl-C, it returns what it has. `on_tried` is never called twice at once.
sweep run_sweep(const std::string& name, const sweep_plan& plan, const size_runner& run_one,
                const std::function<void(const tried_size&)>& on_tried);

}  // namespace lanewise::lab
