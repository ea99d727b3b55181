// The words for accesses that are at fault.
#pragma once

#include "sim/exec/step.hpp"

namespace lanewise::sim {

struct attempt {
  const step& now;
  unsigned lane;
  access_kind kind;
  std::uint64_t address;
  unsigned bytes;
};

// The pointers may be null.
void report_outside(const attempt& made, const storage* nearest);
void report_outside_stack(const attempt& made, const stack_object* nearest, std::int64_t offset);
void report_misaligned(const attempt& made, const storage* buffer);
void report_race(const attempt& made, const storage& buffer, const past_access& rival);

}  // namespace lanewise::sim
