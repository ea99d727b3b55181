// Turns Ctrl-C and its like into an exception, so that what has been found can still be reported.
#pragma once

#include "lab/engine/machine.hpp"

namespace lanewise::lab {

struct interrupted : cannot_judge {
  interrupted() : cannot_judge("interrupted") {}
};

// While one lives, a signal that asks us to end is only recorded, and writing to a pipe with no
// reader only fails. Programs that we start are not affected. Any thread may have one.
class interruption_guard {
 public:
  interruption_guard();
  ~interruption_guard();
  interruption_guard(const interruption_guard&) = delete;
  interruption_guard& operator=(const interruption_guard&) = delete;
};

// Once true, it stays true.
bool was_interrupted();

}  // namespace lanewise::lab
