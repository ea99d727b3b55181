// What sum, mean, min, max, argmin and argmax compute, written once for both back ends.
// lanewise/detail/reduce_whole.cuh describes a reducer's members. These also have `neutral()`, an
// item that can be added after the others with no effect.
#pragma once

#include "core/ordering.hpp"
#include "core/problems.hpp"
#include "core/widths.hpp"

#include <cstdint>
#include <type_traits>

namespace lanewise::detail {

// Unsigned addition wraps, and gives the bits of the signed sum too.
template <class Integer>
struct integer_sum {
  using item = Integer;
  using partial = std::uint64_t;

  std::uint64_t* out;

  [[nodiscard]] LANEWISE_HOST_DEVICE partial identity() const { return 0; }
  [[nodiscard]] LANEWISE_HOST_DEVICE item neutral() const { return item{}; }
  [[nodiscard]] LANEWISE_HOST_DEVICE partial lift(item value, std::int64_t /*position*/) const {
    return static_cast<partial>(value);
  }
  LANEWISE_HOST_DEVICE partial operator()(partial a, partial b) const { return a + b; }
  LANEWISE_HOST_DEVICE void store(std::int64_t slot, partial total) const { out[slot] = total; }
};

// For a mean, `Float` may also be the bits of wide integers, which then add in double.
template <class Float>
struct float_sum {
  using item = Float;
  using partial =
      std::conditional_t<std::is_same_v<Float, double> || std::is_integral_v<Float>, double, float>;

  void* out;
  bool narrows;            // whether `out` has a half type
  bool is_signed = false;  // of integers

  [[nodiscard]] LANEWISE_HOST_DEVICE partial identity() const { return 0; }
  [[nodiscard]] LANEWISE_HOST_DEVICE item neutral() const { return item{}; }
  [[nodiscard]] LANEWISE_HOST_DEVICE partial lift(item value, std::int64_t /*position*/) const {
    if constexpr (std::is_integral_v<item>) {
      if (is_signed) return static_cast<partial>(static_cast<std::make_signed_t<item>>(value));
    }
    return static_cast<partial>(value);
  }
  LANEWISE_HOST_DEVICE partial operator()(partial a, partial b) const { return a + b; }
  LANEWISE_HOST_DEVICE void store(std::int64_t slot, partial total) const {
    if (sizeof(item) == sizeof(float16) && narrows) {
      static_cast<item*>(out)[slot] = static_cast<item>(total);
    } else {
      static_cast<partial*>(out)[slot] = total;
    }
  }
};

// min or max of every type of one width.
template <class Bits>
struct extreme_value {
  using item = Bits;
  using partial = typename ordering<Bits>::word;  // a key

  Bits* out;
  ordering<Bits> order;

  [[nodiscard]] LANEWISE_HOST_DEVICE partial identity() const { return ~partial{0}; }
  [[nodiscard]] LANEWISE_HOST_DEVICE item neutral() const { return order.worst(); }
  [[nodiscard]] LANEWISE_HOST_DEVICE partial lift(item bits, std::int64_t /*position*/) const {
    return order.key(bits);
  }
  LANEWISE_HOST_DEVICE partial operator()(partial a, partial b) const { return b < a ? b : a; }
  LANEWISE_HOST_DEVICE void store(std::int64_t slot, partial key) const {
    out[slot] = order.bits(key);
  }
};

struct alignas(16) candidate {
  std::uint64_t rank;
  std::int64_t position;
};

// argmin or argmax of every type of one width.
template <class Bits>
struct extreme_position {
  using item = Bits;
  using partial = candidate;

  std::int64_t* out;
  ordering<Bits> order;

  [[nodiscard]] LANEWISE_HOST_DEVICE partial identity() const { return {UINT64_MAX, INT64_MAX}; }
  [[nodiscard]] LANEWISE_HOST_DEVICE item neutral() const { return order.worst(); }
  [[nodiscard]] LANEWISE_HOST_DEVICE partial lift(item bits, std::int64_t position) const {
    return {order.rank(bits), position};
  }
  LANEWISE_HOST_DEVICE partial operator()(partial a, partial b) const {
    return b.rank < a.rank || (b.rank == a.rank && b.position < a.position) ? b : a;
  }
  LANEWISE_HOST_DEVICE void store(std::int64_t slot, partial best) const {
    out[slot] = best.position;
  }
};

// The sum behind a mean must not wrap, as that of 2^32 wide integers could.
inline bool adds_in_double(const reduction_problem& problem) {
  return problem.operation == reduction::mean && !problem.in_type.is_float() &&
         problem.in_type.bytes >= sizeof(std::uint32_t);
}

// For a mean it gives the sum, which core/means.hpp divides.
template <class Action>
void with_sum_reducer(const reduction_problem& problem, Action action) {
  const item_type type = problem.in_type;
  const bool narrows = problem.out_type.bytes == sizeof(float16);
  if (type.kind == item_kind::ieee_float || type.kind == item_kind::brain_float) {
    return with_float(type,
                      [&]<class Float>(Float) { action(float_sum<Float>{problem.out, narrows}); });
  }
  with_unsigned(type.bytes, [&]<class Bits>(Bits) {
#ifndef LANEWISE_ONLY_4_BYTE_ITEMS
    if constexpr (sizeof(Bits) >= sizeof(std::uint32_t)) {
      if (adds_in_double(problem))
        return action(float_sum<Bits>{problem.out, false, type.kind == item_kind::signed_integer});
    }
#endif
    auto* out = static_cast<std::uint64_t*>(problem.out);
    if constexpr (sizeof(Bits) < sizeof(std::uint64_t)) {
      if (type.kind == item_kind::signed_integer) {
        return action(integer_sum<std::make_signed_t<Bits>>{out});
      }
    }
    action(integer_sum<Bits>{out});
  });
}

template <class Bits>
ordering<Bits> ordering_for(const reduction_problem& problem) {
  const bool largest =
      problem.operation == reduction::max || problem.operation == reduction::argmax;
  return {problem.in_type.kind, largest ? wins::largest : wins::smallest};
}

// For sum, mean, min and max.
template <class Action>
void with_value_reducer(const reduction_problem& problem, Action action) {
  if (problem.operation == reduction::sum || problem.operation == reduction::mean)
    return with_sum_reducer(problem, action);
  with_unsigned(problem.in_type.bytes, [&]<class Bits>(Bits) {
    action(extreme_value<Bits>{static_cast<Bits*>(problem.out), ordering_for<Bits>(problem)});
  });
}

// Calls `action` with the reducer that the problem asks for.
template <class Action>
void with_reducer(const reduction_problem& problem, Action action) {
#ifdef LANEWISE_ONLY_SUMS  // the copy of the library that `./dev run` builds
  if (problem.operation != reduction::sum)
    throw error(error_code::type, "lanewise: this build has no reduction but `sum`");
  with_sum_reducer(problem, action);
#else
  if (problem.operation != reduction::argmin && problem.operation != reduction::argmax) {
    return with_value_reducer(problem, action);
  }
  with_unsigned(problem.in_type.bytes, [&]<class Bits>(Bits) {
    auto* out = static_cast<std::int64_t*>(problem.out);
    action(extreme_position<Bits>{out, ordering_for<Bits>(problem)});
  });
#endif
}

}  // namespace lanewise::detail
