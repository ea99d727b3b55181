#include "python/src/functions.hpp"

#include <nanobind/stl/array.h>

namespace lanewise::python {
namespace {

void bind_scans(nb::module_& module) {
  using nb::handle;
  const auto any = nb::arg().none();
  for (const scan_function& one : scans) {
    module.def(
        one.name,
        [&one](handle a, handle axis, handle out, handle exclusive) {
          return scan_along(one, a, axis, out, static_cast<bool>(nb::bool_(exclusive)));
        },
        any, any, any, any);
  }
  module.def(
      "topk",
      [](handle a, handle k, handle axis, handle largest) {
        return select_best(a, k, axis, static_cast<bool>(nb::bool_(largest)));
      },
      any, any, any, any);
}

nb::object round(const exact_accumulator& total, nb::handle like) {
  const call in_call("ExactAccumulator.round", "dtype", like);
  const item_type type = in_call.first().type;
  if (!is_float(type)) {
    in_call.raise(PyExc_TypeError, "`dtype` is " + in_call.first().dtype_text() +
                                       "; expected float16, bfloat16, float32 or float64");
  }
  const array result = in_call.empty({}, type);
  exact_round(cpu{}, total.state(), {result.data, type, {}});
  return call::deliver(result, std::nullopt);
}

void bind_accumulator(nb::module_& module) {
  nb::class_<exact_accumulator>(module, "Accumulator")
      .def(nb::init<>())
      .def(nb::init<const exact_accumulator::state_type&, int>())
      .def("merge", &exact_accumulator::merge)
      .def("state", &exact_accumulator::state)
      .def("round", round);
  module.def("accumulate", accumulate, nb::arg().none());
  module.attr("format_version") = exact_accumulator::format_version;
  module.attr("state_size") = exact_accumulator::state_size;
  // Every other function raises through its `call`.
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const error& failure) {
      set_exception("ExactAccumulator", failure);
    }
  });
}

void bind(nb::module_& module) {
  using nb::handle;
  const auto any = nb::arg().none();
  module.def("take", take, any, any, any, any, any);
  module.def("flip", flip, any, any, any);
  for (const reduction& one : reductions) {
    module.def(
        one.name,
        [&one](handle a, handle axis, handle out, handle keepdims) {
          return reduce(one, a, axis, out, static_cast<bool>(nb::bool_(keepdims)));
        },
        any, any, any, any);
  }
  for (const segment_reduction& one : segment_reductions) {
    module.def(
        one.name,
        [&one](handle values, handle offsets, handle out, handle mode, handle axis) {
          return reduce_segments(one, values, offsets, out, mode, axis);
        },
        any, any, any, any, any);
  }
  for (const bag_reduction& one : bag_reductions) {
    module.def(
        one.name,
        [&one](handle table, handle indices, handle offsets, handle weights, handle out,
               handle mode) {
          return reduce_bags(one, table, indices, offsets, weights, out, mode);
        },
        any, any, any, any, any, any);
  }
  for (const scatter_function& one : scatters) {
    module.def(
        one.name,
        [&one](handle a, handle indices, handle values, handle axis, handle out, handle mode) {
          return scatter_into(one, a, indices, values, axis, out, mode);
        },
        any, any, any, any, any, any);
  }
  module.def("bincount", count_indices, any, any, any, any, any);
  module.def("copy", copy_array, any, any);
  module.def("assert_in_range", assert_in_range);
  module.def("lay_out_bags", lay_out_bags);
  module.def("framework_that_may_trace", framework_that_may_trace);
  module.def("xla_handler", xla_handler);
  module.def("set_threads", call::set_threads);
  bind_scans(module);
  bind_accumulator(module);
  module.attr("version") = LANEWISE_VERSION;
}

}  // namespace
}  // namespace lanewise::python

NB_MODULE(_core, module) {
  // Users' accumulators may outlive the module, as when a daemon thread holds one.
  nanobind::set_leak_warnings(false);
  lanewise::python::bind(module);
}
