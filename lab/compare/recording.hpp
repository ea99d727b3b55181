#pragma once

#include "lab/engine/engine.hpp"
#include "lab/program/run_options.hpp"

namespace lanewise::lab {

struct recording_end {
  std::string cut_short_because;  // it crashed, or was stopped
  int exit_code = 0;
  bool hung = false;  // whichever launch is unfinished
};

// Runs the program once, with our standard streams, and leaves its launches in the folder.
recording_end record(const std::filesystem::path& executable, const std::filesystem::path& folder,
                     bool simulated, const run_options& options, std::uint64_t most_snapshot_bytes,
                     const engine::listener& on_progress);

}  // namespace lanewise::lab
