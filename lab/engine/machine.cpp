#include "lab/engine/machine.hpp"

#include <algorithm>
#include <chrono>

namespace lanewise::lab {

void machine::evict_caches() {
  const std::size_t bytes = padded(eviction_bytes());
  if (!eviction_buffer_) {
    eviction_buffer_ = allocate(bytes, false);
    fill({eviction_buffer_.get(), bytes}, std::byte{1});
  }
  read({eviction_buffer_.get(), bytes});
}

double machine::wall_time(const work& task) {
  using ticks = std::chrono::steady_clock;
  run([] {});
  const ticks::time_point start = ticks::now();
  run(task);
  const ticks::duration elapsed = std::max(ticks::now() - start, ticks::duration(1));
  return std::chrono::duration<double, std::micro>(elapsed).count();
}

}  // namespace lanewise::lab
