#pragma once

#include "lab/compare/watched_run.hpp"

namespace lanewise::lab {

struct recording_end {
  std::string cut_short_because;  // it crashed, or was stopped
  int exit_code = 0;
  bool hung = false;     // whichever launch is unfinished
  std::string gap = {};  // why some launches could not be seen, if so
};

// Runs the program once, with our standard streams, and leaves its launches in the folder.
recording_end record(const run_context& context, std::uint64_t most_snapshot_bytes);

}  // namespace lanewise::lab
