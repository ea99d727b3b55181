#include "cpu/run_writer.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/run_writer.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/stream_line.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {
namespace {

void stream_lines(std::byte* target, const std::byte* source, std::int64_t bytes) {
  for (std::int64_t done = 0; done < bytes; done += line_bytes)
    stream_line(target + done, source + done);
}

}  // namespace
}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::detail::on_cpu {

HWY_EXPORT(stream_lines);

run_writer::run_writer(std::byte* target, bool streams)
    : target_(target),
      first_(streams
                 ? static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(target) % line_bytes)
                 : 0),
      end_(first_),
      streams_(streams) {}

run_writer::~run_writer() {
  if (!streams_) return;
  std::copy(buffer_.data() + first_, room(), target_);
  hwy::FlushStream();
}

void run_writer::commit(std::int64_t bytes) {
  if (!streams_) {
    target_ = std::copy_n(buffer_.data(), bytes, target_);
    return;
  }
  end_ += bytes;
  const std::int64_t whole = end_ / line_bytes * line_bytes;
  if (whole == 0) return;
  const std::int64_t start = (first_ + line_bytes - 1) / line_bytes * line_bytes;
  target_ = std::copy(buffer_.data() + first_, buffer_.data() + start, target_);
  HWY_DYNAMIC_DISPATCH(stream_lines)(target_, buffer_.data() + start, whole - start);
  target_ += whole - start;
  std::memcpy(buffer_.data(), buffer_.data() + whole, line_bytes);
  first_ = 0;
  end_ -= whole;
}

void run_writer::copy(const std::byte* source, std::int64_t bytes) {
  if (!streams_) {
    target_ = source != nullptr ? std::copy_n(source, bytes, target_)
                                : std::fill_n(target_, bytes, std::byte{0});
    return;
  }
  for (std::int64_t done = 0; done < bytes; done += chunk_bytes) {
    const std::int64_t now = std::min(chunk_bytes, bytes - done);
    if (source != nullptr)
      prefetch(source, done + prefetch_distance,
               std::min(chunk_bytes, bytes - done - prefetch_distance));
    source != nullptr ? std::copy_n(source + done, now, room())
                      : std::fill_n(room(), now, std::byte{0});
    commit(now);
  }
}

}  // namespace lanewise::detail::on_cpu
#endif
