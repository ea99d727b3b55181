#include <lanewise/half.hpp>

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>

namespace lanewise::test {
namespace {

constexpr float float_infinity = std::numeric_limits<float>::infinity();

// Walks every value of a 16-bit format, and the floats on both sides of every halfway point.
template <class Half>
void check_format(int fraction_bits) {
  const int exponent_bits = 15 - fraction_bits;
  const int infinity = ((1 << exponent_bits) - 1) << fraction_bits;
  const auto value_of = [=](int bits) {
    const int exponent = bits >> fraction_bits;
    const int significand =
        (bits & ((1 << fraction_bits) - 1)) | (exponent > 0 ? 1 << fraction_bits : 0);
    const int bias = (1 << (exponent_bits - 1)) - 1;
    return std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
  };
  const auto decoded = [](int bits) -> float {
    return std::bit_cast<Half>(static_cast<std::uint16_t>(bits));
  };
  const auto encoded = [](float value) -> int { return std::bit_cast<std::uint16_t>(Half(value)); };

  for (int bits = 0; bits < infinity; ++bits) {
    ASSERT_EQ(decoded(bits), value_of(bits));
    ASSERT_EQ(encoded(decoded(bits)), bits);
    ASSERT_EQ(encoded(decoded(bits | 0x8000)), bits | 0x8000);
    const auto halfway = static_cast<float>((value_of(bits) + value_of(bits + 1)) / 2);
    ASSERT_EQ(encoded(std::nextafter(halfway, 0.0F)), bits);
    ASSERT_EQ(encoded(halfway), bits + bits % 2);
    ASSERT_EQ(encoded(std::nextafter(halfway, float_infinity)), bits + 1);
  }
  EXPECT_EQ(decoded(infinity), float_infinity);
  EXPECT_EQ(encoded(-float_infinity), infinity | 0x8000);
  for (int bits = infinity + 1; bits < 0x8000; ++bits) ASSERT_TRUE(std::isnan(decoded(bits)));
  for (const std::uint32_t nan : {0x7f80'0001U, 0x7fff'ffffU, 0xffc0'0000U}) {
    EXPECT_TRUE(std::isnan(decoded(encoded(std::bit_cast<float>(nan)))));
  }
}

TEST(Half, Float16ConvertsExactlyAndRoundsToEven) { check_format<float16>(10); }
TEST(Half, Bfloat16ConvertsExactlyAndRoundsToEven) { check_format<bfloat16>(7); }

}  // namespace
}  // namespace lanewise::test
