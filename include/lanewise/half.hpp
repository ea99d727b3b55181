// 16-bit floats for storage. Arithmetic happens in float; std::bit_cast gives the bits.
#pragma once

#include <lanewise/detail/config.hpp>

#include <cstdint>

namespace lanewise {

// IEEE 754 binary16, laid out as CUDA's __half.
class float16 {
 public:
  float16() = default;

  // Rounds to nearest, ties to even.
  LANEWISE_HOST_DEVICE explicit float16(float value) {
    const auto bits = detail::bit_cast<std::uint32_t>(value);
    bits_ = static_cast<std::uint16_t>((bits >> 16 & sign_bit) | narrow(bits & 0x7fff'ffffU));
  }

  LANEWISE_HOST_DEVICE operator float() const {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits_));
    return value;
#else
    return detail::bit_cast<float>((bits_ & sign_bit) << 16 | widen(bits_ & ~sign_bit));
#endif
  }

 private:
  static constexpr std::uint32_t sign_bit = 0x8000;
  static constexpr std::uint32_t infinity = 0x7c00;
  static constexpr std::uint32_t float_infinity = 0x7f80'0000;
  static constexpr std::uint32_t exponent_bias_gap = (127U - 15U) << 23;

  LANEWISE_HOST_DEVICE static std::uint32_t narrow(std::uint32_t magnitude) {
    const auto value = detail::bit_cast<float>(magnitude);
    if (magnitude > float_infinity) return infinity | 0x200U;
    if (value >= 65520.0F) return infinity;
    // Floats just above 0.5 are 2^-24 apart, as subnormal halves are, so the addition rounds.
    if (value < 0x1p-14F) return detail::bit_cast<std::uint32_t>(value + 0.5F) & 0x7ffU;
    return (magnitude - exponent_bias_gap + 0xfffU + (magnitude >> 13 & 1U)) >> 13;
  }

  static std::uint32_t widen(std::uint32_t magnitude) {
    if (magnitude >= infinity) return float_infinity | magnitude << 13;
    if (magnitude >= 0x400U) return (magnitude << 13) + exponent_bias_gap;
    return detail::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  }

  std::uint16_t bits_;
};

// The upper half of a float, laid out as CUDA's __nv_bfloat16.
class bfloat16 {
 public:
  bfloat16() = default;

  // Rounds to nearest, ties to even.
  LANEWISE_HOST_DEVICE explicit bfloat16(float value) {
    const auto bits = detail::bit_cast<std::uint32_t>(value);
    const bool is_nan = (bits & 0x7fff'ffffU) > 0x7f80'0000U;
    const std::uint32_t rounded = is_nan ? bits | 0x40'0000U : bits + 0x7fffU + (bits >> 16 & 1U);
    bits_ = static_cast<std::uint16_t>(rounded >> 16);
  }

  LANEWISE_HOST_DEVICE operator float() const {
    return detail::bit_cast<float>(std::uint32_t{bits_} << 16);
  }

 private:
  std::uint16_t bits_;
};

}  // namespace lanewise
