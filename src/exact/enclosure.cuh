// Exact sums at nearly the price of plain ones, by interval arithmetic. A sum is kept as two
// bounds, one rounded down at each step and one up. Rounding is monotonic, so if both round to the
// same float, the true sum does too. They nearly always do; if not, the caller adds the items
// again, in an `exact_cell`.
#pragma once

#include "exact/fixed_point.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

namespace lanewise::detail::on_gpu {

template <class Float>
using float_bits =
    std::conditional_t<sizeof(Float) == 2, std::uint16_t,
                       std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>>;

__device__ inline float add_down(float a, float b) { return __fadd_rd(a, b); }
__device__ inline float add_up(float a, float b) { return __fadd_ru(a, b); }
__device__ inline double add_down(double a, double b) { return __dadd_rd(a, b); }
__device__ inline double add_up(double a, double b) { return __dadd_ru(a, b); }

// For results with far fewer digits than a `Bound` has.
template <class Bound>
struct interval {
  Bound low;
  Bound high;  // is -0 only if every item was

  __device__ static interval of(Bound item) { return {item, item}; }
  __device__ static interval empty() { return of(-0.0F); }

  __device__ void add(Bound item) { *this = *this + of(item); }

  __device__ interval operator+(const interval& other) const {
    return {add_down(low, other.low), add_up(high, other.high)};
  }

  // Returns whether `bits` is the true sum's nearest Float. A NaN sum never is.
  template <class Float>
  __device__ bool rounds_to(float_bits<Float>& bits) const {
    const auto nearest = nearest_to_bounds<Float>();
    bits = bit_cast<float_bits<Float>>(nearest.y);
    return nearest.x == nearest.y;
  }

  // A bound that overflowed may meet an infinity, but that cannot make both NaN.
  [[nodiscard]] __device__ bool is_nan() const { return isnan(low) && isnan(high); }

 private:
  // `x` for the low bound, and `y` for the high one.
  template <class Float>
  [[nodiscard]] __device__ auto nearest_to_bounds() const {
    if constexpr (sizeof(Float) == sizeof(double)) {
      return double2{low, high};
    } else if constexpr (sizeof(Float) == sizeof(float)) {
      return float2{__double2float_rn(low), __double2float_rn(high)};
    } else if constexpr (std::is_same_v<Float, float16>) {
      return __float22half2_rn(in_floats());
    } else {
      return __float22bfloat162_rn(in_floats());
    }
  }

  [[nodiscard]] __device__ float2 in_floats() const {
    if constexpr (sizeof(Bound) == sizeof(float)) {
      return {low, high};
    } else {
      return {__double2float_rd(low), __double2float_ru(high)};
    }
  }
};

// For doubles: the plain sum, and bounds on all that its additions rounded away. An infinity or an
// overflow makes those NaN, and leaves the sum undecided.
struct compensated_interval {
  double sum;
  interval<double> rest;

  __device__ static compensated_interval of(double item) {
    return {item, interval<double>::empty()};
  }
  __device__ static compensated_interval empty() { return of(-0.0); }

  // Knuth's TwoSum.
  __device__ void add(double item) {
    const double total = __dadd_rn(sum, item);
    const double taken = total - sum;
    rest.add((sum - (total - taken)) + (item - taken));
    sum = total;
  }

  __device__ compensated_interval operator+(const compensated_interval& other) const {
    compensated_interval both{sum, rest + other.rest};
    both.add(other.sum);
    return both;
  }

  template <class Float>
  __device__ bool rounds_to(float_bits<Float>& bits) const {
    interval<double> whole{sum, sum};
    if (rest.low != 0 || rest.high != 0) {
      whole = sizeof(Float) == 8 ? interval<double>{sum + rest.low, sum + rest.high} : whole + rest;
    }
    return whole.rounds_to<Float>(bits) && isfinite(rest.low + rest.high);
  }

  // Infinities that came from overflow may have met, so a NaN here proves nothing.
  [[nodiscard]] __device__ static bool is_nan() { return false; }
};

// Returns whether `bits` is the result.
template <class Float, class Enclosure>
__device__ bool try_to_round(const Enclosure& bounds, float_bits<Float>& bits) {
  constexpr auto nan = static_cast<float_bits<Float>>(format_of<Float>.nan());
  if (bounds.template rounds_to<Float>(bits)) return true;
  bits = nan;
  return bounds.is_nan();
}

// The same for a type that is known only at run time.
template <class Enclosure>
__device__ bool try_to_round(const Enclosure& bounds, item_type type, std::uint64_t& bits) {
  const auto as = [&]<class Float>(Float) {
    float_bits<Float> rounded = 0;
    const bool decided = try_to_round<Float>(bounds, rounded);
    bits = rounded;
    return decided;
  };
  if (type.bytes == sizeof(float)) return as(float{});
  if (type.bytes == sizeof(double)) return as(double{});
  return type.kind == item_kind::brain_float ? as(bfloat16{}) : as(float16{});
}

template <class Float>
using enclosure = std::conditional_t<sizeof(Float) == 8, compensated_interval, interval<double>>;

// The type in which items reach an enclosure or an exact_cell.
template <class Float>
using widened_t = std::conditional_t<sizeof(Float) == 8, double, float>;

}  // namespace lanewise::detail::on_gpu
