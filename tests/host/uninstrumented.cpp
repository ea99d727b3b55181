// Run with the hooks preloaded. Each exit code names a check that failed.
#include "sim/host/objects.hpp"

#include <dlfcn.h>

#include <thread>

namespace {

int table[12];

std::optional<lanewise::sim::host_object> object_at(const void* pointer) {
  return lanewise::sim::host_object_at(reinterpret_cast<std::uintptr_t>(pointer), nullptr);
}

}  // namespace

int main() {
  using namespace lanewise::sim;
  if (dlerror() != nullptr) return 1;
  auto* hooks = reinterpret_cast<host_hooks_function*>(dlsym(RTLD_DEFAULT, host_hooks_symbol));
  if (hooks == nullptr || hooks() != nullptr) return 2;

  int members = 0;
  std::thread([&members] {
#pragma omp parallel num_threads(2) reduction(+ : members)
    ++members;
  }).join();
  if (members != 2) return 3;

  const auto whole_table = object_at(&table[3]);
  if (!whole_table || whole_table->bytes != sizeof table) return 4;
  // Without -fstack-reuse=none, a place on the stack proves nothing.
  return object_at(&members) ? 5 : 0;
}
