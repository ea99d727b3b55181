#pragma once

#include "gather/problem.hpp"

#include <atomic>

namespace lanewise::detail::on_cpu {

// The lowest position at which any thread met an index that names no row.
class first_bad {
 public:
  void note(std::int64_t position) {
    for (std::int64_t seen = position_;
         position < seen && !position_.compare_exchange_weak(seen, position);) {
    }
  }

  template <class Index>
  [[nodiscard]] std::optional<bad_index> among(const gather_problem& problem) const {
    if (position_ == INT64_MAX || problem.mode != index_mode::raise) return std::nullopt;
    return bad_index{position_, static_cast<const Index*>(problem.indices)[position_]};
  }

 private:
  std::atomic<std::int64_t> position_ = INT64_MAX;
};

}  // namespace lanewise::detail::on_cpu
