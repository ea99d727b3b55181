#include <lanewise/detail/processor.hpp>

namespace lanewise::detail {
namespace {

processor_traits detect() noexcept {
#ifdef __x86_64__
  __builtin_cpu_init();
  return {.has_avx2 = __builtin_cpu_supports("avx2") != 0,
          .prefetches_runs_into_l1 = __builtin_cpu_is("amd") != 0,
          .prefers_near_prefetches = __builtin_cpu_is("amdfam17h") != 0};
#else
  return {};
#endif
}

}  // namespace

const processor_traits processor = detect();

}  // namespace lanewise::detail
