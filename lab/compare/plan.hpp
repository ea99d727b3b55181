// What is to be compared with what.
#pragma once

#include "lab/compare/captured_launch.hpp"

namespace lanewise::lab {

// One use of a variant: a launch, or one pass through a sequence of kernels.
struct invocation {
  std::vector<std::size_t> launches;
  std::string not_replayed_because = {};
};

struct planned_variant {
  std::vector<invocation> invocations;  // the first is the one that is timed
  std::string why = {};                 // it is paired with the baseline
  // If not empty, why it may be no variant at all. It then stays paired only if it agrees.
  std::string doubt = {};
  bool by_name = false;  // with other names, it would not be paired, or `doubt` would be otherwise
};

enum class arguments_from : std::uint8_t {
  baseline,      // all take the same parameters, and get the baseline's values
  each_variant,  // each keeps its own scalars, and only buffers are matched
};

struct planned_group {
  std::vector<planned_variant> variants;  // the baseline first
  arguments_from arguments = arguments_from::baseline;
};

}  // namespace lanewise::lab
