// The functions of _functions.py, which documents them and gives the defaults.
#pragma once

#include "python/src/call.hpp"

#include <lanewise/lanewise.hpp>

namespace lanewise::python {

nb::object take(nb::handle a, nb::handle indices, nb::handle axis, nb::handle out, nb::handle mode);
nb::object flip(nb::handle a, nb::handle axis, nb::handle out);

enum class yields : std::uint8_t { sum, exact_sum, item, position };

struct reduction {
  const char* name;
  yields result;
  decltype(&lanewise::sum) apply;
};

struct segment_reduction {
  const char* name;
  yields result;
  decltype(&lanewise::segment_sum) apply;
};

nb::object reduce(const reduction& operation, nb::handle a, nb::handle axis, nb::handle out,
                  bool keepdims);
nb::object reduce_segments(const segment_reduction& operation, nb::handle values,
                           nb::handle offsets, nb::handle out, nb::handle mode);
exact_accumulator accumulate(nb::handle a);

// Raises unless `mode` names one of `allowed`, or if it is "raise" and a graph is being captured.
index_mode mode_from(const call& in_call, nb::handle mode,
                     std::initializer_list<index_mode> allowed);

}  // namespace lanewise::python
