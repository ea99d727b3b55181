#include "sim/host/interpose.hpp"

#include "sim/host/reporting.hpp"

#include <dlfcn.h>

namespace lanewise::sim::host {

void* find_next(const char* name, const char* version) noexcept {
  const muted_scope muted;
  const bool was_finding = std::exchange(is_finding_next, true);
  void* found = version != nullptr ? dlvsym(RTLD_NEXT, name, version) : nullptr;
  if (found == nullptr) found = dlsym(RTLD_NEXT, name);
  if (found == nullptr) dlerror();  // or the program would take the error for its own
  is_finding_next = was_finding;
  return found;
}

}  // namespace lanewise::sim::host
