#pragma once

#include "core/integer_list.hpp"
#include "segments/problem.hpp"

#include <cstdint>

namespace lanewise::detail {

// What segment offsets mean, on both back ends.
class offset_list : public integer_list {
 public:
  offset_list(const void* offsets, item_type type, std::int64_t members)
      : integer_list(offsets, type), members_(static_cast<std::uint64_t>(members)) {}
  explicit offset_list(const segment_problem& problem)
      : offset_list(problem.offsets, problem.offset_type, problem.members()) {}

  [[nodiscard]] LANEWISE_HOST_DEVICE bool in_range(std::uint64_t bits) const {
    return !is_negative(bits) && bits <= members_;
  }

  // The nearest offset that is in range.
  [[nodiscard]] LANEWISE_HOST_DEVICE std::int64_t confine(std::uint64_t bits) const {
    if (in_range(bits)) return static_cast<std::int64_t>(bits);
    return is_negative(bits) ? 0 : static_cast<std::int64_t>(members_);
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE std::int64_t operator[](std::int64_t position) const {
    return confine(bits(position));
  }

 private:
  std::uint64_t members_;
};

}  // namespace lanewise::detail
