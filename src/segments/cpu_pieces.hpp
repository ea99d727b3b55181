// Cutting segments into pieces of equal work for the threads.
#pragma once

#include "cpu/workers.hpp"
#include "segments/problem.hpp"

#include <vector>

namespace lanewise::detail::on_cpu {

// Each segment lies in one piece, or else is huge: it outweighs several pieces, and all threads
// should share it. Which ones are huge does not depend on the number of threads.
class segment_pieces {
 public:
  // `member_bytes` is the work of each item or row.
  segment_pieces(cpu on, const segment_problem& problem, std::int64_t member_bytes);
  // One piece.
  explicit segment_pieces(std::int64_t segments) : segments_(segments) {}

  [[nodiscard]] std::int64_t count() const { return pieces_.empty() ? 1 : std::ssize(pieces_); }
  [[nodiscard]] range segments_of(std::int64_t piece) const {
    return pieces_.empty() ? range{0, segments_} : pieces_.data()[piece];
  }
  [[nodiscard]] const std::vector<std::int64_t>& huge_segments() const { return huge_segments_; }

 private:
  std::int64_t segments_;
  std::vector<range> pieces_;  // empty if there is one, so that a small call allocates nothing
  std::vector<std::int64_t> huge_segments_;
};

}  // namespace lanewise::detail::on_cpu
