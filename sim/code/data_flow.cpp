#include "sim/code/data_flow.hpp"

#include <algorithm>

namespace lanewise::sim {
namespace {

bool starts_with_one_of(std::string_view opcode, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [=](auto start) { return opcode.starts_with(start); });
}

// A hash that wraps on purpose is reduced by something else before it is an index.
bool is_linear(std::string_view opcode) {
  return starts_with_one_of(
      opcode, {"mov.", "add.", "sub.", "shl.", "mul.lo", "mul.wide", "mad.lo", "mad.wide", "cvt"});
}

// Only the widening tells whether the source's type was signed.
overflow_watch watch_for_inputs(std::string_view opcode, overflow_watch of_result) {
  if (!starts_with_one_of(opcode, {"cvt.", "mul.wide", "mad.wide"})) return of_result;
  if (opcode.ends_with(".s32")) return overflow_watch::signed_index;
  return opcode.ends_with(".u32") ? overflow_watch::unsigned_index : overflow_watch::none;
}

}  // namespace

// A register needs no marking as unset if each stretch of straight code writes it before reading it.
std::vector<std::uint32_t> registers_maybe_unset(const function& decoded) {
  std::vector<std::size_t> written_in(decoded.registers, 0);
  std::set<std::uint32_t> unset;
  std::size_t stretch = 1;
  for (const instruction& one : decoded.instructions) {
    if (one.may_join) ++stretch;
    for_each_register_read(one, [&](std::uint32_t index) {
      if (written_in[index] != stretch) unset.insert(index);
    });
    for (const operand& result : one.out) {
      if (result.is_register() && !one.guard) written_in[result.index] = stretch;
    }
  }
  for (std::uint32_t index = 0; index < decoded.result_registers; ++index) unset.insert(index);
  return {unset.begin(), unset.end()};
}

void watch_index_arithmetic(function& decoded) {
  // For each register that leads to an address: how it is widened on the way, if it is.
  std::vector<std::optional<overflow_watch>> leads(decoded.registers);
  for (auto one = decoded.instructions.rbegin(); one != decoded.instructions.rend(); ++one) {
    if (one->accesses_memory && one->selector.is_register())
      leads[one->selector.index] = overflow_watch::none;
    if (one->what != action::compute || !is_linear(one->opcode)) continue;
    const std::optional<overflow_watch> of_result = leads[one->out[0].index];
    if (!of_result) continue;
    if (*of_result != overflow_watch::none && one->opcode.ends_with("32") &&
        starts_with_one_of(one->opcode, {"add.", "shl.", "mul.lo", "mad.lo"}))
      one->watch = *of_result;
    for (const operand& value : one->in) {
      if (value.is_register()) leads[value.index] = watch_for_inputs(one->opcode, *of_result);
    }
  }
}

}  // namespace lanewise::sim
