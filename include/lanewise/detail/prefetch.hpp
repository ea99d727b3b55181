#pragma once

#include <lanewise/detail/processor.hpp>

#include <cstdint>

namespace lanewise::detail {

inline constexpr std::int64_t line_bytes = 64;
// The hardware's own prefetching stops at the end of each page.
inline constexpr std::int64_t prefetch_distance = 4096;

// Into L2, which can wait for more lines at once than L1. Any address will do.
[[gnu::always_inline]] inline void prefetch(const void* base, std::int64_t offset) {
  const std::uintptr_t address =
      reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(offset);
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}

[[gnu::always_inline]] inline void prefetch(const void* base, std::int64_t offset,
                                            std::int64_t bytes) {
  for (std::int64_t done = 0; done < bytes; done += line_bytes) prefetch(base, offset + done);
}

// For one run of memory that is only read.
[[gnu::always_inline]] inline void prefetch_run(const void* base, std::int64_t offset,
                                                std::int64_t bytes = line_bytes) {
  if (!processor.prefetches_runs_into_l1) return prefetch(base, offset, bytes);
  const auto first = reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(offset);
  for (std::int64_t done = 0; done < bytes; done += line_bytes)
    __builtin_prefetch(reinterpret_cast<const void*>(first + static_cast<std::uintptr_t>(done)), 0,
                       3);
}

// For a run that no cache could hold. It displaces nothing from L2, and has little room in L1.
[[gnu::always_inline]] inline void prefetch_past_caches(const void* base, std::int64_t bytes) {
  constexpr std::uintptr_t distance = 1024;
  const auto first = reinterpret_cast<std::uintptr_t>(base) + distance;
  for (std::int64_t done = 0; done < bytes; done += line_bytes)
    __builtin_prefetch(reinterpret_cast<const void*>(first + static_cast<std::uintptr_t>(done)), 0,
                       0);
}

}  // namespace lanewise::detail
