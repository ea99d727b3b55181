// The library's face to the simulator.
#include "sim/host/callers.hpp"
#include "sim/host/heap_map.hpp"
#include "sim/host/interpose.hpp"
#include "sim/host/reporting.hpp"

#include <cstdio>
#include <cstdlib>

namespace lanewise::sim::host {
namespace {

class process_hooks final : public host_hooks {
 public:
  void attach(host_observer& newcomer) override { attach_observer(newcomer); }

  void set_watched(std::uint64_t address, std::size_t bytes, bool watched) override {
    if (!watched) return watched_pages.erase(address, bytes);
    if (watched_pages.insert(address, bytes)) return;
    // To go on would pass accesses that were never seen.
    std::perror("lanewise: cannot watch the host's memory");
    std::abort();
  }

  void set_watching_all(bool watching) override { watch_all_but_own_stack(watching); }

  bool set_muted(bool muted) override { return std::exchange(is_muted, muted); }

  [[nodiscard]] std::optional<heap_block> heap_block_at(std::uint64_t address) const override {
    return block_holding(address);
  }
};

constinit process_hooks the_hooks;

}  // namespace

// Each instrumented file calls this before its constructors, and the loader runs one at a time.
LANEWISE_TSAN(void, init) {
  if (is_instrumented) return;
  locate_standard_libraries();
  start_heap_map();
  is_instrumented = true;
}

LANEWISE_EXPORT("lanewise_host_hooks", host_hooks*, hooks_if_instrumented) {
  return is_instrumented ? &the_hooks : nullptr;
}

}  // namespace lanewise::sim::host
