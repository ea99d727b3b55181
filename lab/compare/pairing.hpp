// Decides which kernels are variants of each other. docs/compare.md gives the rules.
#pragma once

#include "lab/compare/captured_launch.hpp"

#include <span>

namespace lanewise::lab {

struct member {
  std::size_t launch;
  std::string why = {};  // it is paired with the baseline, or is set-up
  // If not empty, why it may be no variant at all. It then stays paired only if it agrees.
  std::string doubt = {};
  bool by_name = false;  // as in planned_variant
};

// The baseline, and then its candidates.
using kernel_group = std::vector<member>;

struct pairing {
  std::vector<kernel_group> groups;
  std::vector<member> set_up;
  std::vector<std::size_t> alone;
};

pairing pair_by_parameters(std::span<const captured_launch> launches);
// For kernels that a doubtful pairing has let go.
pairing pair_again(std::span<const captured_launch> launches,
                   std::span<const std::size_t> released);

// For a kernel with no variant. The first is empty unless it makes a later one's input.
std::string why_it_prepares(std::span<const captured_launch> launches, std::size_t index);
std::string why_alone(std::span<const captured_launch> launches, std::size_t index);

}  // namespace lanewise::lab
