#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

namespace lanewise::lab {

// The sizes at which kernels tend to break: around powers of two, the warp, the blocks and the
// original. First come a few that span the whole range, in ascending order, and then those between.
// There are about half as many if each costs a build.
std::vector<std::int64_t> awkward_values(std::optional<std::int64_t> original,
                                         const std::set<std::int64_t>& block_sizes,
                                         bool each_costs_a_build);

}  // namespace lanewise::lab
