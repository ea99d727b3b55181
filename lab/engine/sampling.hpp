// Times rows against each other: in rounds, each in a fresh random order.
#pragma once

#include "lab/engine/result.hpp"

#include <chrono>
#include <functional>
#include <span>

namespace lanewise::lab {

struct timing_options {
  bool warm_cache = false;
  // Every row gets the least. Rows without a verdict then go on, within both limits.
  int least_rounds = 21;
  int most_rounds = 1000;
  std::chrono::duration<double> extra_time = std::chrono::seconds(1);
  // Cuts even the least rounds short, though not the first.
  std::chrono::duration<double> most_time = std::chrono::hours(24);
};

struct contender {
  row* record;
  machine* host;
  work task;
  work restore;
  work pull_into_cache;
  bool needs_verdict;  // against the first contender that does
};

// Fills in the records' times. A contender that fails on the way is rejected and keeps none.
void sample(std::span<const contender> contenders, const timing_options& options,
            const std::function<void(int round)>& on_round);

// Runs `action`. If it throws, rejects the row and returns false; a lack of memory is passed on.
bool survives(row& record, const work& action);

}  // namespace lanewise::lab
