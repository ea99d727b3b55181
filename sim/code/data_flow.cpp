#include "sim/code/data_flow.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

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

// The instructions that a branch may lead to, or that follow one, start the basic blocks.
std::vector<std::size_t> block_starts(const std::vector<instruction>& code) {
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (i == 0 || code[i].may_join || !code[i - 1].targets.empty()) starts.push_back(i);
  }
  starts.push_back(code.size());
  return starts;
}

bool falls_through(const instruction& last) {
  return last.guard ||
         (last.targets.empty() && last.what != action::leave_function && last.what != action::exit);
}

}  // namespace

// Those that are live on entry. Each is followed back from its reads, as far as its writes.
std::vector<std::uint32_t> registers_maybe_unset(const function& decoded) {
  const std::vector<instruction>& code = decoded.instructions;
  const std::vector<std::size_t> starts = block_starts(code);
  const std::size_t blocks = starts.size() - 1;
  std::vector<std::vector<std::size_t>> predecessors(blocks);
  std::vector<std::vector<std::size_t>> written_in(decoded.registers);
  std::vector<std::vector<std::size_t>> read_first_in(decoded.registers);
  for (std::size_t block = 0; block < blocks; ++block) {
    const instruction& last = code[starts[block + 1] - 1];
    for (const std::uint32_t target : last.targets)
      predecessors[static_cast<std::size_t>(std::ranges::lower_bound(starts, target) -
                                            starts.begin())]
          .push_back(block);
    if (block + 1 < blocks && falls_through(last)) predecessors[block + 1].push_back(block);
    for (std::size_t i = starts[block]; i < starts[block + 1]; ++i) {
      const auto read = [&](std::uint32_t index) {
        if (written_in[index].empty() || written_in[index].back() != block)
          read_first_in[index].push_back(block);
      };
      for_each_register_read(code[i], read);
      for (std::uint32_t index = 0;
           code[i].what == action::leave_function && index < decoded.result_registers; ++index)
        read(index);
      for (const operand& result : code[i].out) {
        if (result.is_register() && !code[i].guard) written_in[result.index].push_back(block);
      }
    }
  }
  std::vector<std::uint32_t> unset;
  std::vector<std::uint32_t> live_register(blocks, UINT32_MAX);
  for (std::uint32_t index = 0; index < decoded.registers; ++index) {
    for (std::vector<std::size_t>& pending = read_first_in[index]; !pending.empty();) {
      const std::size_t block = pending.back();
      pending.pop_back();
      if (std::exchange(live_register[block], index) == index) continue;
      for (const std::size_t before : predecessors[block]) {
        if (!std::ranges::binary_search(written_in[index], before)) pending.push_back(before);
      }
    }
    if (live_register[0] == index &&
        index - decoded.result_registers >= decoded.parameter_registers)
      unset.push_back(index);
  }
  return unset;
}

void find_uses_of_results(function& decoded) {
  std::vector<result_use> uses(decoded.registers, result_use::unused);
  std::fill_n(uses.begin(), decoded.result_registers, result_use::returned);
  for (bool changed = true; std::exchange(changed, false);) {
    for (instruction& one : decoded.instructions | std::views::reverse) {
      one.use_of_result = result_use::unused;
      for (const operand& result : one.out)
        one.use_of_result = std::max(one.use_of_result, uses[result.index]);
      const bool only_computes = one.what == action::compute && !one.guard;
      for_each_register_read(one, [&](std::uint32_t index) {
        const result_use passed = only_computes ? one.use_of_result : result_use::used;
        if (uses[index] >= passed) return;
        uses[index] = passed;
        changed = true;
      });
    }
  }
}

void watch_index_arithmetic(function& decoded) {
  // For each register that leads to an address: how it is widened on the way, if it is.
  std::vector<std::optional<overflow_watch>> leads(decoded.registers);
  for (instruction& one : decoded.instructions | std::views::reverse) {
    if (one.accesses_memory && one.selector.is_register())
      leads[one.selector.index] = overflow_watch::none;
    if (one.what != action::compute || !is_linear(one.opcode)) continue;
    const std::optional<overflow_watch> of_result = leads[one.out[0].index];
    if (!of_result) continue;
    if (*of_result != overflow_watch::none && one.opcode.ends_with("32") &&
        starts_with_one_of(one.opcode, {"add.", "shl.", "mul.lo", "mad.lo"}))
      one.watch = *of_result;
    for (const operand& value : one.in) {
      if (value.is_register()) leads[value.index] = watch_for_inputs(one.opcode, *of_result);
    }
  }
}

}  // namespace lanewise::sim
