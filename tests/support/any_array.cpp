#include "tests/support/any_array.hpp"

#include <cmath>

namespace lanewise::test {

std::string name_of(item_type type) {
  constexpr std::array kinds{"opaque", "bool", "int", "uint", "float", "bfloat"};
  return kinds[static_cast<std::size_t>(type.kind)] + std::to_string(8 * type.bytes);
}

any_vector any_vector::random_bits(item_type type, std::int64_t count, generator& random) {
  any_vector made(type, 0);
  made.bytes_ = random.any<std::byte>(count * made.item_bytes());
  if (type.kind == item_kind::boolean) {
    for (std::byte& item : made.bytes_) item &= std::byte{1};
  }
  return made;
}

any_vector any_vector::poison(item_type type, std::int64_t count) {
  any_vector made(type, count);
  if (count > 0) std::memset(made.bytes_.data(), 0xa5, made.bytes_.size());
  return made;
}

__int128 any_vector::integer(std::int64_t i) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes_.data() + i * item_bytes(), type_.bytes);
  const __int128 sign =
      type_.kind == item_kind::signed_integer ? __int128{1} << (8 * type_.bytes - 1) : 0;
  return (bits ^ sign) - sign;
}

double any_vector::number(std::int64_t i) const {
  if (!type_.is_float()) return static_cast<double>(integer(i));
  return with_float_type(type_, [&]<class Float>(Float) -> double {
    return reinterpret_cast<const Float*>(bytes_.data())[i];
  });
}

void any_vector::set_integer(std::int64_t i, __int128 value) {
  std::memcpy(bytes_.data() + i * item_bytes(), &value, type_.bytes);
}

void any_vector::set_float(std::int64_t i, double value) {
  with_float_type(type_, [&]<class Float>(Float) {
    using arithmetic = std::conditional_t<std::is_class_v<Float>, float, Float>;
    reinterpret_cast<Float*>(bytes_.data())[i] = Float(static_cast<arithmetic>(value));
  });
}

void any_vector::set(std::int64_t i, const any_vector& source, std::int64_t from) {
  std::memcpy(bytes_.data() + i * item_bytes(), source.bytes_.data() + from * item_bytes(),
              type_.bytes);
}

void any_vector::keep_extreme(std::int64_t i, const any_vector& source, std::int64_t from,
                              bool largest) {
  if (!type_.is_float()) {
    if ((source.integer(from) > integer(i)) == largest) set(i, source, from);
    return;
  }
  const double kept = number(i);
  const double offered = source.number(from);
  const bool is_above =
      offered == kept ? std::signbit(kept) && !std::signbit(offered) : offered > kept;
  if (!std::isnan(kept) && (std::isnan(offered) || is_above == largest)) set(i, source, from);
}

testing::AssertionResult same_bits(const any_vector& actual, const any_vector& expected) {
  return same_bytes(actual.bytes(), expected.bytes(), actual.type().bytes);
}

any_vector any_array::read() const {
  any_vector items(type_, size_);
  bytes_.read(items.bytes());
  return items;
}

}  // namespace lanewise::test
