// Like all that depends on the instruction set, this is included once for each.
#if defined(LANEWISE_STREAM_LINE) == defined(HWY_TARGET_TOGGLE)
#ifdef LANEWISE_STREAM_LINE
#undef LANEWISE_STREAM_LINE
#else
#define LANEWISE_STREAM_LINE
#endif

#include <lanewise/detail/prefetch.hpp>

#include <hwy/highway.h>

#include <cstddef>

HWY_BEFORE_NAMESPACE();
namespace lanewise::detail::on_cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Writes one aligned line past the caches.
HWY_INLINE void stream_line(std::byte* target, const std::byte* source) {
  const hn::CappedTag<std::uint8_t, line_bytes> d;
  for (std::size_t i = 0; i < line_bytes; i += hn::Lanes(d))
    hn::Stream(hn::Load(d, reinterpret_cast<const std::uint8_t*>(source) + i), d,
               reinterpret_cast<std::uint8_t*>(target) + i);
}

}  // namespace lanewise::detail::on_cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
