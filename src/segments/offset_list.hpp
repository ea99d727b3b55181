#pragma once

#include "segments/problem.hpp"

#include <cstdint>

namespace lanewise::detail {

// What segment offsets mean, on both back ends. Their type is a value, so that one kernel serves
// them all.
class offset_list {
 public:
  explicit offset_list(const segment_problem& problem)
      : offsets_(problem.offsets),
        items_(static_cast<std::uint64_t>(problem.reduce.split.length)),
        bytes_(static_cast<int>(problem.offset_type.bytes)),
        sign_bit_(problem.offset_type.kind == item_kind::signed_integer
                      ? std::uint64_t{1} << (8 * bytes_ - 1)
                      : 0) {}

  [[nodiscard]] LANEWISE_HOST_DEVICE const void* address(std::int64_t position) const {
    return static_cast<const char*>(offsets_) + position * bytes_;
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE std::uint64_t bits(std::int64_t position) const {
    if (bytes_ == 8) return static_cast<const std::uint64_t*>(offsets_)[position];
    if (bytes_ == 4) return static_cast<const std::uint32_t*>(offsets_)[position];
    if (bytes_ == 2) return static_cast<const std::uint16_t*>(offsets_)[position];
    return static_cast<const std::uint8_t*>(offsets_)[position];
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE bool is_negative(std::uint64_t bits) const {
    return (bits & sign_bit_) != 0;
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE bool in_range(std::uint64_t bits) const {
    return !is_negative(bits) && bits <= items_;
  }

  // The nearest offset that is in range.
  [[nodiscard]] LANEWISE_HOST_DEVICE std::int64_t confine(std::uint64_t bits) const {
    if (in_range(bits)) return static_cast<std::int64_t>(bits);
    return is_negative(bits) ? 0 : static_cast<std::int64_t>(items_);
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE std::int64_t operator[](std::int64_t position) const {
    return confine(bits(position));
  }

 private:
  const void* offsets_;
  std::uint64_t items_;
  int bytes_;
  std::uint64_t sign_bit_;
};

}  // namespace lanewise::detail
