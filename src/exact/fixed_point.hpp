// Long fixed-point numbers, as both back ends keep and round them. Digit k weighs
// 2^(lowest_exponent + k * bits), and is any 64-bit integer until its carry has been passed on.
#pragma once

#include <lanewise/detail/item_type.hpp>

#include <cstdint>

namespace lanewise::detail {

struct float_format {
  int precision;
  int exponent_bits;

  LANEWISE_HOST_DEVICE static constexpr float_format of(item_type type) {
    if (type.kind == item_kind::brain_float) return {8, 8};
    return type.bytes == 2   ? float_format{11, 5}
           : type.bytes == 4 ? float_format{24, 8}
                             : float_format{53, 11};
  }

  // Of the smallest subnormal.
  [[nodiscard]] LANEWISE_HOST_DEVICE constexpr int lowest_exponent() const {
    return 3 - (1 << (exponent_bits - 1)) - precision;
  }
  [[nodiscard]] LANEWISE_HOST_DEVICE constexpr std::uint64_t unit_exponent() const {
    return std::uint64_t{1} << (precision - 1);
  }
  [[nodiscard]] LANEWISE_HOST_DEVICE constexpr std::uint64_t sign() const {
    return unit_exponent() << exponent_bits;
  }
  [[nodiscard]] LANEWISE_HOST_DEVICE constexpr std::uint64_t infinity() const {
    return sign() - unit_exponent();
  }
  [[nodiscard]] LANEWISE_HOST_DEVICE constexpr std::uint64_t nan() const {
    return infinity() + unit_exponent() / 2;
  }

  LANEWISE_HOST_DEVICE void store(void* items, std::int64_t slot, std::uint64_t bits) const {
    if (precision + exponent_bits == 16)
      static_cast<std::uint16_t*>(items)[slot] = static_cast<std::uint16_t>(bits);
    if (precision + exponent_bits == 32)
      static_cast<std::uint32_t*>(items)[slot] = static_cast<std::uint32_t>(bits);
    if (precision + exponent_bits == 64) static_cast<std::uint64_t*>(items)[slot] = bits;
  }
};

template <class Float>
inline constexpr float_format format_of = float_format::of(item_type_of<Float>);

struct digit_layout {
  int bits;
  int count;
  int lowest_exponent;

  [[nodiscard]] LANEWISE_HOST_DEVICE constexpr std::int64_t mask() const {
    return (std::int64_t{1} << bits) - 1;
  }
};

// Leaves every digit but the last from 0 to 2^bits - 1.
template <class Digits>
LANEWISE_HOST_DEVICE void pass_carries(Digits&& digits, digit_layout layout) {
  std::int64_t carry = 0;
  for (int k = 0; k < layout.count - 1; ++k) {
    carry += digits[k];
    digits[k] = carry & layout.mask();
    carry >>= layout.bits;
  }
  digits[layout.count - 1] += carry;
}

// Any finite float is a sum of two adjacent ones of these digits.
struct wide_digits {
  static constexpr int bits = 52;
  static constexpr int count = 41;
  static constexpr int lowest_exponent = -1074;
  static constexpr int most_additions = 2000;  // between two passes of the carries

  int index;
  std::int64_t low;
  std::int64_t high;

  LANEWISE_HOST_DEVICE wide_digits(std::uint64_t item, float_format format) {
    const std::uint64_t absolute = item & (format.sign() - 1);
    const auto exponent = static_cast<int>(absolute >> (format.precision - 1));
    const int shift = exponent - 1 > 0 ? exponent - 1 : 0;
    // What this leaves of the exponent is the leading 1 of a normal number.
    const auto magnitude =
        static_cast<std::int64_t>(absolute - static_cast<unsigned>(shift) * format.unit_exponent());
    const std::int64_t mantissa = (item & format.sign()) != 0 ? -magnitude : magnitude;
    const auto position = static_cast<unsigned>(shift + format.lowest_exponent() - lowest_exponent);
    // position / bits, which nvcc would work out in 16 bits, at twice the cost.
    index = static_cast<int>(position * ((1U << 20) / bits + 1) >> 20);
    const unsigned place = position - static_cast<unsigned>(index * bits);
    low = mantissa << place & ((std::int64_t{1} << bits) - 1);
    high = mantissa >> (bits - place);
  }
};

LANEWISE_HOST_DEVICE inline int bit_width_of(unsigned __int128 number) {
  const auto high = static_cast<std::uint64_t>(number >> 64);
  const auto word = high != 0 ? high : static_cast<std::uint64_t>(number);
#ifdef __CUDA_ARCH__
  return (high != 0 ? 128 : 64) - __clzll(static_cast<long long>(word));
#else
  return (high != 0 ? 128 : 64) - __builtin_clzll(word);
#endif
}

// The bits of the float nearest to `magnitude` * 2^exponent, which is not zero.
LANEWISE_HOST_DEVICE inline std::uint64_t nearest_float(unsigned __int128 magnitude, int exponent,
                                                        float_format format) {
  const int width = bit_width_of(magnitude);
  const int normal_place = exponent + width - format.precision;
  const int last_place =
      normal_place > format.lowest_exponent() ? normal_place : format.lowest_exponent();
  const int dropped = last_place - exponent;
  if (dropped > width) return 0;
  if (dropped > 0) {
    const unsigned __int128 below_half = (static_cast<unsigned __int128>(1) << (dropped - 1)) - 1;
    magnitude = (magnitude + below_half + (magnitude >> dropped & 1)) >> dropped;
  }
  const std::uint64_t mantissa = static_cast<std::uint64_t>(magnitude)
                                 << (dropped < 0 ? -dropped : 0);
  // The mantissa's leading bit adds one to the exponent, as does a carry out of it.
  const std::uint64_t bits =
      static_cast<std::uint64_t>(last_place - format.lowest_exponent()) * format.unit_exponent() +
      mantissa;
  return bits < format.infinity() ? bits : format.infinity();
}

// The bits of the nearest float, with ties to even and no -0. Carries need not have been passed.
template <class Digits>
LANEWISE_HOST_DEVICE std::uint64_t round_digits(const Digits& digits, digit_layout layout,
                                                float_format format) {
  // From the top, until the digits below can neither cancel it nor reach its rounding bit.
  __int128 top = 0;
  int below = layout.count;
  while (below > 0 && top >> 66 == top >> 127) top = (top << layout.bits) + digits[--below];
  // They matter only by their carry, and by whether anything is left: that makes the last bit odd.
  std::int64_t carry = 0;
  std::int64_t left = 0;
  for (int k = 0; k < below; ++k) {
    carry += digits[k];
    left |= carry & layout.mask();
    carry >>= layout.bits;
  }
  top = (top + carry) | (left != 0 ? 1 : 0);
  if (top == 0) return 0;
  const std::uint64_t bits = nearest_float(static_cast<unsigned __int128>(top < 0 ? -top : top),
                                           layout.lowest_exponent + below * layout.bits, format);
  return top < 0 && bits != 0 ? bits | format.sign() : bits;
}

}  // namespace lanewise::detail
