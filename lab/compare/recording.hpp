#pragma once

#include "lab/compare/watched_run.hpp"

namespace lanewise::lab {

struct recording_end {
  std::string cut_short_because;  // it crashed, or was stopped
  int exit_code = 0;
  bool hung = false;     // whichever launch is unfinished
  std::string gap = {};  // why some launches could not be seen, if so
};

struct recording_request {
  std::size_t run;  // tells its launches from those of other runs
  std::uint64_t most_snapshot_bytes;
  std::uint64_t most_shapes;
};

// Runs the program once, with our standard streams, and leaves its launches in the folder.
recording_end record(const run_context& context, const recording_request& request);

}  // namespace lanewise::lab
