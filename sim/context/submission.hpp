// A command that has been issued, and its place in the happens-before relation.
#pragma once

#include "sim/context/command.hpp"

#include <chrono>

namespace lanewise::sim {

struct submission;
using submission_pointer = std::shared_ptr<submission>;

struct dependency {
  enum class kind : std::uint8_t {
    full,
    programmatic,  // a kernel that may start early, and waits with griddepcontrol.wait
    by_chance,     // another host thread happened to issue it first, which orders nothing
  };

  submission_pointer on;
  kind how = kind::full;
};

struct submission {
  enum class stage : std::uint8_t { queued, running, done };

  command what;
  std::vector<dependency> after = {};  // until it starts
  host_trace issued_at = {};
  issuer issued = {};
  bool in_graph = false;
  const char* advice = nullptr;  // for a race with what is issued later

  stage reached = stage::queued;
  vector_clock start = {};  // happens before all of it
  vector_clock completion = {};
  // Only of a kernel: what happens before those that depend on it programmatically.
  std::optional<vector_clock> early_start = {};
  std::chrono::steady_clock::time_point done_at = {};
  bool was_queried = false;

  [[nodiscard]] bool done() const { return reached == stage::done; }
};

}  // namespace lanewise::sim
