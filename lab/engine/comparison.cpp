#include "lab/engine/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace lanewise::lab {
namespace {

using detail::item_kind;
using detail::item_type;
using detail::item_type_of;

template <class T>
T load(const std::byte* item, std::size_t bytes = sizeof(T)) {
  T value{};
  std::memcpy(&value, item, bytes);
  return value;
}

std::optional<double> as_real(const std::byte* item, item_type type) {
  if (type == item_type_of<float>) return load<float>(item);
  if (type == item_type_of<double>) return load<double>(item);
  return std::nullopt;
}

std::string text_of(const std::byte* item, item_type type) {
  if (type == item_type_of<float>) return fmt::to_string(load<float>(item));
  if (type == item_type_of<double>) return fmt::to_string(load<double>(item));
  if (type.kind == item_kind::unsigned_integer) {
    return fmt::to_string(load<std::uint64_t>(item, type.bytes));
  }
  if (type.kind == item_kind::signed_integer) {
    const std::size_t unused_bits = 64 - 8 * type.bytes;
    return fmt::to_string(load<std::int64_t>(item, type.bytes) << unused_bits >> unused_bits);
  }
  const std::span bytes(reinterpret_cast<const unsigned char*>(item), type.bytes);
  return fmt::format("bytes {:02x}", fmt::join(bytes, " "));
}

}  // namespace

void comparison::add(std::span<const std::byte> actual) {
  const std::byte* expected = wanted_.expected.bytes().data() + bytes_done_;
  const std::size_t item_bytes = wanted_.type.bytes;
  if (std::memcmp(actual.data(), expected, actual.size()) != 0) {
    for (std::size_t offset = 0; offset < actual.size(); offset += item_bytes) {
      if (matches(&actual[offset], expected + offset) || mismatches_++ > 0) continue;
      first_ = describe(&actual[offset], expected + offset, (bytes_done_ + offset) / item_bytes);
    }
  }
  bytes_done_ += actual.size();
}

std::optional<fault> comparison::result() const {
  if (!first_ || mismatches_ == 1) return first_;
  return fault{first_->what, fmt::format("{} ({} of {} items differ)", first_->message, mismatches_,
                                         wanted_.count)};
}

bool comparison::matches(const std::byte* actual, const std::byte* expected) const {
  if (std::memcmp(actual, expected, wanted_.type.bytes) == 0) return true;
  const std::optional<double> got = as_real(actual, wanted_.type);
  const std::optional<double> wanted = as_real(expected, wanted_.type);
  if (wanted_.use == role::input || !got || !wanted) return false;
  if (std::isnan(*wanted)) return std::isnan(*got);
  return std::abs(*got - *wanted) <= wanted_.options.tolerance;  // false for NaN
}

fault comparison::describe(const std::byte* actual, const std::byte* expected,
                           std::size_t position) const {
  const std::string item = fmt::format("{}[{}]", wanted_.name, position);
  const std::string got = text_of(actual, wanted_.type);
  const std::string wanted = text_of(expected, wanted_.type);
  if (wanted_.use == role::input) {
    return {fault::kind::changed_input,
            fmt::format("the input {} changed from {} to {}", item, wanted, got)};
  }
  const auto is_poison = [this](std::byte byte) { return byte == poison_; };
  if (wanted_.use == role::output && std::all_of(actual, actual + wanted_.type.bytes, is_poison)) {
    return {fault::kind::unwritten, fmt::format("{} was never written; expected {}", item, wanted)};
  }
  const bool is_nan = std::isnan(as_real(actual, wanted_.type).value_or(0));
  return {is_nan ? fault::kind::not_a_number : fault::kind::wrong_value,
          fmt::format("{} is {}; expected {}", item, got, wanted)};
}

}  // namespace lanewise::lab
