#pragma once

#include "python/src/framework.hpp"

#include <lanewise/view.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::python {

using detail::item_kind;
using detail::item_type;
using extents = std::vector<std::int64_t>;

inline constexpr int no_gpu = -1;

// A Python array and its memory, with any strides.
class array {
 public:
  // Raises whatever the framework has against exporting it.
  array(const framework& its_owner, nb::object its_object);
  // A new row-major one on the same device. With no type, it has the same items.
  [[nodiscard]] array empty_like(const extents& new_shape, std::optional<item_type> new_type) const;
  // A row-major copy. With a type, its items are native; with none, they stay as they are.
  [[nodiscard]] array converted(std::optional<item_type> new_type = std::nullopt) const;
  [[nodiscard]] array transposed(const extents& axes) const;

  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] bool is_row_major() const;
  [[nodiscard]] bool is_ready() const { return is_native && is_row_major(); }  // for arithmetic
  // Whether the library can move its items as they lie, whatever their strides.
  [[nodiscard]] bool can_be_viewed() const;
  [[nodiscard]] bool is_conjugated() const;
  // Each counts as all the memory from its lowest item to its highest.
  [[nodiscard]] bool overlaps(const array& other) const;

  // For the library, which needs it row-major.
  [[nodiscard]] detail::input as_input(const lanewise::shape& seen_as) const {
    return {data, type, seen_as};
  }

  // If it can be viewed.
  template <class Void>
  [[nodiscard]] detail::erased_view<Void> with_strides(item_type seen_as) const {
    extents steps = stride_bytes;
    for (std::int64_t& step : steps) step /= static_cast<std::int64_t>(type.bytes);
    return {data, seen_as, shape, steps};
  }
  [[nodiscard]] item_type as_bytes() const { return {item_kind::opaque, type.bytes, 1}; }

  [[nodiscard]] std::string dtype_text() const;
  [[nodiscard]] std::string device_text() const;

  const framework* owner = nullptr;
  nb::object object;
  void* data = nullptr;
  item_type type{};
  extents shape;
  extents stride_bytes;
  int gpu = no_gpu;
  bool is_native = true;  // aligned, and in this machine's byte order

 private:
  array() = default;
  // The call has made this array's GPU the current one.
  [[nodiscard]] nb::object allocate(const extents& new_shape,
                                    std::optional<item_type> new_type) const;
  [[nodiscard]] array derived(nb::object made) const;
  void read(const nb::dlpack::dltensor& given);
  void read_array_interface();

  nb::object exported_;  // if there was an export: keeps its memory, which may be a copy's
};

// What all four frameworks call a type that is not opaque.
const char* dtype_name(item_type type);
nb::tuple as_tuple(const extents& numbers);
std::string text_of(nb::handle object);

constexpr bool is_integer(item_type type) {
  return type.kind == item_kind::signed_integer || type.kind == item_kind::unsigned_integer;
}

constexpr bool is_float(item_type type) {
  return type.kind == item_kind::ieee_float || type.kind == item_kind::brain_float;
}

}  // namespace lanewise::python
