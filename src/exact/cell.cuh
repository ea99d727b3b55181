// An exact sum that many threads can add to at once, in shared or global memory: a long fixed-point
// number of signed 32-bit digits, the widest that shared memory adds in one instruction.
//
//   word 0       marks: which special items came, and which digits may not be zero
//   word 1 + k   digit k, which weighs 2^(32 k) of the smallest subnormal
//
// All zero is the empty sum. Whoever makes a digit wrap adds the carry to the next one.
#pragma once

#include "exact/enclosure.cuh"
#include "exact/state.hpp"

#include <lanewise/detail/launch.cuh>

namespace lanewise::detail::on_gpu {

enum class shared_by : bool { one_thread, many_threads };

// `Number` is float or double. A cell refers to words that lie `stride` apart.
template <class Number, shared_by Sharing = shared_by::many_threads>
class exact_cell {
  static constexpr bool is_double = sizeof(Number) == 8;
  static constexpr int digits = is_double ? 68 : 10;  // room for 2^40 items, at least
  static constexpr int digits_per_mark = is_double ? 3 : 1;
  static constexpr int lowest_exponent = is_double ? -1074 : -149;
  // After the marks of the digits comes one for each kind of `special`, and one for all other
  // items.
  static constexpr int first_special_mark = 24;
  static constexpr unsigned digit_marks = (1U << first_special_mark) - 1;
  static constexpr unsigned ordinary_mark = 1U << (first_special_mark + special_kinds);
  static constexpr unsigned non_finite_marks = ((1U << negative_zeros) - 1) << first_special_mark;

 public:
  static constexpr int words = 1 + digits;

  __device__ exact_cell(unsigned* first, int stride) : first_(first), stride_(stride) {}

  [[nodiscard]] __device__ bool is_empty() const { return *first_ == 0; }

  __device__ void add(Number item) const {
    using shifted = std::conditional_t<is_double, __int128, std::int64_t>;
    constexpr float_format format = format_of<Number>;
    const auto bits = bit_cast<float_bits<Number>>(item);
    if (!isfinite(item) || bits == format.sign()) [[unlikely]]
      return mark(1U << (first_special_mark + kind_of_special(bits, format)));
    const auto exponent = static_cast<int>((bits & format.infinity()) >> (format.precision - 1));
    const auto magnitude = static_cast<std::make_signed_t<float_bits<Number>>>(
        (bits & (format.unit_exponent() - 1)) | (exponent > 0 ? format.unit_exponent() : 0));
    const int position = ::max(exponent - 1, 0);
    const shifted mantissa = (bits & format.sign()) != 0 ? -magnitude : magnitude;
    mark(ordinary_mark | add_at(position / 32, mantissa << position % 32));
  }

  // Adds this sum, which nobody else is using, to another, and leaves this one empty.
  __device__ void move_into(const exact_cell<Number>& target) const {
    if (is_empty()) return;
    unsigned marks = *first_ & ~digit_marks;
    for (int k = lowest(), last = highest(); k <= last; ++k)
      marks |= target.add_at(k, std::int64_t{(*this)[k]});
    target.mark(marks);
    clear();
  }

  __device__ void clear() const {
    for (int k = lowest(), last = highest(); k <= last; ++k) digit(k) = 0;
    *first_ = 0;
  }

  // The bits of the nearest float. The sum must not be empty.
  [[nodiscard]] __noinline__ __device__ static std::uint64_t round(exact_cell sum,
                                                                   float_format format) {
    const unsigned marks = *sum.first_;
    int counts[special_kinds];
    LANEWISE_UNROLL
    for (int kind = 0; kind < special_kinds; ++kind)
      counts[kind] = static_cast<int>(marks >> (first_special_mark + kind) & 1);
    const int items = counts[negative_zeros] + ((marks & ordinary_mark) != 0 ? 1 : 0);
    const std::uint64_t decided = decided_by_specials(counts, items, format);
    if (decided != 0 || (marks & digit_marks) == 0) return decided;
    const int low = sum.lowest();
    return round_digits(exact_cell(sum.first_ + low * sum.stride_, sum.stride_),
                        {32, sum.highest() - low + 1, lowest_exponent + 32 * low}, format);
  }

  // Adds the sum to `bounds`, which rounds in far fewer instructions. Returns false where doubles
  // cannot hold the digits.
  __device__ bool enclose(enclosure<Number>& bounds) const {
    const int low = lowest();
    const int high = highest();
    if ((*first_ & non_finite_marks) != 0) return false;
    if (is_double && (lowest_exponent + 32 * low < -1022 || lowest_exponent + 32 * high > 960))
      return false;
    if (low > high && (*first_ & ordinary_mark) != 0) bounds.add(0.0);
    for (int k = low; k <= high; ++k)
      bounds.add((*this)[k] * __hiloint2double((1023 + lowest_exponent + 32 * k) << 20, 0));
    return true;
  }

  __device__ int operator[](int k) const { return static_cast<int>(digit(k)); }

 private:
  friend class exact_cell<Number, shared_by::one_thread>;

  [[nodiscard]] __device__ unsigned& digit(int k) const { return first_[(1 + k) * stride_]; }

  // With no digit marked, `lowest` is above `highest`.
  [[nodiscard]] __device__ int lowest() const {
    return (__ffs(static_cast<int>(*first_ | ~digit_marks)) - 1) * digits_per_mark;
  }
  [[nodiscard]] __device__ int highest() const {
    return ::min((32 - __clz(static_cast<int>(*first_ & digit_marks))) * digits_per_mark, digits) -
           1;
  }

  __device__ void mark(unsigned marks) const {
    if constexpr (Sharing == shared_by::many_threads) {
      atomicOr(first_, marks);
    } else {
      *first_ |= marks;
    }
  }

  // Adds to digit `k` and those above it. Returns their marks.
  template <class Integer>
  [[nodiscard]] __device__ unsigned add_at(int k, Integer addend) const {
    unsigned marks = 0;
    for (; addend != 0; ++k) {
      const auto low = static_cast<unsigned>(addend);
      const unsigned before =
          Sharing == shared_by::many_threads ? atomicAdd(&digit(k), low) : (digit(k) += low) - low;
      const Integer sum = addend + static_cast<int>(before);
      addend = (sum - static_cast<int>(sum)) >> 32;
      marks |= 1U << k / digits_per_mark;
    }
    return marks;
  }

  unsigned* first_;
  int stride_;
};

// One thread's own exact sum, in local memory.
template <class Number>
class private_exact_sum {
 public:
  using cell_type = exact_cell<Number, shared_by::one_thread>;

  __device__ cell_type cell() { return {words_, 1}; }

  __device__ std::uint64_t round(float_format format) { return cell_type::round(cell(), format); }

 private:
  unsigned words_[cell_type::words] = {};
};

}  // namespace lanewise::detail::on_gpu
