// Floats that are hard to add, and their true sums by MPFR.
#pragma once

#include "tests/support/cases.hpp"

#include <lanewise/half.hpp>

#include <gtest/gtest.h>
#include <mpfr.h>

#include <bit>
#include <cmath>

namespace lanewise::test {

template <class T>
struct traits {
  using bits = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  static constexpr int precision = std::is_same_v<T, bfloat16> ? 8
                                   : sizeof(T) == 2            ? 11
                                   : sizeof(T) == 4            ? 24
                                                               : 53;
  static constexpr int exponent_bits = 8 * sizeof(T) - precision;
  static constexpr int top_exponent = (1 << exponent_bits) - 2;  // biased
  static constexpr int lowest_bit = 2 - top_exponent / 2 - precision;

  static T make(bool negative, std::int64_t exponent, std::uint64_t fraction) {
    const std::uint64_t top =
        (negative ? top_exponent + 2U : 0U) + static_cast<std::uint64_t>(exponent);
    return std::bit_cast<T>(static_cast<bits>(top << (precision - 1) |
                                              fraction % (std::uint64_t{1} << (precision - 1))));
  }
  static T of(double exact) {
    return static_cast<T>(static_cast<std::conditional_t<sizeof(T) == 8, double, float>>(exact));
  }
  static T nan() { return make(false, top_exponent + 1, std::uint64_t{1} << (precision - 2)); }
  static T largest() { return make(false, top_exponent, UINT64_MAX); }
};

class reference {
 public:
  reference() { mpfr_init2(total_, 2300), mpfr_set_zero(total_, -1); }
  ~reference() { mpfr_clear(total_); }
  reference(const reference&) = delete;
  reference& operator=(const reference&) = delete;

  void add(double item) {
    empty_ = false;
    ASSERT_EQ(mpfr_add_d(total_, total_, item, MPFR_RNDN), 0);
  }

  template <class T>
  T rounded() {
    using format = traits<T>;
    if (mpfr_nan_p(total_)) return format::nan();
    if (!mpfr_regular_p(total_)) return format::of(empty_ ? 0 : mpfr_get_d(total_, MPFR_RNDN));
    const long last_place =
        std::max<long>(mpfr_get_exp(total_) - format::precision, format::lowest_bit);
    mpfr_mul_2si(total_, total_, -last_place, MPFR_RNDN);
    mpfr_rint(total_, total_, MPFR_RNDN);
    mpfr_mul_2si(total_, total_, last_place, MPFR_RNDN);
    const double nearest = mpfr_get_d(total_, MPFR_RNDN) + 0.0;
    return format::of(
        std::abs(nearest) > static_cast<double>(format::largest()) ? nearest * HUGE_VAL : nearest);
  }

 private:
  mpfr_t total_;
  bool empty_ = true;
};

// Exponents from a window of any width. Half the time the second half nearly cancels the first.
template <class T>
std::vector<T> awkward_floats(generator& random, std::int64_t count, bool with_specials) {
  using format = traits<T>;
  const std::int64_t width = std::min<std::int64_t>(
      random.between(0, std::int64_t{4} << random.between(0, 11)), format::top_exponent);
  const std::int64_t room = format::top_exponent - width;
  const std::int64_t low = random.one_in(3) ? room * random.between(0, 1) : random.between(0, room);
  const bool one_sign = random.one_in(4);
  std::vector<T> items;
  for (const std::uint64_t fraction : random.any<std::uint64_t>(count))
    items.push_back(
        format::make(one_sign || fraction >> 63 != 0, low + random.between(0, width), fraction));
  for (std::size_t i = random.one_in(2) ? items.size() : 1; i < items.size() / 2; ++i)
    items[items.size() - i] = format::of(-static_cast<double>(items[i]));
  for (const double special : {-0.0, 0.0, -0.0, HUGE_VAL, -HUGE_VAL, std::nan("")}) {
    if (count > 0 && with_specials && random.one_in(special == 0 ? 2 : 12))
      items.data()[random.between(0, count - 1)] = format::of(special);
  }
  return items;
}

}  // namespace lanewise::test
