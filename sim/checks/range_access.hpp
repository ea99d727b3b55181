// Races of whatever touches a range of bytes as a whole: a copy, a fill, or the host's own code.
#pragma once

#include "sim/device.hpp"

namespace lanewise::sim {

struct range_access {
  std::shared_ptr<const accessor_label> by;
  const vector_clock& known;  // what happens before it
  access_type type;
  bool leaves_footprint = true;  // it need not, if all that is yet to run comes after it
};

// The range must lie in the buffer.
void check_range(device& gpu, storage& buffer, std::uint64_t address, std::uint64_t bytes,
                 const range_access& access);

// For an access to a buffer that has been freed. It is a race if the free may yet come after it.
void report_use_of_freed(device& gpu, const storage& buffer, std::uint64_t address,
                         const range_access& access);

}  // namespace lanewise::sim
