#pragma once

#include <lanewise/detail/item_type.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace lanewise::detail {

enum class wins : bool { smallest, largest };

// Maps the bits of an item, one to one, to an unsigned key, so that the winner of min or max has
// the least key. One kernel for each width then serves every type and both directions.
//
// For floats, flipping a negative's magnitude gives the order -NaN, -inf, -0, +0, +inf, +NaN.
// Adding the number of NaNs of one sign wraps the last of these round to the front, so every NaN
// wins.
template <std::unsigned_integral Bits>
class ordering {
 public:
  ordering(item_kind kind, wins winner) {
    const bool is_float = kind == item_kind::ieee_float || kind == item_kind::brain_float;
    if (is_float || kind == item_kind::signed_integer) flip_ = sign_bit;
    if (winner == wins::largest) flip_ = static_cast<Bits>(~flip_);
    // The greatest key must stand for a value of the type: an empty segment gives it.
    if (kind == item_kind::boolean && winner == wins::smallest) flip_ = static_cast<Bits>(~1U);
    if (!is_float) return;
    magnitude_mask_ = sign_bit - 1;
    nans_per_sign_ = static_cast<Bits>((std::uint64_t{1} << fraction_bits(kind)) - 1);
    last_nan_ = static_cast<Bits>(2 * nans_per_sign_ - 1);
    later_zero_ = key(winner == wins::largest ? sign_bit : 0);
    earlier_zero_ = later_zero_ - 1;
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE Bits key(Bits bits) const {
    if constexpr (!has_floats) return bits ^ flip_;
    return static_cast<Bits>((flip_negative(bits) ^ flip_) + nans_per_sign_);
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE Bits bits(Bits key) const {
    return flip_negative(static_cast<Bits>(static_cast<Bits>(key - nans_per_sign_) ^ flip_));
  }

  // A key for positions, under which all NaNs tie and so do the zeros. It never reorders keys.
  [[nodiscard]] LANEWISE_HOST_DEVICE Bits rank(Bits key) const {
    if constexpr (!has_floats) return key;
    const Bits tied = key == later_zero_ ? earlier_zero_ : key;
    return tied < last_nan_ ? last_nan_ : tied;
  }

 private:
  static constexpr bool has_floats = sizeof(Bits) > 1;
  static constexpr int sign_shift = 8 * sizeof(Bits) - 1;
  static constexpr Bits sign_bit = Bits{1} << sign_shift;

  static int fraction_bits(item_kind kind) {
    if (kind == item_kind::brain_float) return 7;
    if (sizeof(Bits) == 2) return 10;
    return sizeof(Bits) == 4 ? 23 : 52;
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE Bits flip_negative(Bits bits) const {
    const auto all_sign =
        static_cast<Bits>(static_cast<std::make_signed_t<Bits>>(bits) >> sign_shift);
    return static_cast<Bits>(bits ^ (all_sign & magnitude_mask_));
  }

  Bits flip_ = 0;
  Bits magnitude_mask_ = 0;
  Bits nans_per_sign_ = 0;
  // Keys. For integers all three are 0, which changes no rank.
  Bits last_nan_ = 0;
  Bits earlier_zero_ = 0;
  Bits later_zero_ = 0;
};

}  // namespace lanewise::detail
