// Carrying out copies and fills.
#pragma once

#include "sim/context/command.hpp"
#include "sim/context/host_memory.hpp"

namespace lanewise::sim {

// From a side's first byte to its last. It saturates.
std::uint64_t span_of(const pitched& side, const extent& size);

struct transfer_setting {
  device& gpu;
  host_memory& host;
  std::shared_ptr<const accessor_label> by;
  const vector_clock& known;
  bool in_graph;  // only there does the host not wait for a copy of pageable memory
};

void carry_out(const copy& what, const transfer_setting& setting);
void carry_out(const fill& what, const transfer_setting& setting);

// The pageable source of a copy, as it is now.
std::shared_ptr<storage> stage_source(const copy& what, host_memory& host);

}  // namespace lanewise::sim
