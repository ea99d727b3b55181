// The race checkers' shadow memory.
#pragma once

#include "sim/checks/access_log.hpp"

#include <algorithm>

namespace lanewise::sim {

// One launch's accesses to one page. They go in a log for as long as none can race. After that it
// holds, for each cell and each kind of access, the latest one, and one earlier that the latest
// does not supersede. A cell is four bytes until something narrower touches the page. Planes appear
// on demand.
struct access_history {
  explicit access_history(const record_format& of_launch) : format(of_launch) {}

  record_format format;
  access_log log;  // until there are planes
  unsigned cell_shift = 2;
  std::array<std::vector<access_record>, access_kinds> latest;
  std::array<std::vector<access_record>, access_kinds> earlier;
  unsigned kinds_present = 0;    // a bit for each that has planes
  tick since_barrier = 0;        // only in shared memory
  const void* update = nullptr;  // the operation of its atomics, while blocks run in parallel
  bool has_block_scope = false;
  bool has_copies = false;            // asynchronous ones
  bool has_forgotten = false;         // some cell has had three accesses of one kind, unordered
  bool meets_other_commands = false;  // the page has footprints that the launch is not after

  [[nodiscard]] std::size_t cells() const { return page_bytes >> cell_shift; }

  void split_into_bytes() {
    for (auto* planes : {&latest, &earlier}) {
      for (std::vector<access_record>& plane : *planes) {
        if (plane.empty()) continue;
        plane.resize(page_bytes);
        for (std::size_t byte = page_bytes; byte-- > 0;) plane[byte] = plane[byte >> cell_shift];
      }
    }
    cell_shift = 0;
  }

  // Keeps the planes' memory.
  void clear() {
    log.clear();
    for (const unsigned kind : lanes_in(kinds_present)) {
      latest[kind].clear();
      earlier[kind].clear();
    }
    cell_shift = 2;
    kinds_present = 0;
    since_barrier = 0;
    has_block_scope = has_copies = has_forgotten = false;
  }
};

}  // namespace lanewise::sim
