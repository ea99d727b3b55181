// Reduces rows that are given by their addresses. Only this part of segments of rows and of bags
// depends on the items' type, the operation and the instruction set.
#pragma once

#include "core/problems.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace lanewise::detail::on_cpu {

struct row_group {
  static constexpr std::int64_t most_rows = 64;
  static constexpr std::int64_t rows_ahead = 48;

  // `rows_ahead` further addresses must follow these. Some are prefetched into L1, which
  // measured a tenth faster than L2 on Ice Lake.
  const std::byte* const* rows;
  std::int64_t count;
  const std::byte* weights = nullptr;  // one for each row, or null
  const std::byte* left_out =
      nullptr;  // a row at this address is neutral, and its weight does not count
  const std::byte* indices =
      nullptr;  // where the rows were named, or null; what follows is prefetched
  std::int64_t index_bytes = 0;

  // The rows that take part.
  [[nodiscard]] std::int64_t members() const {
    return count - (left_out != nullptr ? std::count(rows, rows + count, left_out) : 0);
  }
};

// Adjacent segments that are one group each.
struct short_segments {
  row_group first;  // its count is ignored
  std::span<const std::uint8_t> counts;
  std::int64_t first_slot;
  std::int64_t slot_pitch;
};

// It keeps one total for each column of a strip.
class row_reducer {
 public:
  static constexpr std::int64_t most_columns = 1024;
  // It reads whole vectors, and so less than this much past the end of a row.
  static constexpr std::int64_t overshoot_bytes = 64;
  static constexpr std::int64_t partial_bytes = 8;  // at most

  static std::unique_ptr<row_reducer> make(const reduction_problem& problem, std::int64_t columns);
  virtual ~row_reducer() = default;

  // Writes a row of items that change no total.
  virtual void fill_neutral(std::byte* row) const = 0;

  virtual void add(const row_group& group) = 0;
  virtual void add_partials(const std::byte* partials) = 0;

  // Both start the totals afresh. A mean is divided by `members`.
  virtual void store(std::int64_t first_slot, std::int64_t members) = 0;
  virtual void store_partials(std::byte* partials) = 0;

  // The same as `add` and `store` for each of them, starting from fresh totals.
  virtual void reduce_each(const short_segments& segments) = 0;
};

}  // namespace lanewise::detail::on_cpu
