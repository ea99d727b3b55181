// Cutting [outer, length, inner] into pieces for the threads.
#pragma once

#include "core/problems.hpp"

#include <lanewise/detail/threads.hpp>

#include <algorithm>
#include <cstdint>

namespace lanewise::detail::on_cpu {

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t group) {
  return (count + group - 1) / group;
}

struct tile {
  std::int64_t first_slab;
  std::int64_t slabs;
  std::int64_t first_row;
  std::int64_t rows;
  std::int64_t first_column;
  std::int64_t columns;
  std::int64_t part;  // its place along the axis
};

class tiling {
 public:
  // An axis is cut only until there are `enough` tiles, which bounds the partial results.
  tiling(const axis_split& extents, std::int64_t item_bytes, std::int64_t most_columns,
         std::int64_t enough = INT32_MAX)
      : extents_(extents), slabs_(extents.outer), rows_(extents.length), columns_(extents.inner) {
    const std::int64_t length = std::max<std::int64_t>(extents.length, 1);
    is_small_ =
        extents.outer * length * extents.inner * item_bytes < least_shared_pieces * piece_bytes;
    if (is_small_ && extents.inner <= most_columns) return;
    strips_ = divide_up(extents.inner, most_columns);
    columns_ = std::min(extents.inner, most_columns);
    const std::int64_t slab_bytes = length * columns_ * item_bytes;
    slabs_ = strips_ == 1 ? std::max<std::int64_t>(piece_bytes / slab_bytes, 1) : 1;
    groups_ = divide_up(extents.outer, slabs_);
    rows_ = divide_up(length, std::min(divide_up(slab_bytes, piece_bytes),
                                       std::max<std::int64_t>(enough / (groups_ * strips_), 1)));
    parts_ = divide_up(length, rows_);
  }

  [[nodiscard]] std::int64_t parts() const { return parts_; }

  template <class Work>
  void for_each(cpu on, const Work& work) const {
    if (groups_ * parts_ * strips_ == 1)
      return work(tile{0, extents_.outer, 0, extents_.length, 0, extents_.inner, 0});
    for_each_piece(is_small_ ? cpu{1} : on, groups_ * parts_ * strips_, [&](std::int64_t piece) {
      const std::int64_t slab = piece / strips_ / parts_ * slabs_;
      const std::int64_t part = piece / strips_ % parts_;
      const std::int64_t column = piece % strips_ * columns_;
      work(tile{slab, std::min(slabs_, extents_.outer - slab), part * rows_,
                std::min(rows_, extents_.length - part * rows_), column,
                std::min(columns_, extents_.inner - column), part});
    });
  }

 private:
  axis_split extents_;
  std::int64_t slabs_;
  std::int64_t rows_;
  std::int64_t columns_;
  bool is_small_;
  std::int64_t groups_ = 1;
  std::int64_t parts_ = 1;
  std::int64_t strips_ = 1;
};

}  // namespace lanewise::detail::on_cpu
