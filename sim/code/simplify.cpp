#include "sim/code/simplify.hpp"

#include "sim/code/data_flow.hpp"

#include <ranges>

namespace lanewise::sim {
namespace {

bool is_plain_compute(const instruction& one) {
  return one.what == action::compute && !one.guard && one.watch != overflow_watch::half;
}

// Which registers hold a copy of another, or of a constant, at a point in a basic block.
class copies {
 public:
  explicit copies(std::uint32_t registers) : versions_(registers) {}

  void forget_all() { known_.clear(); }

  void replace(operand& value) const {
    const auto found = value.is_register() ? known_.find(value.index) : known_.end();
    if (found == known_.end()) return;
    const auto& [source, version] = found->second;
    if (!source.is_register() || versions_[source.index] == version)
      value = {source.constant, source.index, value.bits};
  }

  void write(const operand& target) {
    ++versions_[target.index];
    known_.erase(target.index);
  }

  void copy(const operand& target, const operand& source) {
    if (source.is_register() && (source.index == target.index || source.bits != target.bits))
      return;
    known_[target.index] = {source, source.is_register() ? versions_[source.index] : 0};
  }

 private:
  std::vector<std::uint32_t> versions_;
  std::unordered_map<std::uint32_t, std::pair<operand, std::uint32_t>> known_;
};

// Only computations are rewritten. A handler may hold its operands, and must find them as they
// were.
void fold_copies(function& decoded, module& parent) {
  copies known(decoded.registers);
  for (instruction& one : decoded.instructions) {
    if (one.may_join) known.forget_all();
    if (one.what == action::compute) {
      for (operand& value : one.in) known.replace(value);
    }
    for (const operand& result : one.out) known.write(result);
    if (!is_plain_compute(one)) continue;
    if (one.undefined == propagation::copied) {
      known.copy(one.out[0], one.in[0]);
    } else if (one.watch == overflow_watch::none &&
               std::ranges::all_of(one.in,
                                   [&](const operand& value) { return parent.is_fixed(value); })) {
      lane_values result;
      one.compute(result,
                  {&one.in[0].constant->values, &one.in[1].constant->values,
                   &one.in[2].constant->values, &one.in[3].constant->values},
                  1, one.how);
      known.copy(one.out[0], {parent.constant(result[0])});
    }
  }
}

void drop_unused(function& decoded) {
  std::vector<std::uint32_t> readers(decoded.registers);
  std::fill_n(readers.begin(), decoded.result_registers, 1);
  for (const instruction& one : decoded.instructions)
    for_each_register_read(one, [&](std::uint32_t index) { ++readers[index]; });
  for (instruction& one : decoded.instructions | std::views::reverse) {
    if (!is_plain_compute(one) || readers[one.out[0].index] != 0) continue;
    for_each_register_read(one, [&](std::uint32_t index) { --readers[index]; });
    one.what = action::nothing;
    one.in.clear();
    one.out.clear();
  }
}

// Debug code ends most blocks with a branch to the next.
void drop_idle_branches(std::vector<instruction>& code) {
  for (instruction& one : code) one.may_join = false;
  for (std::uint32_t index = 0; index < code.size(); ++index) {
    instruction& one = code[index];
    if (one.what == action::branch && !one.guard && one.target == index + 1) {
      one.what = action::nothing;
      one.targets.clear();
    }
    for (const std::uint32_t target : one.targets) code[target].may_join = true;
  }
}

packed_compute packed_form(const instruction& one, std::uint32_t index) {
  packed_compute made{one.compute, &one.how, {}, one.out[0].index, 0, index};
  for (unsigned i = 0; const operand& value : one.in) {
    made.in[i] = value.is_register() ? value.index * sizeof(warp_register)
                                     : reinterpret_cast<std::uintptr_t>(value.constant);
    if (value.is_register()) made.register_inputs |= static_cast<std::uint8_t>(1U << i);
    ++i;
  }
  return made;
}

}  // namespace

void simplify(function& decoded, module& parent) {
  drop_idle_branches(decoded.instructions);
  fold_copies(decoded, parent);
  drop_unused(decoded);
}

void pack_straight_runs(function& decoded) {
  instruction* first = nullptr;
  for (std::uint32_t index = 0; index < decoded.instructions.size(); ++index) {
    instruction& one = decoded.instructions[index];
    if (!is_plain_compute(one) && (one.what != action::nothing || one.guard)) {
      first = nullptr;
      continue;
    }
    if (first == nullptr || one.may_join || one.user_site != first->user_site ||
        one.own_site != first->own_site) {
      first = &one;
      first->starts.first_packed = static_cast<std::uint32_t>(decoded.packed.size());
    }
    ++first->starts.instructions;
    first->starts.counted += one.counted ? 1 : 0;
    if (one.what == action::nothing) continue;
    ++first->starts.packed;
    decoded.packed.push_back(packed_form(one, index));
  }
}

}  // namespace lanewise::sim
