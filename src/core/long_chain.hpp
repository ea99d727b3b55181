#pragma once

#include "core/reducers.hpp"

#include <cmath>

namespace lanewise::detail {

// Combines many partial results.
template <class Reducer>
class long_chain {
  using partial = typename Reducer::partial;

 public:
  long_chain() = default;
  LANEWISE_HOST_DEVICE explicit long_chain(const Reducer& reducer) : total_(reducer.identity()) {}

  LANEWISE_HOST_DEVICE void add(const Reducer& reducer, const partial& more) {
    total_ = reducer(total_, more);
  }
  [[nodiscard]] LANEWISE_HOST_DEVICE partial value() const { return total_; }

 private:
  partial total_;
};

// Kahan's compensation: the error does not grow with the length of a thread's share.
template <class Float>
class long_chain<float_sum<Float>> {
  using partial = typename float_sum<Float>::partial;

 public:
  long_chain() = default;
  LANEWISE_HOST_DEVICE explicit long_chain(const float_sum<Float>& /*reducer*/)
      : total_(0), excess_(0) {}

  LANEWISE_HOST_DEVICE void add(const float_sum<Float>& /*reducer*/, partial more) {
    const partial addend = more - excess_;
    const partial total = total_ + addend;
    const partial excess = (total - total_) - addend;
    excess_ = std::isfinite(excess) ? excess : 0;  // or an infinite sum would become NaN
    total_ = total;
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE partial value() const { return total_; }

 private:
  partial total_;
  partial excess_;
};

}  // namespace lanewise::detail
