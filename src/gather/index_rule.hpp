#pragma once

#include "gather/problem.hpp"

#include <cstdint>
#include <type_traits>

namespace lanewise::detail {

// What an index means, on both back ends. Indices arrive as unsigned bits, so that one kernel
// serves a signed type and its unsigned twin.
class index_rule {
 public:
  static constexpr std::int64_t no_row = -1;

  explicit index_rule(const gather_problem& problem)
      : length_(static_cast<std::uint64_t>(problem.length)),
        plain_limit_(length_),
        mode_(problem.mode),
        is_signed_(problem.index_type.kind == item_kind::signed_integer) {
    const std::uint64_t sign_bit = std::uint64_t{1} << (8 * problem.index_type.bytes - 1);
    if (is_signed_ && sign_bit < plain_limit_) plain_limit_ = sign_bit;
  }

  // Whether the bits are the row itself, as they nearly always are.
  [[nodiscard]] LANEWISE_HOST_DEVICE bool is_plain(std::uint64_t bits) const {
    return bits < plain_limit_;
  }

  // A row in [0, length), or no_row.
  template <std::unsigned_integral Bits>
  [[nodiscard]] LANEWISE_HOST_DEVICE std::int64_t row(Bits bits) const {
    if (is_plain(bits)) [[likely]] {
      return static_cast<std::int64_t>(bits);
    }
    const bool negative = is_signed_ && static_cast<std::make_signed_t<Bits>>(bits) < 0;
    const std::uint64_t magnitude = negative ? static_cast<Bits>(Bits{0} - bits) : bits;
    if (mode_ == index_mode::clip) return negative ? 0 : static_cast<std::int64_t>(length_ - 1);
    if (negative && magnitude <= length_) return static_cast<std::int64_t>(length_ - magnitude);
    if (mode_ != index_mode::wrap) return no_row;
    const std::uint64_t rest = magnitude % length_;
    return static_cast<std::int64_t>(negative && rest != 0 ? length_ - rest : rest);
  }

 private:
  std::uint64_t length_;
  std::uint64_t plain_limit_;
  index_mode mode_;
  bool is_signed_;
};

}  // namespace lanewise::detail
