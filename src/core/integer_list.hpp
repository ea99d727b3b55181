#pragma once

#include <lanewise/detail/item_type.hpp>

#include <cstdint>

namespace lanewise::detail {

// Indices or offsets whose type is a value, so that one kernel serves every integer type.
class integer_list {
 public:
  integer_list() = default;
  integer_list(const void* data, item_type type)
      : data_(data),
        bytes_(static_cast<int>(type.bytes)),
        sign_bit_(type.kind == item_kind::signed_integer ? std::uint64_t{1} << (8 * bytes_ - 1)
                                                         : 0) {}

  [[nodiscard]] LANEWISE_HOST_DEVICE int item_bytes() const { return bytes_; }

  [[nodiscard]] LANEWISE_HOST_DEVICE const void* address(std::int64_t position) const {
    return static_cast<const char*>(data_) + position * bytes_;
  }

  // Zero-extended.
  [[nodiscard]] LANEWISE_HOST_DEVICE std::uint64_t bits(std::int64_t position) const {
    if (bytes_ == 8) return static_cast<const std::uint64_t*>(data_)[position];
    if (bytes_ == 4) return static_cast<const std::uint32_t*>(data_)[position];
    if (bytes_ == 2) return static_cast<const std::uint16_t*>(data_)[position];
    return static_cast<const std::uint8_t*>(data_)[position];
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE bool is_negative(std::uint64_t bits) const {
    return (bits & sign_bit_) != 0;
  }

 private:
  const void* data_ = nullptr;
  int bytes_ = 0;
  std::uint64_t sign_bit_ = 0;
};

}  // namespace lanewise::detail
