// Releases that reach beyond the launch or the host thread that made them: a flag that a kernel
// sets for the host or for another kernel, the reverse, and the host's own locks.
#pragma once

#include "sim/order/vector_clock.hpp"

#include <set>

namespace lanewise::sim {

class signal_table {
 public:
  struct signal {
    command_epoch by;
    scope reach;
    vector_clock released;
    std::shared_ptr<const void> sequences = nullptr;  // owns those that the clock points to
  };

  // It replaces the signals that it includes. If it `overwrites` the value, it replaces them all.
  void publish(std::uint64_t address, signal made, bool overwrites) {
    std::vector<signal>& here = by_address_[address];
    std::erase_if(here, [&](const signal& one) {
      const bool included = one.by == made.by || made.released.covers(one.by);
      return overwrites || (included && one.reach == made.reach);
    });
    here.push_back(std::move(made));
  }

  // Calls `action` with each signal at the address that `known` does not already come after.
  template <class Action>
  void acquire(std::uint64_t address, const vector_clock& known, Action action) {
    const auto found = by_address_.find(address);
    if (found == by_address_.end()) return;
    for (const signal& one : found->second) {
      if (known.covers(one.by)) continue;
      if (one.sequences) acquired_.insert(one.sequences);
      action(one);
    }
  }

  [[nodiscard]] bool empty() const { return by_address_.empty(); }
  // For when `settled` comes before all that is yet to run.
  void forget_before(const vector_clock& settled) {
    for (auto& [address, here] : by_address_)
      std::erase_if(here, [&](const signal& one) { return settled.covers(one.by); });
    std::erase_if(by_address_, [](const auto& entry) { return entry.second.empty(); });
  }

 private:
  std::unordered_map<std::uint64_t, std::vector<signal>> by_address_;
  std::set<std::shared_ptr<const void>> acquired_;  // any clock may now point into these
};

}  // namespace lanewise::sim
