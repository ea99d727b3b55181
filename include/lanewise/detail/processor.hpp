#pragma once

#include <lanewise/detail/config.hpp>

namespace lanewise::detail {

struct processor_traits {
  bool has_avx2;
  bool prefetches_runs_into_l1;  // on AMD's Zen 4, L2 can halve the speed of a row's sum
  bool prefers_near_prefetches;  // on AMD's Zen 1, a page ahead costs 5% to 10%
};

// All false until the library's static objects are made, which costs only time.
LANEWISE_API extern const processor_traits processor;

}  // namespace lanewise::detail
