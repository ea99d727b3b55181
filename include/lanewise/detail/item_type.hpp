// What the compiled core knows of an item's C++ type.
#pragma once

#include <lanewise/half.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

// NOLINTBEGIN(*-reserved-identifier): CUDA's names, declared to do without its headers
struct __half;
struct __nv_bfloat16;
// NOLINTEND(*-reserved-identifier)

namespace lanewise::detail {

enum class item_kind : std::uint8_t {
  opaque,  // can be moved, but not computed with
  boolean,
  signed_integer,
  unsigned_integer,
  ieee_float,
  brain_float,
};

struct item_type {
  item_kind kind;
  std::size_t bytes;
  std::size_t alignment;

  [[nodiscard]] constexpr bool is_float() const {
    return kind == item_kind::ieee_float || kind == item_kind::brain_float;
  }

  friend bool operator==(const item_type&, const item_type&) = default;
};

// Our storage type for one of CUDA's half types; any other type itself.
template <class T>
using storage_t =
    std::conditional_t<std::is_same_v<T, __half>, float16,
                       std::conditional_t<std::is_same_v<T, __nv_bfloat16>, bfloat16, T>>;

template <class T>
consteval item_kind kind_of() {
  if (std::is_same_v<T, bool>) return item_kind::boolean;
  if (std::is_same_v<T, bfloat16>) return item_kind::brain_float;
  if (std::is_same_v<T, float16>) return item_kind::ieee_float;
  if (sizeof(T) > sizeof(std::int64_t)) return item_kind::opaque;
  if (std::is_floating_point_v<T>) return item_kind::ieee_float;
  if (!std::is_integral_v<T>) return item_kind::opaque;
  return std::is_signed_v<T> ? item_kind::signed_integer : item_kind::unsigned_integer;
}

template <class T>
inline constexpr item_type item_type_of{kind_of<storage_t<std::remove_cv_t<T>>>(), sizeof(T),
                                        alignof(T)};

}  // namespace lanewise::detail
