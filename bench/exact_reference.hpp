// Floats that use all their bits, and their true sums. The sums are kept in fixed point, so that
// they owe nothing to the library's arithmetic.
#pragma once

#include "lab/engine/seeded.hpp"

#include <bit>
#include <cmath>
#include <type_traits>

namespace lanewise::bench {

// Every ordinary item is a whole number of these units.
template <class Float>
inline constexpr int fraction_bits = sizeof(Float) == 8 ? 62 : 44;
template <class Float>
inline constexpr double unit = 1 / static_cast<double>(std::int64_t{1} << fraction_bits<Float>);

// Evenly from -1 to 1, so that small exponents are about as common as under a normal law.
template <class Float>
std::vector<Float> ordinary_items(std::uint64_t seed, std::int64_t count) {
  using wider = std::conditional_t<sizeof(Float) == 8, double, float>;
  return lab::tabulate<Float>(count, [=](std::int64_t i) {
    const auto bits =
        static_cast<std::int64_t>(lab::seeded_bits(seed, static_cast<std::uint64_t>(i)));
    return static_cast<wider>(static_cast<double>(bits >> (63 - fraction_bits<Float>)) *
                              unit<Float>);
  });
}

// Sums of ordinary items or small whole numbers, below 2^19.
template <class Float>
class exact_totals {
 public:
  explicit exact_totals(std::int64_t count) : units_(static_cast<std::size_t>(count)) {}

  // Each of `items` goes to its own total, from `first` on.
  void add(std::int64_t first, const Float* items, std::int64_t count) {
    fixed* totals = units_.data() + first;
    for (std::int64_t i = 0; i < count; ++i)
      totals[i] += static_cast<std::int64_t>(static_cast<double>(items[i]) / unit<Float>);
  }

  [[nodiscard]] std::vector<Float> rounded() const {
    return lab::tabulate<Float>(std::ssize(units_),
                                [&](std::int64_t i) { return round(units_.data()[i]); });
  }

 private:
  using fixed = std::conditional_t<sizeof(Float) == 8, __int128_t, std::int64_t>;

  static Float round(fixed units) {
    if constexpr (sizeof(Float) > 2) {
      return static_cast<Float>(units) * static_cast<Float>(unit<Float>);
    } else {
      // A half is made from a float. Rounding that float to odd keeps the second rounding right.
      auto near = static_cast<float>(units);
      const auto back = static_cast<fixed>(near);
      if (back != units && std::bit_cast<std::uint32_t>(near) % 2 == 0)
        near = std::nextafter(near, back < units ? INFINITY : -INFINITY);
      return Float(near * static_cast<float>(unit<Float>));
    }
  }

  std::vector<fixed> units_;
};

}  // namespace lanewise::bench
