// Decides which kernels are variants of each other. docs/compare.md gives the rules.
#pragma once

#include "lab/compare/captured_launch.hpp"

#include <span>

namespace lanewise::lab {

struct member {
  std::size_t launch;
  std::string why = {};  // it is paired with the baseline
  // If not empty, why it may be no variant at all. It then stays paired only if it agrees.
  std::string doubt = {};
};

// The baseline, and then its candidates.
using group = std::vector<member>;

struct pairing {
  std::vector<group> groups;
  std::vector<std::size_t> set_up;
  std::vector<std::size_t> alone;
};

pairing pair_by_parameters(std::span<const captured_launch> launches);
// For kernels that a doubtful pairing has let go.
pairing pair_again(std::span<const captured_launch> launches,
                   std::span<const std::size_t> released);
// Throws cannot_judge for a name that was not launched, or for kernels that cannot take the same
// arguments.
pairing pair_by_name(std::span<const captured_launch> launches, std::span<const std::string> names);

// The buffers that the candidate reads, and in the program met with other contents than the
// baseline did.
std::vector<std::string> differing_inputs(const captured_launch& baseline,
                                          const captured_launch& candidate);

}  // namespace lanewise::lab
