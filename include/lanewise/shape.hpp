#pragma once

#include <lanewise/error.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <string>
#include <utility>

namespace lanewise {

// The extents of a row-major array. With none, it is the shape of a single item.
class shape {
 public:
  static constexpr int max_rank = 16;

  shape() = default;

  template <std::integral... Extents>
  shape(Extents... extents) {
    (append(+extents), ...);
  }

  template <class Range>
    requires std::integral<std::iter_value_t<decltype(std::begin(std::declval<const Range&>()))>>
  shape(const Range& extents) {
    for (const auto extent : extents) append(+extent);
  }

  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] std::int64_t size() const noexcept { return empty_ ? 0 : nonzero_product_; }
  [[nodiscard]] std::int64_t operator[](int axis) const noexcept { return begin()[axis]; }
  [[nodiscard]] const std::int64_t* begin() const noexcept { return extents_.data(); }
  [[nodiscard]] const std::int64_t* end() const noexcept { return begin() + rank_; }

  friend bool operator==(const shape&, const shape&) = default;

 private:
  template <std::integral Extent>
  void append(Extent extent) {
    if (rank_ == max_rank) refuse("a shape has at most " + std::to_string(max_rank) + " axes");
    if (std::cmp_less(extent, 0)) refuse("extent " + std::to_string(extent) + " is negative");
    if (std::cmp_greater(extent, INT64_MAX / nonzero_product_)) {
      refuse("extent " + std::to_string(extent) + " takes the shape past 2^63 - 1 items");
    }
    const auto length = static_cast<std::int64_t>(extent);
    extents_[static_cast<std::size_t>(rank_++)] = length;
    empty_ = empty_ || length == 0;
    if (length > 0) nonzero_product_ *= length;
  }

  [[noreturn]] static void refuse(const std::string& why) {
    throw error(error_code::shape, "lanewise::shape: " + why);
  }

  std::array<std::int64_t, max_rank> extents_{};
  std::int64_t nonzero_product_ = 1;  // bounds the product of any of the extents
  int rank_ = 0;
  bool empty_ = false;
};

}  // namespace lanewise
