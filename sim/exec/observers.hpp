// The checkers that see every access that is in bounds and aligned.
#pragma once

#include "sim/exec/step.hpp"

namespace lanewise::sim {

struct checked_access {
  const step& now;
  const storage& buffer;
  storage::page& page;
  const page_access& made;
};

void show_to_observers(const checked_access& access);

}  // namespace lanewise::sim
