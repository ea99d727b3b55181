#include "python/src/item_types.hpp"

namespace lanewise::python {

using detail::item_type_of;

void check_items(const call& in_call, yields result) {
  const array& items = in_call.first();
  const bool is_exact = result == yields::exact_sum;
  if (is_exact ? is_float(items.type) : items.type.kind != item_kind::opaque) return;
  in_call.raise(PyExc_TypeError, "dtype " + items.dtype_text() +
                                     " is not supported; convert the array to " +
                                     (is_exact ? "" : "bool, an integer type, ") +
                                     "float16, bfloat16, float32 or float64");
}

item_types::item_types(const call& in_call, yields result, const std::optional<array>& out)
    : read(in_call.first().type),
      written(read),
      is_mean_of_integers_(result == yields::mean && !is_float(read)) {
  if (result == yields::position) written = item_type_of<std::int64_t>;
  if (result == yields::sum && !is_float(read)) {
    written = read.kind == item_kind::unsigned_integer ? item_type_of<std::uint64_t>
                                                       : item_type_of<std::int64_t>;
  }
  if (is_mean_of_integers_) written = item_type_of<double>;
  if (out) adapt_to(in_call, result, *out);
  const bool is_signed_sum = result == yields::sum && in_call.first().owner->has_signed_sums;
  declared = is_signed_sum && is_integer(written) ? item_type_of<std::int64_t> : written;
}

void item_types::adapt_to(const call& in_call, yields result, const array& out) {
  const bool takes_it = out.type == written || (is_float(out.type) && result != yields::position) ||
                        (is_integer(out.type) && !is_float(written));
  if (!takes_it) refuse_out_dtype(in_call, out, dtype_name(written));
  if (result == yields::exact_sum) written = out.type;
  if (!adds_up(result) || is_mean_of_integers_ || !is_float(out.type) || out.type == read) return;
  if (is_float(read) ? out.type == item_type_of<double> : read.bytes == 8) {
    read = written = item_type_of<double>;  // so that a sum of 64-bit integers does not wrap
  } else if (is_float(read) && read.bytes == 2) {
    written = item_type_of<float>;
  }
}

nb::object item_types::deliver(const array& result, const std::optional<array>& out) const {
  const nb::object given = call::deliver(result, out);
  return is_mean_of_integers_ && !out ? result.owner->in_default_float(given) : given;
}

void refuse_out_dtype(const call& in_call, const array& out, const std::string& expected) {
  in_call.raise(PyExc_TypeError, "`out` has dtype " + out.dtype_text() + "; expected " + expected);
}

}  // namespace lanewise::python
