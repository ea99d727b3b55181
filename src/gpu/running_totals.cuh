// Where a thread has a better way through its items than combining them one by one.
#pragma once

#include "core/reducers.hpp"

#include <lanewise/detail/reduce_whole.cuh>

#include <cstdint>
#include <type_traits>

namespace lanewise::detail {

// Kahan's compensation, once a packet: the error does not grow with the length of a thread's share.
template <class Float>
class running_total<float_sum<Float>> {
  using partial = typename float_sum<Float>::partial;

 public:
  __device__ explicit running_total(const float_sum<Float>& reducer) : reducer_(reducer) {}

  template <int Items>
  __device__ void add(const packet<Float, Items>& items, std::int64_t first) {
    const partial addend = fold_packet(reducer_, items, first) - excess_;
    const partial total = total_ + addend;
    const partial excess = (total - total_) - addend;
    excess_ = isfinite(excess) ? excess : 0;  // or an infinite sum would become NaN
    total_ = total;
  }

  [[nodiscard]] __device__ partial value() const { return total_; }

 private:
  const float_sum<Float>& reducer_;
  partial total_ = 0;
  partial excess_ = 0;
};

// A packet of narrow integers cannot overflow 32 bits, and a dot product with ones adds a whole
// word.
template <class Integer>
  requires(sizeof(Integer) < 4)
class running_total<integer_sum<Integer>> {
  using word = std::conditional_t<std::is_signed_v<Integer>, int, unsigned>;

 public:
  __device__ explicit running_total(const integer_sum<Integer>& /*reducer*/) {}

  template <int Items>
  __device__ void add(const packet<Integer, Items>& items, std::int64_t /*first*/) {
    word sum = 0;
    if constexpr (Items == 1) {
      sum = items[0];
    } else {
      constexpr word ones = 0x0101'0101;
      const auto words = bit_cast<packet<word, 4>>(items);
      LANEWISE_UNROLL
      for (int i = 0; i < 4; ++i) {
        sum = sizeof(Integer) == 1 ? __dp4a(words[i], ones, sum) : __dp2a_lo(words[i], ones, sum);
      }
    }
    total_ += static_cast<std::uint64_t>(sum);
  }

  [[nodiscard]] __device__ std::uint64_t value() const { return total_; }

 private:
  std::uint64_t total_ = 0;
};

// Keeps the best packet, and looks inside it only at the end. The work is the same for any data.
template <class Bits>
class running_total<extreme_position<Bits>> {
  static constexpr int most_items = items_per_packet<Bits>;

 public:
  __device__ explicit running_total(const extreme_position<Bits>& reducer) : reducer_(reducer) {}

  template <int Items>
  __device__ void add(const packet<Bits, Items>& items, std::int64_t first) {
    const extreme_value<Bits> least_key{nullptr, reducer_.order};
    const Bits rank = reducer_.order.rank(fold_packet(least_key, items, first));
    if (rank >= rank_ && first_ != none) return;
    rank_ = rank;
    first_ = first;
    if constexpr (Items == most_items) {
      best_ = items;
    } else {
      best_.set(0, items[0]);
    }
  }

  [[nodiscard]] __device__ candidate value() const {
    if (first_ == none) return reducer_.identity();
    int winner = 0;
    LANEWISE_UNROLL
    for (int i = most_items - 1; i >= 0; --i) {
      if (reducer_.order.rank(reducer_.order.key(best_[i])) == rank_) winner = i;
    }
    return {rank_, first_ + winner};
  }

 private:
  static constexpr std::int64_t none = -1;

  const extreme_position<Bits>& reducer_;
  packet<Bits, most_items> best_{};
  std::int64_t first_ = none;
  Bits rank_ = 0;
};

}  // namespace lanewise::detail
