#pragma once

#include "sim/checks/access_history.hpp"
#include "sim/checks/finding.hpp"
#include "sim/checks/ordering.hpp"

#include <optional>

namespace lanewise::sim {

struct access {
  access_kind kind;
  unsigned thread;
  site_id site;
  std::size_t offset;  // in its page
  unsigned bytes;
  std::uint32_t same_bytes;  // a bit for each byte that a store leaves as it was
};

struct past_access {
  access_kind kind;
  moment when;
  site_id site;
};

// Compares each access with those before it. It finds a race from what orders the two, whichever
// happened to run first.
class race_checker {
 public:
  // Beyond one block at a time, two blocks' stores of one value also count, since which of them is
  // remembered would depend on the schedule.
  race_checker(std::uint64_t blocks, bool blocks_in_parallel);

  // Records the access, and returns one that it races with.
  std::optional<past_access> check(access_history& history, const block_order& order,
                                   const access& now) const;

 private:
  [[nodiscard]] moment moment_of(access_record record) const;
  void remember(access_history& history, std::size_t cell, const block_order& order,
                const access& now, access_record record) const;

  unsigned thread_bits_;
  bool blocks_in_parallel_;
};

}  // namespace lanewise::sim
