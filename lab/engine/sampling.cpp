#include "lab/engine/sampling.hpp"

#include <algorithm>
#include <random>

namespace lanewise::lab {
namespace {

// One miss may be the host's hiccup. Several in a row mean that the work waits for its own stream.
constexpr int tries_with_events = 3;

std::optional<double> time_once(const contender& one, bool warm_cache) {
  one.restore();
  warm_cache ? one.pull_into_cache() : one.host->evict_caches();
  std::optional<double> time;
  survives(*one.record, [&] { time = one.host->time(one.task, one.record->timed_by); });
  return time;
}

// A row keeps to one clock, so changing it voids the row's earlier times. Returns whether it did.
bool add_sample(const contender& one, bool warm_cache) {
  row& record = *one.record;
  const clock before = record.timed_by;
  for (int attempt = 1; record.verified() && one.host->usable(); ++attempt) {
    if (attempt > tries_with_events) record.timed_by = clock::wall;
    if (const std::optional<double> time = time_once(one, warm_cache)) {
      record.times_us.push_back(*time);
      return record.timed_by != before;
    }
  }
  record.times_us.clear();
  return false;
}

// The baseline and the rows on its processor that still lack a verdict. The others keep the times
// they have, which pair with the baseline's first ones. Empty if there is nothing left to decide.
std::vector<contender> undecided(std::span<const contender> contenders) {
  std::vector<contender> remaining;
  for (const contender& one : contenders) {
    if (!one.needs_verdict || !one.record->timed()) continue;
    if (remaining.empty() ||
        (one.host == remaining.front().host &&
         one.record->over(*remaining.front().record).judged() == verdict::inconclusive)) {
      remaining.push_back(one);
    }
  }
  if (remaining.size() == 1) remaining.clear();
  return remaining;
}

}  // namespace

bool survives(row& record, const work& action) {
  try {
    action();
    return true;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& failure) {
    const auto* ours = dynamic_cast<const error*>(&failure);
    if (ours != nullptr && ours->code() == error_code::out_of_memory) throw;
    record.rejection = {fault::kind::failed_to_run, std::string("failed: ") + failure.what()};
    return false;
  }
}

void sample(std::span<const contender> contenders, const timing_options& options,
            const std::function<void(int round)>& on_round) {
  using ticks = std::chrono::steady_clock;
  std::mt19937 random(std::random_device{}());
  std::vector<contender> active(contenders.begin(), contenders.end());
  const ticks::time_point start = ticks::now();
  ticks::time_point extra_rounds_start;
  // Round 0 warms up, and its times are dropped.
  for (int round = 0; round <= options.most_rounds && !active.empty(); ++round) {
    on_round(round);
    std::vector<contender> order = active;
    std::ranges::shuffle(order, random);
    bool clock_changed = false;
    for (const contender& one : order) clock_changed |= add_sample(one, options.warm_cache);
    if (round == 0 || clock_changed) {
      active.assign(contenders.begin(), contenders.end());
      for (const contender& one : active) one.record->times_us.clear();
      round = 0;
    }
    if (round > 0 && ticks::now() - start >= options.most_time) return;
    if (round < options.least_rounds) continue;
    if (round == options.least_rounds) extra_rounds_start = ticks::now();
    if (ticks::now() - extra_rounds_start >= options.extra_time) return;
    active = undecided(active);
  }
}

}  // namespace lanewise::lab
