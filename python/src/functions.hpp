// The functions of _functions.py, which documents them and gives the defaults.
#pragma once

#include "python/src/call.hpp"
#include "python/src/item_types.hpp"

#include <lanewise/lanewise.hpp>

#include <array>

namespace lanewise::python {

nb::object take(nb::handle a, nb::handle indices, nb::handle axis, nb::handle out, nb::handle mode);
nb::object flip(nb::handle a, nb::handle axis, nb::handle out);

nb::object copy_array(nb::handle a, nb::handle out);
nb::object select_best(nb::handle a, nb::handle k, nb::handle axis, bool largest);

struct scan_function {
  const char* name;
  yields result;
  decltype(&lanewise::cumsum) apply;
};

nb::object scan_along(const scan_function& operation, nb::handle a, nb::handle axis, nb::handle out,
                      bool exclusive);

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

// With no weights.
using bag_function = void (*)(detail::backend, const detail::input& table,
                              const detail::input& indices, const detail::input& offsets,
                              const detail::output& out, const bag_options&);

struct bag_reduction {
  const char* name;
  yields result;
  bag_function apply;
};

struct scatter_function {
  const char* name;
  bool moves_bytes;  // and so takes items of any type
  decltype(&lanewise::scatter) apply;
};

nb::object scatter_into(const scatter_function& operation, nb::handle a, nb::handle indices,
                        nb::handle values, nb::handle axis, nb::handle out, nb::handle mode);
nb::object count_indices(nb::handle indices, nb::handle length, nb::handle weights, nb::handle out,
                         nb::handle mode);

nb::object reduce(const reduction& operation, nb::handle a, nb::handle axis, nb::handle out,
                  bool keepdims);
nb::object reduce_segments(const segment_reduction& operation, nb::handle values,
                           nb::handle offsets, nb::handle out, nb::handle mode, nb::handle axis);
// Only a sum may have `weights`.
nb::object reduce_bags(const bag_reduction& operation, nb::handle table, nb::handle indices,
                       nb::handle offsets, nb::handle weights, nb::handle out, nb::handle mode);
exact_accumulator accumulate(nb::handle a);

// takeover_kernels.hpp describes these. The second gives the bounds, the owners and the sizes.
void assert_in_range(nb::handle indices, std::int64_t least, std::int64_t end);
nb::tuple lay_out_bags(nb::handle indices, nb::handle offsets, std::int64_t bags,
                       std::int64_t table_rows);

// Its adapter, which then decides. None if the call can go straight to the library.
nb::object framework_that_may_trace(const nb::tuple& arguments);

// For jax.ffi. It serves every function.
nb::capsule xla_handler(bool on_gpu);

inline constexpr std::array reductions{reduction{"sum", yields::sum, sum},
                                       reduction{"exact_sum", yields::exact_sum, exact_sum},
                                       reduction{"mean", yields::mean, mean},
                                       reduction{"min", yields::item, min},
                                       reduction{"max", yields::item, max},
                                       reduction{"argmin", yields::position, argmin},
                                       reduction{"argmax", yields::position, argmax}};

inline constexpr std::array segment_reductions{
    segment_reduction{"segment_sum", yields::sum, segment_sum},
    segment_reduction{"segment_mean", yields::mean, segment_mean},
    segment_reduction{"segment_min", yields::item, segment_min},
    segment_reduction{"segment_max", yields::item, segment_max}};

inline constexpr std::array bag_reductions{bag_reduction{"bag_sum", yields::sum, bag_sum},
                                           bag_reduction{"bag_mean", yields::mean, bag_mean},
                                           bag_reduction{"bag_max", yields::item, bag_max}};

inline constexpr std::array scatters{scatter_function{"scatter", true, scatter},
                                     scatter_function{"scatter_add", false, scatter_add},
                                     scatter_function{"scatter_min", false, scatter_min},
                                     scatter_function{"scatter_max", false, scatter_max}};

inline constexpr std::array scans{scan_function{"cumsum", yields::sum, cumsum},
                                  scan_function{"cummin", yields::item, cummin},
                                  scan_function{"cummax", yields::item, cummax}};

// In the order of index_mode.
inline constexpr std::array mode_names{"raise", "wrap", "clip", "fill", "skip"};

// Raises unless `mode` names one of `allowed`, or if it is "raise" and a graph is being captured.
index_mode mode_from(const call& in_call, nb::handle mode,
                     std::initializer_list<index_mode> allowed = {
                         index_mode::raise, index_mode::wrap, index_mode::clip, index_mode::fill,
                         index_mode::skip});

}  // namespace lanewise::python
