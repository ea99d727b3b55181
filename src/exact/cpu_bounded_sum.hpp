// A sum in doubles that knows how far it can be from the true one. That nearly always settles the
// correctly rounded result, at a fraction of the cost of an exact_total (Ziv's rounding test).
// All of it needs the default_float_environment.
#pragma once

#include "exact/fixed_point.hpp"

#include <cmath>
#include <limits>
#include <optional>
#include <type_traits>

namespace lanewise::detail::on_cpu {

// Knuth's TwoSum. Returns by how much the new `total` exceeds the true sum, exactly.
inline double add_rounding(double& total, double item) {
  const double before = total;
  total = before + item;
  const double item_part = total - before;
  return ((total - item_part) - before) + (item_part - item);
}

// Rounds once. For a half it goes through a float whose last bit is sticky (round to odd).
template <class Float>
Float nearest(double value) {
  if constexpr (sizeof(Float) > 2) {
    return static_cast<Float>(value);
  } else {
    const auto rounded = static_cast<float>(value);
    const std::uint32_t toward_zero =
        bit_cast<std::uint32_t>(rounded) - (std::abs(rounded) > std::abs(value) ? 1 : 0);
    return Float(bit_cast<float>(toward_zero | (rounded != value ? 1 : 0)));
  }
}

// The true sum lies within `margin` of `center`, even after the roundings of `error` itself and of
// center + margin.
inline double margin_of(double error, double center) {
  return error == 0 ? 0 : 2 * error + 0x1p-51 * std::abs(center);
}

// Of floats or halves. No double overflows, so infinities and NaNs look after themselves.
struct alignas(16) bounded_single {
  double total;
  double error;  // the magnitudes of all that was rounded away

  void add(double item) { error += std::abs(add_rounding(total, item)); }

  void merge(const bounded_single& other) {
    add(other.total);
    error += other.error;
  }

  // Nothing, if it is in doubt.
  template <class Float>
  [[nodiscard]] std::optional<Float> round() const {
    if (std::isnan(total)) return Float(std::numeric_limits<float>::quiet_NaN());
    if (error == 0 || std::isinf(total)) return nearest<Float>(total);
    const double margin = margin_of(error, total);
    const auto lower = nearest<Float>(total - margin);
    if (lower != nearest<Float>(total + margin)) return std::nullopt;
    return lower;
  }
};

// Of doubles, as the double-double `total - excess`. An infinity may be an overflow on the way, and
// so leaves it in doubt.
struct bounded_pair {
  double total;
  double error;
  double excess = 0;

  void add(double item) { error += std::abs(add_rounding(excess, add_rounding(total, item))); }

  void merge(const bounded_pair& other) {
    add(other.total);
    error += std::abs(add_rounding(excess, other.excess)) + other.error;
  }

  template <std::same_as<double> Float>
  [[nodiscard]] std::optional<Float> round() const {
    const double margin = margin_of(error, excess);
    const double lower = total - (excess + margin);
    if (lower != total - (excess - margin)) return std::nullopt;
    return lower;
  }
};

// It rounds into `Float`, or into a wider type.
template <class Float>
using bounded_sum = std::conditional_t<std::is_same_v<Float, double>, bounded_pair, bounded_single>;

}  // namespace lanewise::detail::on_cpu
