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
// wins. The direction is a factor, since a GPU multiplies in a unit that would otherwise idle.
template <std::unsigned_integral Bits>
class ordering {
 public:
  // A narrow item lies in the top bits. Those below it may hold anything, and break only ties.
  using word = std::conditional_t<sizeof(Bits) == 8, std::uint64_t, std::uint32_t>;
  static constexpr int spare_bits = 8 * (sizeof(word) - sizeof(Bits));

  ordering(item_kind kind, wins winner) {
    const word direction = winner == wins::largest ? ~word{0} : 1;
    for (int place = 0; place < items_per_word; ++place)
      factors_[place] = direction << place * item_bits;
    const bool is_float = kind == item_kind::ieee_float || kind == item_kind::brain_float;
    const word nans_per_sign = is_float ? ((word{1} << fraction_bits(kind)) - 1) * unit : 0;
    word least = is_float || kind == item_kind::signed_integer ? sign_bit + nans_per_sign : 0;
    // The greatest key must stand for a value of the type: an empty segment gives it.
    if (kind == item_kind::boolean && winner == wins::smallest) least = 0 - 2 * unit;
    key_offset_ = winner == wins::largest ? least - 1 : least;
    rank_offset_ = winner == wins::largest && !is_float ? least - unit : least;
    if (!is_float) return;
    top_magnitude_ = sign_bit - unit;
    magnitude_ = top_magnitude_ / unit;
    negative_step_ = 0 - direction * unit;
    last_nan_ = 2 * nans_per_sign;
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE word key(Bits bits) const {
    return directed(bits) + key_offset_;
  }

  // Of one of the items that share a word, counted from the top.
  [[nodiscard]] LANEWISE_HOST_DEVICE word key_within(word items, int place) const {
    if constexpr (!has_floats) return items * factors_[place] + key_offset_;
    return flip_negative(items << place * item_bits, top_magnitude_) * factors_[0] + key_offset_;
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE Bits bits(word key) const {
    return static_cast<Bits>(flip_negative((key - key_offset_) * factors_[0], top_magnitude_) >>
                             spare_bits);
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE Bits worst() const { return bits(~word{0}); }

  // A key for positions, under which all NaNs tie and so do the zeros. Its spare bits are zero.
  [[nodiscard]] LANEWISE_HOST_DEVICE word rank(Bits bits) const {
    const word plain = directed(bits) + rank_offset_;
    if constexpr (!has_floats) return plain;
    const word tied = all_sign(extended(bits)) * negative_step_ + plain;
    return tied < last_nan_ ? last_nan_ : tied;
  }

  // The same in the item's own width, for the lanes of a vector:
  //   key  = (bits ^ (negative ? magnitude : 0) ^ inversion) + offset
  //   rank = max(key + (magnitude != 0 && negative != inverted ? 1 : 0), last_nan)
  struct narrow_form {
    Bits magnitude;
    Bits inversion;
    Bits offset;
    Bits last_nan;
  };

  [[nodiscard]] narrow_form narrowed() const {
    const word inverted = factors_[0] == 1 ? 0 : 1;
    return {static_cast<Bits>(magnitude_), static_cast<Bits>(0 - inverted),
            static_cast<Bits>((key_offset_ + inverted) >> spare_bits),
            static_cast<Bits>(last_nan_ >> spare_bits)};
  }

 private:
  static constexpr bool has_floats = sizeof(Bits) > 1;
  static constexpr int item_bits = 8 * sizeof(Bits);
  static constexpr int items_per_word = 1 + spare_bits / item_bits;
  static constexpr int sign_shift = 8 * sizeof(word) - 1;
  static constexpr word sign_bit = word{1} << sign_shift;
  static constexpr word unit = word{1} << spare_bits;

  static int fraction_bits(item_kind kind) {
    if (kind == item_kind::brain_float) return 7;
    if (sizeof(Bits) <= 2) return 10;
    return sizeof(Bits) == 4 ? 23 : 52;
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE static word extended(Bits bits) {
    return static_cast<word>(static_cast<std::make_signed_t<Bits>>(bits));
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE static word all_sign(word item) {
    return static_cast<word>(static_cast<std::make_signed_t<word>>(item) >> sign_shift);
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE static word flip_negative(word item, word magnitude) {
    return has_floats ? item ^ (all_sign(item) & magnitude) : item;
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE word directed(Bits bits) const {
    return flip_negative(extended(bits), magnitude_) * factors_[items_per_word - 1];
  }

  word factors_[items_per_word]{};  // each gives the direction, and moves one place to the top
  word key_offset_;
  word rank_offset_;
  // For integers these are zero, and do nothing.
  word magnitude_ = 0;
  word top_magnitude_ = 0;
  word negative_step_ = 0;  // moves negatives up by one, so that -0 meets +0
  word last_nan_ = 0;
};

}  // namespace lanewise::detail
