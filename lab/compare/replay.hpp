// Replays one group of launches. A kernel can crash the GPU or hang, so this has a process of its
// own.
#pragma once

#include "lab/compare/captured_trial.hpp"
#include "lab/compare/plan.hpp"
#include "lab/compare/watched_run.hpp"

namespace lanewise::lab {

// The hidden flag with which `compare` starts itself again, to call serve_replay.
inline constexpr const char* replay_flag = "--internal-replay";

struct replay_request {
  std::vector<std::vector<std::size_t>> launches;  // of each variant, the baseline first
  std::vector<std::string> names;                  // all different
  arguments_from arguments;
  float_tolerance tolerance;
  std::optional<double> seconds;  // for timing with a cold cache; none for no timing
  engine::known_faults faults;
};

struct replay_outcome {
  trial_result cold;  // on the simulator, with counts in place of times
  trial_result warm;
  std::vector<std::vector<std::optional<double>>> occupancy;  // of each variant's launches
  std::vector<std::string> notes;
  bool gpu_lost = false;  // a kernel that is rejected in `cold` crashed it
};

// Starts the process again after each crash or hang. Throws cannot_judge if it fails otherwise.
replay_outcome replay(const run_context& context, replay_request request);

// The other side of that.
void serve_replay(const std::filesystem::path& folder);

// What that side does. `announce` gets each variant's name before a run that might never end.
replay_outcome replay_here(const std::filesystem::path& folder, const replay_request& request,
                           const engine::listener& on_progress, const engine::listener& announce);

}  // namespace lanewise::lab
