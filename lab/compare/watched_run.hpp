// Runs the program or a replay, and listens to what the simulator and our own code in it say.
#pragma once

#include "lab/compare/simulator_log.hpp"
#include "lab/engine/engine.hpp"
#include "lab/program/compile.hpp"
#include "lab/program/run_options.hpp"

namespace lanewise::lab {

struct compare_listener {
  engine::listener on_progress;
  std::function<void(const sim::event::long_launch&)> on_long_launch;  // in the program itself
};

// What all the runs of one comparison share.
struct run_context {
  const built_program& program;
  const run_options& options;
  const std::filesystem::path& folder;  // of the recorded launches
  const compare_listener& listener;
  simulator_log& log;  // filled as events come, so that it outlasts a run that is cut short

  [[nodiscard]] bool simulated() const { return program.request.gpu_architecture == 0; }
};

struct watched_ending {
  ending process;
  std::string stopped_because = {};  // if it said why it could not go on
  bool kernel_hangs = false;         // by the simulator's judgement
};

watched_ending run_watched(const command& what, run_phase phase, const run_context& context);

}  // namespace lanewise::lab
