#include "bench/patterns.hpp"

#include "lab/engine/seeded.hpp"

#include <algorithm>
#include <cmath>

namespace lanewise::bench {
namespace {

std::int64_t below(std::int64_t limit, std::uint64_t seed, std::int64_t position) {
  return static_cast<std::int64_t>(lab::seeded_bits(seed, static_cast<std::uint64_t>(position)) %
                                   static_cast<std::uint64_t>(limit));
}

// Above 0, and at most 1.
double fraction(std::int64_t position) {
  return static_cast<double>(below(std::int64_t{1} << 53, 2, position) + 1) * 0x1p-53;
}

}  // namespace

positions indices_in(order how, std::int64_t count, std::int64_t length) {
  const std::int64_t cluster = std::min<std::int64_t>(4096, length);
  positions made = lab::tabulate<std::int64_t>(count, [=](std::int64_t i) {
    if (how == order::reversed) return (count - 1 - i) % length;
    if (how == order::clustered)
      return below(length - cluster + 1, 3, i / cluster) + below(cluster, 4, i);
    if (how == order::zipf)
      return below(length, 4, static_cast<std::int64_t>(std::pow(length, fraction(i))));
    return how == order::padded && below(100, 3, i) == 0 ? 0 : below(length, 4, i);
  });
  if (how == order::sorted) std::ranges::sort(made);
  return made;
}

positions offsets_with(lengths how, std::int64_t mean, std::int64_t items) {
  positions made{0};
  for (std::int64_t i = 0; made.back() < items; ++i) {
    const std::int64_t length =
        how == lengths::equal ? mean
        : how == lengths::uniform
            ? below(2 * mean + 1, 5, i)
            : std::llround(static_cast<double>(mean) / 3 / std::pow(fraction(i), 1 / 1.5));
    made.push_back(std::min(made.back() + length, items));
  }
  return made;
}

}  // namespace lanewise::bench
