#include "python/src/axes.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace lanewise::python {
namespace {

// An array with no axes looks like one, but has no length.
bool is_sequence(nb::handle value) {
  if (PySequence_Check(value.ptr()) == 0 || nb::isinstance<nb::str>(value)) return false;
  const bool has_length = PyObject_Length(value.ptr()) >= 0;
  PyErr_Clear();
  return has_length;
}

}  // namespace

std::size_t one_axis(const call& in_call, nb::handle axis, std::size_t rank) {
  if (PyIndex_Check(axis.ptr()) == 0 || nb::isinstance<nb::bool_>(axis)) {
    in_call.raise(PyExc_TypeError,
                  std::string("`axis` is ") + nb::repr(axis).c_str() + "; expected an integer");
  }
  const Py_ssize_t number = PyNumber_AsSsize_t(axis.ptr(), PyExc_OverflowError);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  const auto count = static_cast<Py_ssize_t>(rank);
  if (number >= -count && number < count)
    return static_cast<std::size_t>(number < 0 ? number + count : number);
  const nb::object kind = nb::module_::import_("numpy.exceptions").attr("AxisError");
  PyErr_SetObject(kind.ptr(), kind(number, rank).ptr());
  throw nb::python_error();
}

axis_choice several_axes(const call& in_call, nb::handle axes, std::size_t rank) {
  axis_choice chosen(rank, axes.is_none());
  if (is_sequence(axes)) {
    for (const nb::handle axis : axes) {
      const std::size_t one = one_axis(in_call, axis, rank);
      if (chosen[one])
        in_call.raise(PyExc_ValueError, "`axis` names axis " + std::to_string(one) + " twice");
      chosen[one] = true;
    }
  } else if (!axes.is_none()) {
    chosen[one_axis(in_call, axes, rank)] = true;
  }
  return chosen;
}

std::array<std::int64_t, 3> around_axis::split() const {
  const auto along = shape.begin() + static_cast<std::ptrdiff_t>(axis);
  return {std::reduce(shape.begin(), along, std::int64_t{1}, std::multiplies{}), *along,
          std::reduce(along + 1, shape.end(), std::int64_t{1}, std::multiplies{})};
}

shape around_axis::with_length(std::int64_t length) const {
  const std::array sides = split();
  return {sides.front(), length, sides.back()};
}

extents around_axis::replaced_by(const extents& others) const {
  const auto along = shape.begin() + static_cast<std::ptrdiff_t>(axis);
  extents joined(shape.begin(), along);
  joined.insert(joined.end(), others.begin(), others.end());
  joined.insert(joined.end(), along + 1, shape.end());
  return joined;
}

around_axis indexed_axis(const call& in_call, nb::handle axis) {
  const array& given = in_call.first();
  if (axis.is_none()) return {{given.size()}, 0};
  const extents shape = given.shape.empty() ? extents{1} : given.shape;
  return {shape, one_axis(in_call, axis, shape.size())};
}

extents row_major_order(std::size_t rank) {
  extents order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::optional<extents> dense_order(const array& items) {
  extents order = row_major_order(items.shape.size());
  if (items.is_row_major()) return order;
  const std::int64_t* strides = items.stride_bytes.data();
  std::ranges::stable_sort(order, std::greater{}, [&](std::int64_t axis) { return strides[axis]; });
  auto expected = static_cast<std::int64_t>(items.type.bytes);
  for (const std::int64_t axis : std::views::reverse(order)) {
    const std::int64_t length = items.shape.data()[axis];
    if (length != 1 && strides[axis] != expected) return std::nullopt;
    expected *= length;
  }
  return order;
}

axis_runs::axis_runs(const extents& shape, const axis_choice& chosen, const extents& order) {
  for (const std::int64_t axis : order)
    append({shape.data()[axis], chosen[static_cast<std::size_t>(axis)]});
}

void axis_runs::append(run more) {
  if (more.length == 1) return;
  if (runs_.empty() || runs_.back().chosen != more.chosen) return runs_.push_back(more);
  runs_.back().length *= more.length;
}

std::size_t axis_runs::chosen_count() const {
  return static_cast<std::size_t>(std::ranges::count(runs_, true, &run::chosen));
}

std::size_t axis_runs::longest_chosen() const {
  const auto longest = std::ranges::max_element(
      runs_, {}, [](const run& one) { return one.chosen ? one.length : -1; });
  return static_cast<std::size_t>(longest - runs_.begin());
}

shape axis_runs::split() const {
  const std::size_t middle = longest_chosen();
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;
  for (std::size_t i = 0; i < runs_.size(); ++i)
    (i < middle ? outer : i == middle && runs_[i].chosen ? length : inner) *= runs_[i].length;
  return {outer, length, inner};
}

void axis_runs::unchoose() { runs_[longest_chosen()].chosen = false; }

void axis_runs::remove() {
  runs_[longest_chosen()].length = 1;
  for (const run one : std::exchange(runs_, {})) append(one);
}

}  // namespace lanewise::python
