#include "lab/sizes/awkward_values.hpp"

#include <algorithm>

namespace lanewise::lab {

std::vector<std::int64_t> awkward_values(std::optional<std::int64_t> original,
                                         const std::set<std::int64_t>& block_sizes,
                                         bool each_costs_a_build) {
  // One past a power of two is ragged, and too large for whatever that power just fills.
  std::set<std::int64_t> coarse{1, 33, 257, 1025, 4097, 16385, 65537, 262145, 1048577};
  std::set<std::int64_t> fine{2,   3,   16,  17,  31,   32,   64,   65,   96,   128,
                              129, 256, 512, 513, 1000, 1024, 2048, 4096, 65536};
  const auto add_around = [&fine](std::int64_t middle) {
    fine.insert({middle - 1, middle, middle + 1});
  };
  for (const std::int64_t block : block_sizes) {
    add_around(block);
    if (!each_costs_a_build)
      fine.insert({2 * block + 1, 3 * block, block * block, block * block + 1});
  }
  if (!each_costs_a_build) {
    for (std::int64_t power = 4; power <= 8192; power *= 2) add_around(power);
    fine.insert({6, 48, 100, 768, 1536, 16384, 32768, 32769, 262144, 1048576});
  }
  if (original && *original >= 1 && *original < std::int64_t{1} << 40) {
    coarse.insert(*original);
    add_around(*original);
    // Twice a large original might not fit the program's own type.
    if (*original < 1 << 30) fine.insert(2 * *original);
  }
  std::vector<std::int64_t> values(coarse.begin(), coarse.end());
  std::ranges::copy_if(fine, std::back_inserter(values),
                       [&](std::int64_t one) { return one >= 1 && !coarse.contains(one); });
  return values;
}

}  // namespace lanewise::lab
