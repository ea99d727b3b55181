#include "python/src/call.hpp"

#include "python/src/bools.hpp"

#include <lanewise/copy.hpp>

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>

namespace lanewise::python {
namespace {

std::atomic<int> most_threads = 0;

array array_from(nb::handle given) {
  if (const framework* owner = framework::of(given)) return {*owner, nb::borrow(given)};
  return array_from(literal_helper("as_array")(given));
}

PyObject* exception_for(error_code code) {
  switch (code) {
    case error_code::type: return PyExc_TypeError;
    case error_code::index: return PyExc_IndexError;
    case error_code::out_of_memory: return PyExc_MemoryError;
    case error_code::no_gpu:
    case error_code::capture:
    case error_code::cuda: return PyExc_RuntimeError;
    default: return PyExc_ValueError;
  }
}

std::string quoted(const char* argument) { return std::string("`") + argument + '`'; }

std::string must_be_copied(const char* argument) {
  return quoted(argument) + " must be copied to the GPU; pass an array that is there";
}

}  // namespace

call::call(const char* function, const char* argument, nb::handle first)
    : function_(function),
      first_name_(argument),
      first_(array_from(first)),
      backend_(cpu_backend()) {
  if (first_.gpu == no_gpu) return;
  try {
    guard_.emplace(first_.gpu);
  } catch (const error& failure) {
    raise(failure);
  }
  const auto stream = nb::cast<std::uintptr_t>(first_.owner->current_stream(first_.gpu));
  backend_ = gpu{reinterpret_cast<CUstream_st*>(stream)};
}

void call::set_threads(int count) { most_threads = count; }
detail::backend call::cpu_backend() { return cpu{most_threads}; }

array call::row_major(array items) const {
  if (items.is_row_major() && !items.is_conjugated()) return items;
  if (!items.can_be_viewed()) return items.converted();
  array packed = items.empty_like(items.shape, std::nullopt);
  run([&](detail::backend on) {
    copy(on, items.with_strides<const void>(items.as_bytes()),
         {packed.data, items.as_bytes(), items.size()});
  });
  return packed;
}

std::int64_t call::count(const char* argument, nb::handle given) const {
  const auto refuse = [&](PyObject* exception, const char* expected) {
    raise(exception,
          quoted(argument) + " is " + nb::repr(given).c_str() + "; expected " + expected);
  };
  if (PyIndex_Check(given.ptr()) == 0 || nb::isinstance<nb::bool_>(given))
    refuse(PyExc_TypeError, "an integer");
  const Py_ssize_t number = PyNumber_AsSsize_t(given.ptr(), PyExc_OverflowError);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  if (number < 0) refuse(PyExc_ValueError, "0 or more");
  return number;
}

array call::integers(const char* argument, nb::handle given, bools meaning) const {
  const bool is_array = framework::of(given) != nullptr;
  array found = array_from(is_array ? nb::borrow(given) : literal_helper("as_integers")(given));
  if (!is_integer(found.type) && found.type.kind != item_kind::boolean) {
    raise(PyExc_TypeError,
          quoted(argument) + " has dtype " + found.dtype_text() + "; expected integers");
  }
  if (found.type.kind == item_kind::boolean && meaning == bools::refused) {
    raise(PyExc_TypeError, quoted(argument) + " has dtype bool; expected integers, which " +
                               "flatnonzero makes of a mask");
  }
  const item_type type = found.type;
  found = ready(beside_first(argument, std::move(found), is_array), type);
  if (found.type.kind == item_kind::boolean) found.type.kind = item_kind::unsigned_integer;
  return found;
}

array call::values(const char* argument, nb::handle given) const {
  const bool is_opaque = first_.type.kind == item_kind::opaque;
  if (framework::of(given) == nullptr) {
    const nb::object dtype = is_opaque ? nb::none() : nb::object(nb::str(dtype_name(first_.type)));
    const nb::object on_host = literal_helper("as_values")(given, dtype, argument);
    if (nb::cast<int>(on_host.attr("ndim")) > 0) refuse_capture(must_be_copied(argument));
    return {*first_.owner, first_.owner->filled(first_.object, on_host)};
  }
  array found = numbers(argument, given);
  if (is_opaque ? found.dtype_text() != first_.dtype_text() : found.type != first_.type) {
    raise(PyExc_TypeError, quoted(argument) + " has dtype " + found.dtype_text() + ", but " +
                               quoted(first_name_) + " has " + first_.dtype_text() +
                               "; convert one of them");
  }
  return found;
}

array call::numbers(const char* argument, nb::handle given) const {
  return beside_first(argument, array_from(given), framework::of(given) != nullptr);
}

array call::beside_first(const char* argument, array found, bool was_an_array) const {
  if (!was_an_array && first_.gpu != no_gpu) {
    refuse_capture(must_be_copied(argument));
    found = array(*first_.owner, first_.owner->upload(first_.object, found.object));
  }
  check_beside_first(argument, found, /*any_kind_on_cpu=*/true);
  return found;
}

array call::with_plain_bools(array dense) const {
  bool is_plain = dense.type.kind != item_kind::boolean;
  if (!is_plain)
    run([&](detail::backend on) {
      is_plain = are_known_to_be_plain(on, dense.data, dense.size());
    });
  if (is_plain) return dense;
  array plain = dense.empty_like(dense.shape, dense.type);
  run([&](detail::backend on) { make_plain(on, dense.data, plain.data, dense.size()); });
  return plain;
}

std::optional<array> call::output(nb::handle out, const extents& shape) const {
  if (out.is_none()) return std::nullopt;
  const framework* owner = framework::of(out);
  if (owner == nullptr) {
    raise(PyExc_TypeError, "`out` is a " + text_of(out.type().attr("__name__")) + "; expected a " +
                               text_of(first_.owner->name) + " array");
  }
  owner->claim_output(out);
  array target(*owner, nb::borrow(out));
  check_beside_first("out", target, /*any_kind_on_cpu=*/false);
  if (target.shape != shape) {
    raise(PyExc_ValueError, "`out` has shape " + text_of(as_tuple(target.shape)) + "; expected " +
                                text_of(as_tuple(shape)));
  }
  return target;
}

// On a GPU each framework has a current stream of its own, so their arrays cannot be mixed.
void call::check_beside_first(const char* argument, const array& other,
                              bool any_kind_on_cpu) const {
  if (other.gpu != first_.gpu) {
    raise(PyExc_ValueError, quoted(argument) + " is on " + other.device_text() + ", but " +
                                quoted(first_name_) + " is on " + first_.device_text() +
                                "; move them to one device");
  }
  if (other.owner != first_.owner && !(any_kind_on_cpu && other.gpu == no_gpu)) {
    raise(PyExc_TypeError, quoted(argument) + " is a " + text_of(other.owner->name) +
                               " array, but " + quoted(first_name_) + " is a " +
                               text_of(first_.owner->name) + " one; convert it with from_dlpack");
  }
}

void call::finish_work() const {
  if (first_.gpu != no_gpu && first_.owner->waits)
    check_cuda(cudaStreamSynchronize(std::get<gpu>(backend_).stream), "wait for the GPU");
}

nb::object call::deliver(const array& result, const std::optional<array>& out) {
  if (!out) return result.owner->finish ? result.owner->finish(result.object) : result.object;
  if (!result.object.is(out->object)) out->owner->assign(out->object, result.object);
  return out->object;
}

void call::require_one_axis(const char* argument, const array& given) const {
  if (given.shape.size() == 1) return;
  raise(PyExc_ValueError,
        quoted(argument) + " has shape " + text_of(as_tuple(given.shape)) + "; expected one axis");
}

void call::refuse_capture(const std::string& reason) const {
  if (first_.gpu == no_gpu) return;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(std::get<gpu>(backend_).stream, &status) != cudaSuccess)
    cudaGetLastError();  // the library meets the same failure, and reports it
  if (status != cudaStreamCaptureStatusNone)
    raise(PyExc_RuntimeError, "a CUDA graph is being captured, and " + reason);
}

void call::raise(PyObject* exception, const std::string& message) const {
  PyErr_Format(exception, "lanewise.%s: %s", function_, message.c_str());
  throw nb::python_error();
}

void call::raise(const error& failure) const {
  set_exception(function_, failure);
  throw nb::python_error();
}

void set_exception(const char* function, const error& failure) {
  const std::string message = failure.what();  // it starts with the C++ function's name
  PyErr_Format(exception_for(failure.code()), "lanewise.%s%s", function,
               message.substr(message.find(": ")).c_str());
}

bool can_write_directly(const array& out, std::initializer_list<const array*> inputs) {
  return out.is_row_major() &&
         std::ranges::none_of(inputs, [&](const array* in) { return in->overlaps(out); });
}

}  // namespace lanewise::python
