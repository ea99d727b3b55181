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

std::int64_t length_of(lengths how, std::int64_t mean, std::int64_t segment) {
  const auto scale = static_cast<double>(mean);
  if (how == lengths::equal) return mean;
  if (how == lengths::uniform) return below(2 * mean + 1, 5, segment);
  if (how == lengths::geometric) return std::llround(-scale * std::log(fraction(segment)));
  return std::llround(scale / 3 / std::pow(fraction(segment), 1 / 1.5));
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
    if (how == order::skewed) {
      constexpr std::int64_t prime = 2'654'435'761;
      return (static_cast<std::int64_t>(std::pow(length + 1, fraction(i))) - 1) * prime % length;
    }
    if (how == order::shuffled) return i % length;
    return how == order::padded && below(100, 3, i) == 0 ? 0 : below(length, 4, i);
  });
  if (how == order::sorted) std::ranges::sort(made);
  if (how == order::shuffled) {
    for (std::int64_t i = count - 1; i > 0; --i)
      std::swap(made.data()[i], made.data()[below(i + 1, 4, i)]);
  }
  return made;
}

positions offsets_with(lengths how, std::int64_t mean, std::int64_t items) {
  positions made{0};
  for (std::int64_t i = 0; made.back() < items; ++i)
    made.push_back(std::min(made.back() + length_of(how, mean, i), items));
  return made;
}

}  // namespace lanewise::bench
