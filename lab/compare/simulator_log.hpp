// What the simulator's checks met while `compare` ran a program and replayed its kernels.
#pragma once

#include "sim/events/events.hpp"

#include <set>

namespace lanewise::lab {

enum class run_phase : bool { recording, replay };

struct simulator_finding {
  sim::finding_kind kind;
  std::string kernel;  // empty if it is the host's or a copy's
  std::string message;
  run_phase during;
};

struct simulator_log {
  // Code built for comparing has no lines, so a kernel gets one finding of each kind: the first.
  std::vector<simulator_finding> findings;
  std::set<sim::blind_spot> blind_spots;

  void add(const sim::event::any& event, run_phase during);
  // A sentence for each finding, and for each blind spot that not every comparison has.
  [[nodiscard]] std::vector<std::string> notes() const;
};

}  // namespace lanewise::lab
