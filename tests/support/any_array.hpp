// Arrays whose item type is a value, so that a test of every type is compiled once.
#pragma once

#include "tests/support/backends.hpp"
#include "tests/support/cases.hpp"

namespace lanewise::test {

using detail::item_kind;
using detail::item_type;

template <class... T>
inline constexpr std::array types_of{detail::item_type_of<T>...};
template <class T>
inline constexpr item_type type_of = detail::item_type_of<T>;

inline constexpr auto float_types = types_of<float16, bfloat16, float, double>;
inline constexpr auto integer_types =
    types_of<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
             std::int64_t, std::uint64_t>;
inline constexpr auto number_types =
    types_of<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
             std::uint32_t, std::int64_t, std::uint64_t, float16, bfloat16, float, double>;

std::string name_of(item_type type);

template <class Action>
auto with_float_type(item_type type, Action action) {
  if (type == type_of<float16>) return action(float16{});
  if (type == type_of<bfloat16>) return action(bfloat16{});
  return type == type_of<float> ? action(float{}) : action(double{});
}

// On the host.
class any_vector {
 public:
  // Of zeros.
  any_vector(item_type type, std::int64_t count)
      : type_(type), bytes_(static_cast<std::size_t>(count) * type.bytes) {}
  template <class T>
  explicit any_vector(const std::vector<T>& items)
      : type_(type_of<T>),
        bytes_(reinterpret_cast<const std::byte*>(items.data()),
               reinterpret_cast<const std::byte*>(items.data() + items.size())) {}

  // Every bit pattern can occur, except in bools.
  static any_vector random_bits(item_type type, std::int64_t count, generator& random);
  static any_vector poison(item_type type, std::int64_t count);

  [[nodiscard]] item_type type() const { return type_; }
  [[nodiscard]] std::int64_t size() const { return std::ssize(bytes_) / item_bytes(); }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  [[nodiscard]] std::span<std::byte> bytes() { return bytes_; }

  [[nodiscard]] __int128 integer(std::int64_t i) const;
  [[nodiscard]] double number(std::int64_t i) const;
  // An integer wraps, and a float is rounded.
  void set_integer(std::int64_t i, __int128 value);
  void set_float(std::int64_t i, double value);
  void set(std::int64_t i, const any_vector& source, std::int64_t from);

  // Takes the source's item if it wins min or max: NaN always does, and -0 is below +0.
  void keep_extreme(std::int64_t i, const any_vector& source, std::int64_t from, bool largest);

 private:
  [[nodiscard]] std::int64_t item_bytes() const { return static_cast<std::int64_t>(type_.bytes); }

  item_type type_;
  std::vector<std::byte> bytes_;
};

testing::AssertionResult same_bits(const any_vector& actual, const any_vector& expected);

// In a back end's memory.
class any_array {
 public:
  any_array(side where, const any_vector& items, std::size_t offset_items, guarded guards)
      : type_(items.type()),
        size_(items.size()),
        bytes_(where, items.bytes(), offset_items * type_.alignment, guards) {}

  [[nodiscard]] detail::input in(const shape& extents) const {
    return {bytes_.data(), type_, extents};
  }
  [[nodiscard]] detail::input in() const { return in(size_); }
  [[nodiscard]] detail::output out(const shape& extents) const {
    return {bytes_.data(), type_, extents};
  }
  [[nodiscard]] any_vector read() const;

 private:
  item_type type_;
  std::int64_t size_;
  byte_array bytes_;
};

// Places arrays at seeded alignments, and outputs between guards.
class with_any_arrays : public on_each_backend {
 protected:
  any_array any_input(const any_vector& items) {
    return {GetParam(), items, offset(), guarded::no};
  }
  any_array any_output(const any_vector& items) {
    return {GetParam(), items, offset(), guarded::yes};
  }

  generator random_{15};
  bool aligns_ = false;

 private:
  std::size_t offset() { return aligns_ ? 0 : random_.offset(); }
};

}  // namespace lanewise::test
