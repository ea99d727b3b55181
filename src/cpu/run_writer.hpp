#pragma once

#include <lanewise/detail/prefetch.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace lanewise::detail::on_cpu {

// Writes one run of an output through a small buffer. A kernel may then overshoot what it produces,
// and an output too large for the caches bypasses them, which spares reading its old contents.
class run_writer {
 public:
  static constexpr std::int64_t chunk_bytes = 4096;
  static constexpr std::int64_t overshoot_bytes = 64;
  static constexpr std::int64_t least_streamed_bytes = std::int64_t{16} << 20;

  run_writer(std::byte* target, bool streams);
  ~run_writer();
  run_writer(const run_writer&) = delete;
  run_writer& operator=(const run_writer&) = delete;

  // For the next chunk, and its overshoot.
  [[nodiscard]] std::byte* room() { return buffer_.data() + end_; }
  void commit(std::int64_t bytes);
  // A kernel that is filling the room may call this once a line, to write while it reads. Then
  // `stream(target, source)` gets a line that is well behind `filled`, if there is one.
  template <class Stream>
  [[gnu::always_inline]] void keep_up(const std::byte* filled, const Stream& stream) {
    const std::byte* line = buffer_.data() + first_;
    if (!streams_ || first_ % line_bytes != 0 || filled - line < 2 * line_bytes) return;
    first_ += line_bytes;
    stream(std::exchange(target_, target_ + line_bytes), line);
  }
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
