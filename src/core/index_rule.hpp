#pragma once

#include <lanewise/gather.hpp>

#include <cstdint>

namespace lanewise::detail {

// Whether an index may name no row and be no error.
constexpr bool allows_no_row(index_mode mode) {
  return mode == index_mode::fill || mode == index_mode::skip;
}

// What an index means, on both back ends. Indices arrive as unsigned bits, so that one kernel
// serves a signed type and its unsigned twin.
class index_rule {
 public:
  static constexpr std::int64_t no_row = -1;

  index_rule(std::int64_t length, item_type index_type, index_mode mode)
      : length_(static_cast<std::uint64_t>(length)), plain_limit_(length_), mode_(mode) {
    if (index_type.kind != item_kind::signed_integer) return;
    sign_bit_ = std::uint64_t{1} << (8 * index_type.bytes - 1);
    if (sign_bit_ < plain_limit_) plain_limit_ = sign_bit_;
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE index_mode mode() const { return mode_; }

  [[nodiscard]] LANEWISE_HOST_DEVICE std::uint64_t plain_limit() const { return plain_limit_; }

  // Whether the bits are the row itself, as they nearly always are.
  [[nodiscard]] LANEWISE_HOST_DEVICE bool is_plain(std::uint64_t bits) const {
    return bits < plain_limit_;
  }

  // A row in [0, length), or no_row. The bits are zero-extended.
  [[nodiscard]] LANEWISE_HOST_DEVICE std::int64_t row(std::uint64_t bits) const {
    if (is_plain(bits)) [[likely]] {
      return static_cast<std::int64_t>(bits);
    }
    if (mode_ == index_mode::skip) return no_row;
    const bool negative = (bits & sign_bit_) != 0;
    const std::uint64_t magnitude = negative ? 2 * sign_bit_ - bits : bits;
    if (mode_ == index_mode::clip) return negative ? 0 : static_cast<std::int64_t>(length_ - 1);
    if (negative && magnitude <= length_) return static_cast<std::int64_t>(length_ - magnitude);
    if (mode_ != index_mode::wrap) return no_row;
    const std::uint64_t rest = magnitude % length_;
    return static_cast<std::int64_t>(negative && rest != 0 ? length_ - rest : rest);
  }

 private:
  std::uint64_t length_;
  std::uint64_t plain_limit_;
  std::uint64_t sign_bit_ = 0;
  index_mode mode_;
};

}  // namespace lanewise::detail
