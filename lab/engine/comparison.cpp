#include "lab/engine/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace lanewise::lab {
namespace {

using detail::item_kind;
using detail::item_type;

constexpr std::size_t most_differences_shown = 3;

template <class T>
T load(const std::byte* scalar, std::size_t bytes = sizeof(T)) {
  T value{};
  std::memcpy(static_cast<void*>(&value), scalar, bytes);
  return value;
}

}  // namespace

std::optional<double> as_real(const std::byte* scalar, item_type type) {
  if (type.kind == item_kind::brain_float) return static_cast<float>(load<bfloat16>(scalar));
  if (type.kind != item_kind::ieee_float) return std::nullopt;
  if (type.bytes == sizeof(float)) return load<float>(scalar);
  if (type.bytes == sizeof(double)) return load<double>(scalar);
  return static_cast<float>(load<float16>(scalar));
}

std::string text_of(const std::byte* scalar, item_type type) {
  if (const std::optional<double> real = as_real(scalar, type)) {
    return type.bytes == sizeof(double) ? fmt::to_string(*real)
                                        : fmt::to_string(static_cast<float>(*real));
  }
  if (type.kind == item_kind::unsigned_integer) {
    return fmt::to_string(load<std::uint64_t>(scalar, type.bytes));
  }
  if (type.kind == item_kind::signed_integer) {
    const std::size_t unused_bits = 64 - 8 * type.bytes;
    return fmt::to_string(load<std::int64_t>(scalar, type.bytes) << unused_bits >> unused_bits);
  }
  const std::span bytes(reinterpret_cast<const unsigned char*>(scalar),
                        std::min<std::size_t>(type.bytes, 32));
  return fmt::format("bytes {:02x}", fmt::join(bytes, " "));
}

void comparison::add(std::span<const std::byte> actual) {
  const std::byte* expected = expected_.data() + bytes_done_;
  if (std::memcmp(actual.data(), expected, actual.size()) != 0) {
    for (std::size_t offset = 0; offset < actual.size(); offset += part_.item_bytes) {
      const auto differing = std::ranges::find_if(part_.fields, [&](const field& one) {
        return !matches(one, &actual[offset + one.offset], expected + offset + one.offset);
      });
      if (differing == part_.fields.end() || ++mismatches_ > most_differences_shown) continue;
      note_difference(*differing, &actual[offset + differing->offset],
                      (bytes_done_ + offset) / part_.item_bytes);
    }
  }
  bytes_done_ += actual.size();
}

std::optional<fault> comparison::result() const {
  if (first_.empty()) return std::nullopt;
  fault found = first_.front();
  found.differing_items = mismatches_;
  if (mismatches_ > 1)
    found.message += fmt::format(" ({} of {} items differ)", mismatches_, part_.count);
  for (const fault& next : std::span(first_).subspan(1))
    found.next_differences.push_back(next.message);
  return found;
}

bool comparison::matches(const field& one, const std::byte* actual,
                         const std::byte* expected) const {
  const std::optional<double> got = as_real(actual, one.type);
  const std::optional<double> wanted = as_real(expected, one.type);
  if (use_ == role::input || !got || !wanted)
    return std::memcmp(actual, expected, one.type.bytes) == 0;
  if (std::isnan(*wanted)) return std::isnan(*got);
  if (std::isinf(*wanted)) return *got == *wanted;
  const double tolerance = std::max(one.tolerance, one.relative_tolerance * std::abs(*wanted));
  return std::abs(*got - *wanted) <= tolerance;  // false for NaN
}

void comparison::note_difference(const field& one, const std::byte* actual, std::size_t position) {
  const std::string item = fmt::format("{}[{}]{}", part_.name, position, one.path);
  const std::string got = text_of(actual, one.type);
  const std::string wanted =
      text_of(&expected_[position * part_.item_bytes + one.offset], one.type);
  const auto is_poison = [this](std::byte byte) { return byte == poison_; };
  if (use_ == role::input) {
    first_.push_back({fault::kind::changed_input,
                      fmt::format("the input {} changed from {} to {}", item, wanted, got)});
  } else if (use_ == role::output && std::all_of(actual, actual + one.type.bytes, is_poison)) {
    first_.push_back(
        {fault::kind::unwritten, fmt::format("{} was never written; expected {}", item, wanted)});
  } else {
    const bool is_nan = std::isnan(as_real(actual, one.type).value_or(0));
    first_.push_back({is_nan ? fault::kind::not_a_number : fault::kind::wrong_value,
                      fmt::format("{} is {}; expected {}", item, got, wanted)});
  }
}

}  // namespace lanewise::lab
