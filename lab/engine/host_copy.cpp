#include "lab/engine/host_copy.hpp"

#include <lanewise/detail/prefetch.hpp>

#include <hwy/cache_control.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lab/engine/host_copy.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lanewise::lab::HWY_NAMESPACE {

static void copy_lines(std::byte* target, const std::byte* source, std::size_t bytes,
                       bool streams) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<std::uint8_t, line_bytes> d;
  std::size_t done = 0;
  if (streams && reinterpret_cast<std::uintptr_t>(target) % line_bytes == 0) {
    for (; done + line_bytes <= bytes; done += line_bytes) {
      detail::prefetch(source + done, detail::prefetch_distance);
      for (std::size_t i = done; i < done + line_bytes; i += hn::Lanes(d))
        hn::Stream(hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(source + i)), d,
                   reinterpret_cast<std::uint8_t*>(target + i));
    }
    hwy::FlushStream();
  }
  std::copy(source + done, source + bytes, target + done);
}

}  // namespace lanewise::lab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lanewise::lab {

HWY_EXPORT(copy_lines);

void copy_run(std::byte* target, const std::byte* source, std::size_t bytes, bool streams) {
  HWY_DYNAMIC_DISPATCH(copy_lines)(target, source, bytes, streams);
}

}  // namespace lanewise::lab
#endif
