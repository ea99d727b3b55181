#include "sim/exec/launch_record.hpp"

#include "sim/arithmetic/formats.hpp"

#include <fmt/format.h>

namespace lanewise::sim {
namespace {

using family = debug::field::family;

constexpr std::size_t most_scalars = 16;

// Calls `action` with the name, the description and the bits of each scalar in the parameters.
template <class Action>
void for_each_field(const kernel_call& call, Action action) {
  const debug::signature* signature = call.code->signature;
  if (signature == nullptr ||
      signature->parameters.size() + 1 != call.code->parameter_offsets.size())
    return;
  for (std::size_t i = 0; i < signature->parameters.size(); ++i) {
    const std::string name =
        signature->names[i].empty() ? fmt::format("argument {}", i + 1) : signature->names[i];
    for (const debug::field& one : signature->parameters[i]->fields) {
      const std::uint64_t offset = call.code->parameter_offsets[i] + one.offset;
      if (one.kind == family::opaque || offset + one.bytes > call.parameters.size()) continue;
      std::uint64_t bits = 0;
      std::memcpy(&bits, &call.parameters[offset], one.bytes);
      action(name + one.path, one, bits);
    }
  }
}

std::string text_of(const debug::field& one, std::uint64_t bits) {
  if (one.kind == family::unsigned_integer) return std::to_string(bits);
  if (one.kind == family::signed_integer)
    return std::to_string(
        static_cast<std::int64_t>(sign_extended(bits, 8 * static_cast<unsigned>(one.bytes))));
  if (one.kind == family::brain_float) return fmt::format("{}", bf16_format::decode(bits));
  if (one.bytes == 2) return fmt::format("{}", f16_format::decode(bits));
  return one.bytes == 4 ? fmt::format("{}", f32_format::decode(bits))
                        : fmt::format("{}", f64_format::decode(bits));
}

std::int64_t floor_quotient(std::int64_t dividend, std::int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

}  // namespace

std::vector<event::argument> launch_record::scalars() const {
  std::vector<event::argument> all;
  for_each_field(call, [&](const std::string& name, const debug::field& one, std::uint64_t bits) {
    if (one.kind != family::pointer && all.size() < most_scalars)
      all.push_back({name, text_of(one, bits)});
  });
  return all;
}

std::optional<event::item> launch_record::item_at(const buffer_label& buffer,
                                                  std::int64_t offset) const {
  std::optional<event::item> nearest;
  std::int64_t nearest_start = 0;
  for_each_field(call, [&](const std::string& name, const debug::field& one,
                           std::uint64_t address) {
    if (one.pointee == nullptr || buffer.address == 0 || address - buffer.address > buffer.bytes)
      return;
    const auto start = static_cast<std::int64_t>(address - buffer.address);
    const auto rank = [=](std::int64_t from) {
      return std::pair(from > offset, std::abs(offset - from));
    };
    if (nearest && rank(start) >= rank(nearest_start)) return;
    const auto bytes = static_cast<std::int64_t>(one.pointee->bytes);
    nearest = {name, floor_quotient(offset - start, bytes), -(start / bytes),
               buffer.bytes / one.pointee->bytes, one.pointee->bytes};
    nearest_start = start;
  });
  return nearest;
}

}  // namespace lanewise::sim
