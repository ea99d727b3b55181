#include "python/src/array.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>

namespace lanewise::python {
namespace {

// NumPy's PyArrayInterface. Unlike DLPack, it also describes swapped, structured and text items.
struct array_interface {
  static constexpr int aligned_and_not_swapped = 0x300;

  int two;
  int rank;
  char kind;
  int item_bytes;
  int flags;
  const std::intptr_t* shape;
  const std::intptr_t* stride_bytes;
  void* data;
};

item_type type_from(item_kind kind, std::size_t bytes) {
  const std::size_t least = kind == item_kind::ieee_float ? 2 : 1;
  const bool is_known = kind != item_kind::opaque && bytes >= least && bytes <= 8;
  return is_known ? item_type{kind, bytes, bytes} : item_type{item_kind::opaque, bytes, 1};
}

item_kind kind_from(nb::dlpack::dtype dtype) {
  using enum nb::dlpack::dtype_code;
  if (dtype.lanes != 1) return item_kind::opaque;
  switch (static_cast<nb::dlpack::dtype_code>(dtype.code)) {
    case Bool: return item_kind::boolean;
    case Int: return item_kind::signed_integer;
    case UInt: return item_kind::unsigned_integer;
    case Float: return item_kind::ieee_float;
    case Bfloat: return item_kind::brain_float;
    default: return item_kind::opaque;
  }
}

item_kind kind_from(char letter) {
  switch (letter) {
    case 'b': return item_kind::boolean;
    case 'i': return item_kind::signed_integer;
    case 'u': return item_kind::unsigned_integer;
    case 'f': return item_kind::ieee_float;
    default: return item_kind::opaque;
  }
}

extents row_major_strides(const extents& shape, item_type type) {
  extents strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(),
                      static_cast<std::int64_t>(type.bytes), std::multiplies{});
  return strides;
}

[[noreturn]] void raise_no_plain_memory() {
  PyErr_Clear();
  const nb::object refusal = helper("no_plain_memory")();
  PyErr_SetObject(refusal.type().ptr(), refusal.ptr());
  throw nb::python_error();
}

// False if the array needs an export first. A view of a storage with no memory has its offset for
// an address, so any address that low is left to the export's checks.
bool describe_directly(const framework& owner, nb::handle given, nb::dlpack::dltensor& described) {
  constexpr std::uintptr_t above_any_offset = std::uintptr_t{1} << 42;
  if (!given.type().is(owner.plain_type) || any_holds(owner.signs_of_export, given)) return false;
  if (owner.describe(given.ptr(), &described) != 0) raise_no_plain_memory();
  return reinterpret_cast<std::uintptr_t>(described.data) >= above_any_offset;
}

void* address_of_new(const framework& owner, nb::handle made) {
  if (owner.describe == nullptr)
    return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(owner.address(made)));
  nb::dlpack::dltensor described;
  if (owner.describe(made.ptr(), &described) != 0) raise_no_plain_memory();
  return static_cast<char*>(described.data) + described.byte_offset;
}

nb::object name_or_none(std::optional<item_type> type) {
  if (!type) return nb::none();
  return nb::str(dtype_name(*type));
}

}  // namespace

array::array(const framework& its_owner, nb::object its_object)
    : owner(&its_owner), object(std::move(its_object)) {
  nb::dlpack::dltensor described;
  if (owner->describe != nullptr && describe_directly(*owner, object, described)) {
    read(described);
    return;
  }
  exported_ = owner->export_memory(object);
  if (owner->describe != nullptr) {
    if (owner->describe(exported_.ptr(), &described) != 0) raise_no_plain_memory();
    read(described);
  } else if (PyCapsule_IsValid(exported_.ptr(), nullptr) != 0) {
    read_array_interface();
  } else {
    // The capsule is not consumed, so it releases the tensor itself.
    read(*static_cast<nb::dlpack::dltensor*>(nb::borrow<nb::capsule>(exported_).data("dltensor")));
  }
}

array array::empty_like(const extents& new_shape, std::optional<item_type> new_type) const {
  if (is_native && new_type == type) new_type.reset();
  nb::object made = allocate(new_shape, new_type);
  if (!owner->address) return derived(std::move(made));
  // All but its address is known, and an export would be a good part of a small call's time.
  array result;
  result.owner = owner;
  result.object = std::move(made);
  result.data = address_of_new(*owner, result.object);
  result.type = new_type.value_or(type);
  result.shape = new_shape;
  result.stride_bytes = row_major_strides(new_shape, result.type);
  result.gpu = gpu;
  return result;
}

nb::object array::allocate(const extents& new_shape, std::optional<item_type> new_type) const {
  const python_function& quick =
      gpu == no_gpu ? owner->allocate_on_cpu : owner->allocate_on_current_gpu;
  if (!quick || !object.type().is(owner->plain_type))
    return owner->empty(object, as_tuple(new_shape), name_or_none(new_type));
  static const nb::handle dtype = PyUnicode_InternFromString("dtype");
  extents strides(new_shape.size());
  std::exclusive_scan(new_shape.rbegin(), new_shape.rend(), strides.rbegin(), std::int64_t{1},
                      [](std::int64_t step, std::int64_t extent) {
                        return step * std::max<std::int64_t>(extent, 1);
                      });
  return quick(
      as_tuple(new_shape), as_tuple(strides),
      new_type ? nb::object(owner->dtypes[dtype_name(*new_type)]) : nb::object(object.attr(dtype)));
}

