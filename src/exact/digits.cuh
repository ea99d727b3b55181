// How a thread adds each float type into digits of its own, and how those are rounded. The work of
// adding does not depend on the values.
#pragma once

#include "exact/state.hpp"

#include <lanewise/detail/lanes.cuh>

namespace lanewise::detail::on_gpu {

// One thread's digits and counts, in a column of shared memory.
template <int Threads>
struct digit_column {
  std::int64_t* first;

  __device__ std::int64_t& operator[](int row) const { return first[row * Threads]; }
  __device__ digit_column operator+(int rows) const { return {first + rows * Threads}; }
};

// The top four bits of a float's exponent choose its digit, where it is an integer below 2^39.
// The last digit takes only carries, which is room for 2^40 items.
template <class Item>
struct digits_for {
  static constexpr int most_additions = 1 << 23;

  LANEWISE_HOST_DEVICE static constexpr digit_layout layout() { return {16, 17, -150}; }

  template <class Column>
  __device__ static void add(Column digits, float item) {
    const unsigned top_bits = __float_as_uint(item) & 0x7800'0000U;
    // 2^(150 - 16 * digit) would overflow, so this is its square root.
    const float root = __uint_as_float(((127U + 75) << 23) - top_bits / 2);
    digits[top_bits >> 27] += __float2ll_rn(__fmul_rn(__fmul_rn(item, root), root));
  }
};

// Every half is a multiple of 2^-24 below 2^16.
template <>
struct digits_for<float16> {
  static constexpr int most_additions = 1 << 22;

  LANEWISE_HOST_DEVICE static constexpr digit_layout layout() { return {32, 2, -24}; }

  template <class Column>
  __device__ static void add(Column digits, float item) {
    digits[0] += __float2ll_rn(item * 0x1p24F);
  }
};

template <>
struct digits_for<double> {
  static constexpr int most_additions = wide_digits::most_additions;

  LANEWISE_HOST_DEVICE static constexpr digit_layout layout() {
    return {wide_digits::bits, wide_digits::count, wide_digits::lowest_exponent};
  }

  template <class Column>
  __device__ static void add(Column digits, double item) {
    const wide_digits parts(bit_cast<std::uint64_t>(item), {53, 11});
    digits[parts.index] += parts.low;
    digits[parts.index + 1] += parts.high;
  }
};

template <class Item, int Threads>
class exact_adder {
  using digits = digits_for<Item>;
  using number = std::conditional_t<sizeof(Item) == 8, double, float>;
  using number_bits = std::conditional_t<sizeof(Item) == 8, std::uint64_t, std::uint32_t>;
  static constexpr number_bits sign = ~(~number_bits{0} / 2);

 public:
  static constexpr int rows = digits::layout().count + special_kinds;

  __device__ explicit exact_adder(std::int64_t* column) : own_{column} {
    LANEWISE_UNROLL
    for (int row = 0; row < rows; ++row) own_[row] = 0;
  }

  // No branch lies between these packets' items, so the work on them overlaps.
  template <int Count, int Items>
  __device__ void add_several(const packet<Item, Items>* packets) {
    const auto item_at = [=](int i) -> number { return packets[i / Items][i % Items]; };
    number probe = 0;  // becomes NaN if an item is not finite
    LANEWISE_UNROLL
    for (int i = 0; i < Count * Items; ++i) probe = fma(item_at(i), number{0}, probe);
    if (probe != 0) [[unlikely]] {
      LANEWISE_UNROLL
      for (int i = 0; i < Count; ++i) add_carefully(own_, packets[i]);
      return;
    }
    LANEWISE_UNROLL
    for (int i = 0; i < Count * Items; ++i) {
      negative_zeros_ += bit_cast<number_bits>(item_at(i)) == sign ? 1 : 0;
      digits::add(own_, item_at(i));
    }
  }

  template <int Items>
  __device__ void add(const packet<Item, Items>& items) {
    add_several<1>(&items);
  }

  // Due at least once in `most_additions`, and at the end.
  __device__ void settle(bool passes_carries) {
    own_[digits::layout().count + negative_zeros] += negative_zeros_;
    negative_zeros_ = 0;
    if (passes_carries) pass_own_carries(own_);
  }

 private:
  template <int Items>
  __noinline__ __device__ static void add_carefully(digit_column<Threads> own,
                                                    packet<Item, Items> items) {
    constexpr float_format format = sizeof(Item) == 8 ? float_format{53, 11} : float_format{24, 8};
    LANEWISE_UNROLL
    for (int i = 0; i < Items; ++i) {
      const number item = items[i];
      const auto bits = bit_cast<number_bits>(item);
      if (isfinite(item) && bits != sign) {
        digits::add(own, item);
      } else {
        ++own[digits::layout().count + kind_of_special(bits, format)];
      }
    }
  }

  __noinline__ __device__ static void pass_own_carries(digit_column<Threads> own) {
    pass_carries(own, digits::layout());
  }

  digit_column<Threads> own_;
  int negative_zeros_ = 0;
};

// Every thread calls it. Adds the columns of all the block's threads into the first.
template <int Threads, int Rows>
__device__ void add_up_block(std::int64_t* table) {
  constexpr int warps = Threads / warp_size;
  constexpr int turns = divide_up(Rows, warps);
  const auto lane = static_cast<int>(threadIdx.x) % warp_size;
  const auto warp = static_cast<int>(threadIdx.x) / warp_size;
  std::int64_t totals[turns] = {};
  __syncthreads();
  LANEWISE_UNROLL
  for (int turn = 0; turn < turns; ++turn) {
    if (turn * warps + warp >= Rows) break;
    const std::int64_t* row = table + (turn * warps + warp) * Threads;
    LANEWISE_UNROLL
    for (int i = 0; i < warps; ++i) totals[turn] += row[i * warp_size + lane];
  }
#pragma unroll 1
  for (int distance = 1; distance < warp_size; distance *= 2) {
    LANEWISE_UNROLL
    for (std::int64_t& total : totals) total += __shfl_xor_sync(all_lanes, total, distance);
  }
  LANEWISE_UNROLL
  for (int turn = 0; turn < turns; ++turn) {
    if (lane == 0 && turn * warps + warp < Rows)
      table[(turn * warps + warp) * Threads] = totals[turn];
  }
  __syncthreads();
}

// Rounds the digits from the lowest to the highest that is not zero, which are usually few.
template <class Item, int Threads>
__device__ std::uint64_t round_column(digit_column<Threads> total, std::int64_t items,
                                      float_format format) {
  constexpr digit_layout all = digits_for<Item>::layout();
  long long used = 0;
  LANEWISE_UNROLL
  for (int k = 0; k < all.count; ++k) used |= total[k] != 0 ? 1LL << k : 0;
  const std::uint64_t decided = decided_by_specials(total + all.count, items, format);
  if (decided != 0 || used == 0) return decided;
  const int lowest = __ffsll(used) - 1;
  return round_digits(
      total + lowest,
      {all.bits, 64 - __clzll(used) - lowest, all.lowest_exponent + lowest * all.bits}, format);
}

}  // namespace lanewise::detail::on_gpu
