// How a thread adds each float type into digits of its own. The work does not depend on the values.
#pragma once

#include "exact/state.hpp"

#include <lanewise/detail/packet.cuh>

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

  template <int Items>
  __device__ void add(const packet<Item, Items>& items) {
    number probe = 0;  // becomes NaN if an item is not finite
    LANEWISE_UNROLL
    for (int i = 0; i < Items; ++i) probe = fma(static_cast<number>(items[i]), number{0}, probe);
    if (probe != 0) [[unlikely]]
      return add_carefully(own_, items);
    LANEWISE_UNROLL
    for (int i = 0; i < Items; ++i) {
      const number item = items[i];
      negative_zeros_ += bit_cast<number_bits>(item) == sign ? 1 : 0;
      digits::add(own_, item);
    }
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

}  // namespace lanewise::detail::on_gpu
