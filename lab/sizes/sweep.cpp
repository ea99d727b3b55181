#include "lab/sizes/sweep.hpp"

#include "lab/program/interruption.hpp"
#include "lab/sizes/schedule.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <ranges>
#include <thread>

namespace lanewise::lab {
namespace {

template <class Sizes>
const tried_size* first_with(size_outcome outcome, const Sizes& sizes) {
  const auto found =
      std::ranges::find(sizes, outcome, [](const tried_size& one) { return one.result.outcome; });
  return found != sizes.end() ? &*found : nullptr;
}

// One value's trouble must not lose what the others found.
size_result result_of(const size_runner& run_one, std::int64_t value,
                      std::optional<std::chrono::seconds> time_limit) {
  try {
    return run_one(value, time_limit);
  } catch (const std::exception& failure) {
    return {size_outcome::not_judged, failure.what()};
  }
}

}  // namespace

const tried_size* sweep::to_show() const {
  if (const tried_size* failed = first_with(size_outcome::failed, tried)) return failed;
  if (const tried_size* unjudged = first_with(size_outcome::not_judged, tried)) return unjudged;
  return first_with(size_outcome::passed, tried | std::views::reverse);
}

std::optional<std::int64_t> sweep::smallest_failing() const {
  const tried_size* failed = first_with(size_outcome::failed, tried);
  return failed != nullptr ? std::optional(failed->value) : std::nullopt;
}

sweep run_sweep(const std::string& name, const sweep_plan& plan, const size_runner& run_one,
                const std::function<void(const tried_size&)>& on_tried) {
  const interruption_guard guard;
  const auto started = std::chrono::steady_clock::now();
  schedule order(plan);
  std::mutex mutex;
  std::condition_variable one_finished;
  const auto try_values = [&] {
    std::unique_lock lock(mutex);
    while (!was_interrupted()) {
      const auto value = order.start_next(std::chrono::steady_clock::now() - started);
      if (!value && !order.any_running()) return;
      if (!value) {
        one_finished.wait(lock);
        continue;
      }
      const auto time_limit = order.time_limit();
      lock.unlock();
      const tried_size one{*value, result_of(run_one, *value, time_limit)};
      lock.lock();
      order.finish(one.value, one.result);
      one_finished.notify_all();
      on_tried(one);
    }
  };
  std::vector<std::jthread> helpers;
  for (unsigned job = 1; job < plan.jobs; ++job) helpers.emplace_back(try_values);
  try_values();
  helpers.clear();
  sweep done = order.outcome(name);
  if (was_interrupted()) done.why_not_judged = interrupted().what();
  return done;
}

}  // namespace lanewise::lab
