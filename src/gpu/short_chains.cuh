// Reducing up to 256 single items in as few instructions as each reducer allows. Narrow items come
// so fast that every instruction counts. `add` takes the items in order, with their step from 0;
// `value` takes the first one's position and the distance between them.
#pragma once

#include "core/reducers.hpp"

#include <cstdint>
#include <type_traits>

namespace lanewise::detail::on_gpu {

template <class Reducer>
struct short_chain {
  typename Reducer::partial total;

  __device__ static short_chain empty(const Reducer& reducer) { return {reducer.identity()}; }

  __device__ void add(const Reducer& reducer, typename Reducer::item item, int /*step*/) {
    total = reducer(total, reducer.lift(item, 0));
  }

  [[nodiscard]] __device__ auto value(std::int64_t /*first*/, int /*distance*/) const {
    return total;
  }
};

template <class Integer>
  requires(sizeof(Integer) < 4)
struct short_chain<integer_sum<Integer>> {
  int total;

  __device__ static short_chain empty(const integer_sum<Integer>& /*reducer*/) { return {0}; }

  __device__ void add(const integer_sum<Integer>& /*reducer*/, Integer item, int /*step*/) {
    total += item;
  }

  [[nodiscard]] __device__ std::uint64_t value(std::int64_t /*first*/, int /*distance*/) const {
    return static_cast<std::uint64_t>(total);
  }
};

template <class Bits>
struct short_chain<extreme_position<Bits>> {
  Bits best_rank;
  int best_step;

  __device__ static short_chain empty(const extreme_position<Bits>& /*reducer*/) {
    return {static_cast<Bits>(-1), 0};
  }

  __device__ void add(const extreme_position<Bits>& reducer, Bits item, int step) {
    const Bits rank = reducer.order.rank(item);
    if (rank < best_rank) *this = {rank, step};
  }

  [[nodiscard]] __device__ candidate value(std::int64_t first, int distance) const {
    return {best_rank, first + best_step * distance};
  }
};

// A narrow rank and its step fit one word, whose minimum is the winner.
template <class Bits>
  requires(sizeof(Bits) < 4)
struct short_chain<extreme_position<Bits>> {
  static constexpr unsigned steps = 1U << ordering<Bits>::spare_bits;

  unsigned best;

  __device__ static short_chain empty(const extreme_position<Bits>& /*reducer*/) { return {~0U}; }

  __device__ void add(const extreme_position<Bits>& reducer, Bits item, int step) {
    best = ::min(best, reducer.order.rank(item) + step);
  }

  [[nodiscard]] __device__ candidate value(std::int64_t first, int distance) const {
    return {best - best % steps, first + std::int64_t{best % steps} * distance};
  }
};

}  // namespace lanewise::detail::on_gpu
