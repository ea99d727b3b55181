#pragma once

#include "sim/order/vector_clock.hpp"

#include <algorithm>

namespace lanewise::sim {

// Gives out epochs. A timeline is any chain of work that is totally ordered: a command continues
// the first one that it is ordered after, whatever its stream. So clocks are only as wide as the
// program is concurrent, however many streams and graph nodes it goes through.
class timelines {
 public:
  // For a command or a host thread that starts after `known`. It holds the timeline until `end`.
  command_epoch begin(const vector_clock& known) {
    auto chosen = std::ranges::find_if(
        all_, [&](const timeline& one) { return !one.in_use && known.covers(one.latest); });
    if (chosen == all_.end()) chosen = all_.insert(chosen, {{all_.size(), 0}});
    chosen->in_use = true;
    return next(chosen->latest);
  }

  command_epoch next(const command_epoch& held) {
    command_epoch& latest = all_[held.timeline].latest;
    ++latest.time;
    return latest;
  }

  void end(const command_epoch& held) { all_[held.timeline].in_use = false; }

  // The most things that have ever been unordered, the host's threads included.
  [[nodiscard]] std::size_t width() const { return all_.size(); }

 private:
  struct timeline {
    command_epoch latest;
    bool in_use = false;
  };

  std::vector<timeline> all_;
};

}  // namespace lanewise::sim