array array::converted(std::optional<item_type> new_type) const {
  return derived(owner->converted(object, name_or_none(new_type)));
}

bool array::is_conjugated() const {
  return type.kind == item_kind::opaque && nb::cast<bool>(owner->is_conjugated(object));
}

bool array::can_be_viewed() const {
  const auto is_whole = [&](std::int64_t step) {
    return step % static_cast<std::int64_t>(type.bytes) == 0;
  };
  return std::ssize(shape) <= lanewise::shape::max_rank &&
         std::ranges::all_of(stride_bytes, is_whole) && !is_conjugated();
}

array array::transposed(const extents& axes) const {
  return derived(owner->transposed(object, as_tuple(axes)));
}

array array::derived(nb::object made) const {
  array result(*owner, std::move(made));
  if (result.gpu == gpu) return result;
  throw std::runtime_error("lanewise: " + text_of(owner->name) + " moved the work from " +
                           device_text() + " to " + result.device_text() +
                           "; commit the array to its device");
}

void array::read(const nb::dlpack::dltensor& given) {
  const nb::dlpack::dtype dtype = given.dtype;
  const std::size_t bits = std::size_t{dtype.bits} * dtype.lanes;
  if (bits % 8 != 0) {
    throw nb::type_error(
        ("items of " + dtype_text() + " are not whole bytes; convert them to a wider type")
            .c_str());
  }
  data = static_cast<char*>(given.data) + given.byte_offset;
  type = type_from(kind_from(dtype), bits / 8);
  is_native = reinterpret_cast<std::uintptr_t>(data) % type.alignment == 0;
  shape.assign(given.shape, given.shape + given.ndim);
  stride_bytes = row_major_strides(shape, type);
  for (std::size_t axis = 0; given.strides != nullptr && axis < shape.size(); ++axis)
    stride_bytes[axis] = given.strides[axis] * static_cast<std::int64_t>(type.bytes);
  if (given.data == nullptr && size() > 0) raise_no_plain_memory();
  switch (given.device.device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value: break;
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: gpu = given.device.device_id; break;
    default:
      throw nb::value_error(("an array is on " + text_of(object.attr("device")) +
                             "; move it to the CPU or to a CUDA device")
                                .c_str());
  }
}

void array::read_array_interface() {
  const auto& given =
      *static_cast<array_interface*>(PyCapsule_GetPointer(exported_.ptr(), nullptr));
  const bool is_bfloat = given.kind == 'V' && given.item_bytes == 2 &&
                         text_of(object.attr("dtype").attr("name")) == "bfloat16";
  constexpr int native = array_interface::aligned_and_not_swapped;
  data = given.data;
  type = type_from(is_bfloat ? item_kind::brain_float : kind_from(given.kind),
                   static_cast<std::size_t>(given.item_bytes));
  is_native = (given.flags & native) == native;
  shape.assign(given.shape, given.shape + given.rank);
  stride_bytes.assign(given.stride_bytes, given.stride_bytes + given.rank);
}

std::int64_t array::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

bool array::is_row_major() const {
  auto expected = static_cast<std::int64_t>(type.bytes);
  for (std::size_t axis = shape.size(); axis-- > 0; expected *= shape[axis]) {
    if (shape[axis] != 1 && stride_bytes[axis] != expected) return size() == 0;
  }
  return true;
}

bool array::overlaps(const array& other) const {
  const auto bounds = [](const array& of) {
    auto low = reinterpret_cast<std::intptr_t>(of.data);
    std::intptr_t end = low + static_cast<std::intptr_t>(of.type.bytes);
    for (std::size_t axis = 0; axis < of.shape.size(); ++axis)
      (of.stride_bytes[axis] < 0 ? low : end) += (of.shape[axis] - 1) * of.stride_bytes[axis];
    return std::pair(low, of.size() > 0 ? end : low);
  };
  const auto [low, end] = bounds(*this);
  const auto [other_low, other_end] = bounds(other);
  return std::max(low, other_low) < std::min(end, other_end);
}

std::string array::dtype_text() const { return text_of(object.attr("dtype")); }

std::string array::device_text() const {
  return gpu == no_gpu ? "the CPU" : "GPU " + std::to_string(gpu);
}

const char* dtype_name(item_type type) {
  using by_width = std::array<const char*, 4>;
  const auto width = static_cast<std::size_t>(std::countr_zero(type.bytes));
  switch (type.kind) {
    case item_kind::signed_integer: return by_width{"int8", "int16", "int32", "int64"}[width];
    case item_kind::unsigned_integer: return by_width{"uint8", "uint16", "uint32", "uint64"}[width];
    case item_kind::ieee_float: return by_width{"", "float16", "float32", "float64"}[width];
    case item_kind::brain_float: return "bfloat16";
    default: return "bool";
  }
}

nb::tuple as_tuple(const extents& numbers) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(std::ssize(numbers)));
  for (Py_ssize_t i = 0; i < std::ssize(numbers); ++i)
    PyTuple_SetItem(tuple.ptr(), i, nb::int_(numbers.data()[i]).release().ptr());
  return tuple;
}

std::string text_of(nb::handle object) { return nb::str(object).c_str(); }

}  // namespace lanewise::python
