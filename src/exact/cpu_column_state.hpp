// The part of column_sums that does not depend on the instruction set.
#pragma once

#include <lanewise/detail/prefetch.hpp>
#include "exact/cpu_bounded_sum.hpp"
#include "exact/cpu_column_sums.hpp"
#include "exact/cpu_total.hpp"

#include <vector>

namespace lanewise::detail::on_cpu {

// A column's sum lies at its own place in the arrays, except that a ragged last vector is moved
// back to end with the row, and so repeats some columns.
template <class Float>
class column_state : public column_sums {
 public:
  explicit column_state(item_type out) : out_type_(out) {}

  void start(std::int64_t columns) final {
    columns_ = columns;
    is_empty_ = true;
  }

  void merge(const column_sums& other) final {
    is_exact_ = false;
    for (std::int64_t place = 0; place < places_; ++place) {
      bounded_sum<Float> sum = sum_at(place);
      sum.merge(static_cast<const column_state&>(other).sum_at(place));
      totals_[place] = sum.total;
      errors_[place] = sum.error;
      if constexpr (is_pair) excesses_[place] = sum.excess;
    }
  }

 protected:
  static constexpr bool is_pair = std::is_same_v<Float, double>;

  // For a vector that could not be rounded as a whole.
  template <class Out>
  [[gnu::noinline]] void round_singly(std::int64_t place, std::int64_t column, std::int64_t lanes,
                                      Out* out) {
    for (std::int64_t lane = place - column; lane < lanes; ++lane) {
      if (const auto sum = sum_at(place + lane).template round<Out>()) {
        out[column + lane] = *sum;
      } else {
        doubts_.emplace_back().column = column + lane;
      }
    }
  }

  struct doubt {
    std::int64_t column;
    exact_total total;
  };

  const item_type out_type_;
  std::int64_t columns_ = 0;
  std::int64_t places_ = 0;
  bool is_empty_ = true;
  bool is_exact_ = false;  // all totals are known to be finite and to have no error
  std::vector<doubt> doubts_;
  alignas(line_bytes) double totals_[most_columns];
  alignas(line_bytes) double errors_[most_columns];
  alignas(line_bytes) double excesses_[is_pair ? most_columns : 1];

 private:
  [[nodiscard]] bounded_sum<Float> sum_at(std::int64_t place) const {
    bounded_sum<Float> sum{totals_[place], errors_[place]};
    if constexpr (is_pair) sum.excess = excesses_[place];
    return sum;
  }

  void add_to_doubtful(const addressed_rows& group) final {
    std::array<Float, addressed_rows::most> items;
    for (doubt& one : doubts_) {
      for (std::int64_t k = 0; k < group.count; ++k)
        items.data()[k] = reinterpret_cast<const Float*>(group.rows[k])[one.column];
      one.total.add(items.data(), group.count);
    }
    replayed_rows_ += group.count;
  }

  void round_doubtful(std::byte* out) final {
    const float_format format = float_format::of(out_type_);
    for (const doubt& one : doubts_)
      format.store(out, one.column, one.total.round(replayed_rows_, format));
    doubts_.clear();
    replayed_rows_ = 0;
  }

  std::int64_t replayed_rows_ = 0;
};

}  // namespace lanewise::detail::on_cpu
