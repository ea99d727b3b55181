// Reading and writing at the memory's speed.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace lanewise::detail::on_cpu {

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

// Writes one run of an output through a small buffer. A kernel may then overshoot what it produces,
// and an output too large for the caches bypasses them, which spares reading its old contents.
class run_writer {
 public:
  static constexpr std::int64_t chunk_bytes = 1024;
  static constexpr std::int64_t overshoot_bytes = 64;
  static constexpr std::int64_t least_streamed_bytes = std::int64_t{16} << 20;

  run_writer(std::byte* target, bool streams);
  ~run_writer();
  run_writer(const run_writer&) = delete;
  run_writer& operator=(const run_writer&) = delete;

  // For the next chunk, and its overshoot.
  [[nodiscard]] std::byte* room() { return buffer_.data() + end_; }
  void commit(std::int64_t bytes);
  // Any number of bytes. A null source gives zeros.
  void copy(const std::byte* source, std::int64_t bytes);

 private:
  alignas(line_bytes) std::array<std::byte, line_bytes + chunk_bytes + overshoot_bytes> buffer_;
  std::byte* target_;  // of the buffer's byte `first_`, which has the same place in its line
  std::int64_t first_;
  std::int64_t end_;
  bool streams_;
};

}  // namespace lanewise::detail::on_cpu
