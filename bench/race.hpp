#pragma once

#include "bench/cases.hpp"
#include "lab/engine/result.hpp"
#include "lab/report/json.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::bench {

// Zero asks for nothing.
struct target {
  double over_peer = 0;
  double share_of_ceiling = 0;
  std::string_view only_peer = {};  // if it was set against this one, and not the fastest
  double over_fastest = 0.98;       // unless `over_peer` allows less
};

struct race {
  std::string name;
  target goal;
  std::function<contest()> build;  // may be called on any thread
};

enum class rounds : std::uint8_t {
  many,
  few,
  few_after_heat,  // one round first, which drops the peers that are far too slow to matter
};

struct group {
  std::string name;
  std::vector<race> races;
  bool has_peers = true;
  lab::processor runs_on = lab::processor::gpu;
  int threads = 0;  // of the CPU
  rounds effort = rounds::many;
};

std::vector<group> gpu_groups();
std::vector<group> cpu_groups(int all_threads);
group sweep(std::uint64_t seed);

// How a race came out. The ratios are medians over paired rounds.
struct standing {
  struct rival {
    std::string name;
    double time_us;
    lab::speedup ours_over_it;
  };

  target goal;
  double share_of_ceiling;
  std::optional<rival> fastest_peer = {};
  double against_goal = 0;                     // over the peer that the target names
  std::optional<double> python_over_cpp = {};  // in time, if our package is installed

  [[nodiscard]] bool met() const;
};

// The rows that need no more rounds: the wrong ones, our call that waits, and the peers that take
// over twice as long as the fastest peer.
std::vector<lab::row> left_behind(const lab::trial_result& heat);

// Nothing unless our row and the ceiling were timed.
std::optional<standing> standing_of(const race& entry, const lab::trial_result& result);
lab::json standing_json(const standing& outcome);

}  // namespace lanewise::bench
