// The calls that the compiler puts before each load and store.
#include "sim/host/interpose.hpp"
#include "sim/host/reporting.hpp"

namespace lanewise::sim::host {

#define LANEWISE_ACCESS(name, bytes, kind) \
  LANEWISE_TSAN(void, name##bytes, const void* pointer) { see_access(pointer, bytes, kind); }

#define LANEWISE_ACCESSES(bytes, read_kind)                         \
  LANEWISE_ACCESS(read, bytes, read_kind)                           \
  LANEWISE_ACCESS(write, bytes, host_access::write)                 \
  LANEWISE_ACCESS(unaligned_read, bytes, read_kind)                 \
  LANEWISE_ACCESS(unaligned_write, bytes, host_access::write)       \
  LANEWISE_ACCESS(volatile_read, bytes, host_access::volatile_read) \
  LANEWISE_ACCESS(volatile_write, bytes, host_access::volatile_write)

LANEWISE_ACCESSES(1, host_access::read)
LANEWISE_ACCESSES(2, host_access::read)
LANEWISE_ACCESSES(4, host_access::read)
LANEWISE_ACCESSES(8, host_access::read)
// Sixteen bytes are most often a whole struct or a long double, and either may have padding.
LANEWISE_ACCESSES(16, host_access::copy_source)

LANEWISE_TSAN(void, read_range, const void* pointer, std::size_t bytes) {
  see_access(pointer, bytes, host_access::copy_source);
}

LANEWISE_TSAN(void, write_range, const void* pointer, std::size_t bytes) {
  see_access(pointer, bytes, host_access::write);
}

LANEWISE_TSAN(void, vptr_read, const void* pointer) {
  see_access(pointer, sizeof(void*), host_access::read);
}

LANEWISE_TSAN(void, vptr_update, const void* pointer, const void* /*table*/) {
  see_access(pointer, sizeof(void*), host_access::write);
}

// Stacks are unwound when they are needed, so calls are not followed.
LANEWISE_TSAN(void, func_entry, const void* /*caller*/) {}
LANEWISE_TSAN(void, func_exit) {}

}  // namespace lanewise::sim::host
