// An exact sum on the host, one item at a time.
#pragma once

#include "exact/state.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace lanewise::detail::on_cpu {

class exact_total {
 public:
  // Any items, NaNs and infinities too. It computes with integers alone.
  template <class Float>
  void add(const Float* items, std::int64_t count) {
    using bits =
        std::conditional_t<sizeof(Float) == 2, std::uint16_t,
                           std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>>;
    constexpr float_format format = format_of<Float>;
    make_room(count);
    int lowest = lowest_;
    int highest = highest_;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::uint64_t item{bit_cast<bits>(items[i])};
      if ((item & format.infinity()) == format.infinity() || item == format.sign()) [[unlikely]] {
        count_special(kind_of_special(item, format), 1);
        continue;
      }
      const wide_digits parts(item, format);
      rows_.data()[parts.index] += parts.low;
      rows_.data()[parts.index + 1] += parts.high;
      lowest = std::min(lowest, parts.index);
      highest = std::max(highest, parts.index + 1);
    }
    lowest_ = lowest;
    highest_ = highest;
  }

  void count_special(special kind, std::int64_t count) {
    rows_.data()[wide_digits::count + kind] += count;
  }

  void merge(exact_total other) {
    other.settle();
    make_room(1);
    std::ranges::transform(rows_, other.rows_, rows_.begin(), std::plus{});
    lowest_ = std::min(lowest_, other.lowest_);
    highest_ = wide_digits::count - 1;
  }

  [[nodiscard]] std::uint64_t round(std::int64_t items, float_format format) const {
    if (const std::uint64_t decided =
            decided_by_specials(&rows_[wide_digits::count], items, format))
      return decided;
    if (lowest_ > highest_) return 0;
    const digit_layout used{layout.bits, highest_ - lowest_ + 1,
                            layout.lowest_exponent + lowest_ * layout.bits};
    return round_digits(rows_.data() + lowest_, used, format);
  }

  void add_to(std::int64_t* state, std::int64_t items) const {
    exact_state::add(state, rows_.data(), layout, items);
  }

  static constexpr std::int64_t most_at_once = 1024;

 private:
  static constexpr digit_layout layout{wide_digits::bits, wide_digits::count,
                                       wide_digits::lowest_exponent};

  void settle() {
    pass_carries(rows_.data(), layout);
    highest_ = wide_digits::count - 1;
    additions_ = 1;
  }

  void make_room(std::int64_t additions) {
    if (additions_ + additions > wide_digits::most_additions) settle();
    additions_ += additions;
  }

  std::array<std::int64_t, wide_digits::count + special_kinds> rows_{};
  std::int64_t additions_ = 0;
  int lowest_ = wide_digits::count;  // the digits that may not be zero
  int highest_ = 0;
};

}  // namespace lanewise::detail::on_cpu
