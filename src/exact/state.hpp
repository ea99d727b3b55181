// The state of an exact sum. Users store it, so its layout never changes: see docs/exact.md.
#pragma once

#include "exact/fixed_point.hpp"

#include <lanewise/exact.hpp>

#include <cstdint>

namespace lanewise::detail {

// Items that add nothing to the digits, but may decide the result.
enum special : std::uint8_t {
  nans,
  positive_infinities,
  negative_infinities,
  negative_zeros,
  special_kinds
};

// For a NaN, an infinity or -0.
LANEWISE_HOST_DEVICE inline special kind_of_special(std::uint64_t item, float_format format) {
  if (item == format.sign()) return negative_zeros;
  if ((item & ~format.sign()) != format.infinity()) return nans;
  return item == format.infinity() ? positive_infinities : negative_infinities;
}

// The bits of a sum of `items` with these counts of each kind, or 0 if its digits decide them.
template <class Counts>
LANEWISE_HOST_DEVICE std::uint64_t decided_by_specials(const Counts& counts, std::int64_t items,
                                                       float_format format) {
  const bool above = counts[positive_infinities] > 0;
  const bool below = counts[negative_infinities] > 0;
  if (counts[nans] > 0 || (above && below)) return format.nan();
  if (above || below) return format.infinity() | (below ? format.sign() : 0);
  return items > 0 && counts[negative_zeros] == items ? format.sign() : 0;
}

struct exact_state {
  static constexpr int limbs = 68;
  static constexpr int others = limbs + special_kinds;
  static constexpr int size = others + 1;
  static_assert(size == exact_accumulator::state_size);

  LANEWISE_HOST_DEVICE static constexpr digit_layout layout() { return {32, limbs, -1074}; }

  // `total` holds digits, followed by a count of each special kind.
  template <class Total>
  LANEWISE_HOST_DEVICE static void add(std::int64_t* state, const Total& total, digit_layout given,
                                       std::int64_t items) {
    constexpr digit_layout own = layout();
    for (int k = 0; k < given.count; ++k) {
      const int position = given.lowest_exponent + k * given.bits - own.lowest_exponent;
      const __int128 shifted = static_cast<__int128>(total[k]) << position % own.bits;
      std::int64_t* limb = state + position / own.bits;
      limb[0] += static_cast<std::int64_t>(shifted) & own.mask();
      limb[1] += static_cast<std::int64_t>(shifted >> own.bits) & own.mask();
      limb[2] += static_cast<std::int64_t>(shifted >> 2 * own.bits);
    }
    pass_carries(state, own);
    state[others] += items;
    for (int kind = 0; kind < special_kinds; ++kind) {
      state[limbs + kind] += total[given.count + kind];
      state[others] -= total[given.count + kind];
    }
  }

  LANEWISE_HOST_DEVICE static std::uint64_t round(const std::int64_t* state, float_format format) {
    const std::uint64_t decided =
        decided_by_specials(state + limbs, state[limbs + negative_zeros] + state[others], format);
    return decided != 0 ? decided : round_digits(state, layout(), format);
  }
};

}  // namespace lanewise::detail
