// What can be told of a decoded function without running it.
#pragma once

#include "sim/code/instruction.hpp"

namespace lanewise::sim {

// Calls `action` with the index of each register that the instruction reads.
template <class Action>
void for_each_register_read(const instruction& one, Action action) {
  if (one.guard) action(*one.guard);
  if (one.selector.is_register()) action(one.selector.index);
  for (const operand& value : one.in) {
    if (value.is_register()) action(value.index);
  }
}

std::vector<std::uint32_t> registers_maybe_unset(const function& decoded);

// Sets `use_of_result`, looking through computations.
void find_uses_of_results(function& decoded);

// Sets `watch` on the 32-bit arithmetic whose result is widened into an address.
void watch_index_arithmetic(function& decoded);

}  // namespace lanewise::sim
