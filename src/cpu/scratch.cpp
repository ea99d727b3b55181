#include "cpu/scratch.hpp"

#include <lanewise/detail/prefetch.hpp>

#include <sys/mman.h>

#include <new>

namespace lanewise::detail::on_cpu {

// Huge pages spare most of the page faults, which would cost more than the work done in the memory.
void* allocate_scratch(std::size_t bytes) {
  constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
  const std::size_t unit = bytes >= huge_page_bytes ? huge_page_bytes : line_bytes;
  const std::size_t rounded = (bytes / unit + 1) * unit;
  void* memory = std::aligned_alloc(unit, rounded);
  if (memory == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (unit == huge_page_bytes) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace lanewise::detail::on_cpu
