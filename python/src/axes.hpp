// The library takes one axis of a row-major array. These bring NumPy's choices of axes to that.
#pragma once

#include "python/src/call.hpp"

#include <array>
#include <cstddef>
#include <vector>

namespace lanewise::python {

// For each axis of an array, whether the call works along it.
using axis_choice = std::vector<bool>;

// From an integer. Raises NumPy's AxisError if the array has no such axis.
std::size_t one_axis(const call& in_call, nb::handle axis, std::size_t rank);
// From None, which is all of them, an integer, or a sequence of integers.
axis_choice several_axes(const call& in_call, nb::handle axes, std::size_t rank);

// A row-major array, seen as [outer, length, inner] around one of its axes.
struct around_axis {
  extents shape;
  std::size_t axis;

  [[nodiscard]] std::array<std::int64_t, 3> split() const;
  [[nodiscard]] lanewise::shape with_length(std::int64_t length) const;
  // The whole shape, with these in the place of the axis.
  [[nodiscard]] extents replaced_by(const extents& others) const;
};

// The axis of the first argument that indices name. With None, it is taken as flat.
around_axis indexed_axis(const call& in_call, nb::handle axis);

// The axes from the widest stride to the narrowest, if the array fills its memory with no gaps.
std::optional<extents> dense_order(const array& items);
extents row_major_order(std::size_t rank);

// A dense array whose neighbouring axes are merged where they are chosen alike, so that chosen and
// other runs alternate.
class axis_runs {
 public:
  axis_runs(const extents& shape, const axis_choice& chosen, const extents& order);

  [[nodiscard]] std::size_t chosen_count() const;
  // [outer, length, inner] around the longest chosen run, or around one of length 1 if none is
  // left.
  [[nodiscard]] lanewise::shape split() const;
  // Of the run that `split` gave.
  void unchoose();
  void remove();

 private:
  struct run {
    std::int64_t length;
    bool chosen;
  };

  void append(run more);
  [[nodiscard]] std::size_t longest_chosen() const;

  std::vector<run> runs_;
};

}  // namespace lanewise::python
