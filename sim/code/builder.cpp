#include "sim/code/builder.hpp"

#include "sim/exec/step.hpp"
#include "sim/failure.hpp"
#include "sim/instructions/opcodes.hpp"

#include <charconv>
#include <utility>

namespace lanewise::sim {
namespace {

using meaning = builder::symbol::meaning;

constexpr std::uint32_t most_registers = 1U << 20;
constexpr std::uint64_t most_parameter_bytes = 1U << 16;

}  // namespace

std::uint32_t registers_for(std::uint64_t bytes) {
  if (bytes > most_parameter_bytes)
    throw cannot_simulate("a function's parameter is larger than 64 KiB");
  return static_cast<std::uint32_t>((bytes + 7) / 8);
}

void builder::close_scope() {
  if (scopes_.size() > 1) scopes_.pop_back();
}

void builder::declare(const ptx::variable& one) {
  if (one.where == ptx::space::reg && one.registers > 0) {
    define(one.name, {meaning::registers, one.registers, 0, one.element.bits});
  } else if (one.where == ptx::space::reg) {
    define(one.name, {meaning::reg, temporary().index, 0, one.element.bits});
  } else if (one.where == ptx::space::param) {
    define(one.name, {meaning::parameter, target.registers, one.bytes()});
    for (std::uint32_t i = 0; i < registers_for(one.bytes()); ++i) temporary();
  } else if (one.where == ptx::space::local) {
    define(one.name, {meaning::stack, add_stack_object(one.bytes(), one.alignment)});
  } else if (one.where == ptx::space::shared) {
    define(one.name, {meaning::shared_array, parent.shared_slot(one)});
  } else {
    throw cannot_simulate("a function declares a global variable inside itself");
  }
}

std::uint64_t builder::add_stack_object(std::uint64_t bytes, std::uint64_t alignment) {
  if (alignment > 1) target.stack_bytes += -target.stack_bytes % std::bit_floor(alignment);
  if (std::max(bytes, target.stack_bytes) > largest_slot_object ||
      target.stack_bytes + bytes > largest_slot_object) {
    throw cannot_simulate("a function has more than 512 KiB of local variables");
  }
  target.stack.push_back({target.stack_bytes, bytes});
  target.stack_bytes += bytes;
  return target.stack.size() - 1;
}

builder::symbol* builder::find(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  std::uint64_t number = UINT64_MAX;
  std::from_chars(name.data() + stem.size(), name.data() + name.size(), number);
  for (std::size_t depth = scopes_.size(); depth-- > 0;) {
    auto& scope = scopes_[depth];
    if (const auto found = scope.find(name); found != scope.end()) return &found->second;
    // One of %r<N> gets its place in the frame when it is first named.
    const auto range = scope.find(stem);
    if (range != scope.end() && range->second.kind == meaning::registers &&
        number < range->second.value) {
      const symbol made{meaning::reg, temporary().index, 0, range->second.bits};
      return &(scope[name] = made);
    }
  }
  return nullptr;
}

operand builder::temporary(unsigned bits) {
  if (target.registers == most_registers)
    throw cannot_simulate("a function has more than 2^20 registers");
  return {nullptr, target.registers++, static_cast<std::uint8_t>(bits)};
}

operand builder::carry_flag() {
  if (!carry_flag_) carry_flag_ = temporary(1);
  return *carry_flag_;
}

operand builder::parameter_register(const symbol& parameter, std::uint64_t offset) {
  if (offset >= parameter.bytes) throw ptx::unknown_instruction{};
  const std::uint64_t bytes = std::min<std::uint64_t>(8, parameter.bytes - offset / 8 * 8);
  return {nullptr, static_cast<std::uint32_t>(parameter.value + offset / 8),
          static_cast<std::uint8_t>(8 * bytes)};
}

operand builder::source(const ptx::operand& one, ptx::type as) {
  if (one.kind == ptx::operand::form::list || one.kind == ptx::operand::form::address)
    throw ptx::unknown_instruction{};
  if (one.kind != ptx::operand::form::name) return constant(one.bits_as(as));
  const operand value = named_value(one);
  if (!one.negated && one.value == 0) return value;
  const operand adjusted = temporary(value.bits);
  compute(one.negated ? "xor.pred" : "add.u64", adjusted,
          {value, constant(one.negated ? 1 : one.value)});
  return adjusted;
}

operand builder::named_value(const ptx::operand& one) {
  if (const symbol* local = find(one.name)) {
    switch (local->kind) {
      case meaning::reg: return destination(one);
      case meaning::stack: return stack_address(local->value);
      case meaning::kernel_parameter: return constant(local->value);
      case meaning::shared_array: return shared_address(local->value);
      default:
        if (!local->spilled_to) throw ptx::unknown_instruction{};
        return stack_address(*local->spilled_to);
    }
  }
  if (const storage* global = parent.variable(one.name)) return constant(global->address);
  if (const ptx::variable* array = parent.declared(one.name);
      array != nullptr && array->where == ptx::space::shared)
    return shared_address(parent.shared_slot(*array));
  if (function* callee = parent.defined_function(one.name))
    return constant(parent.address_of(*callee));
  if (const auto value = read_special_register(*this, one.name)) return *value;
  throw ptx::unknown_instruction{};
}

operand builder::shared_address(std::uint64_t slot) {
  target.shared_slots.insert(slot);
  return {parent.shared_address(slot)};
}

operand builder::stack_address(std::uint64_t object) {
  return emit_value([object, offset = target.stack[object].offset](const step& now) {
    const std::uint64_t address = slot_address(now.in.first_stack_slot + object) + offset;
    for_lanes(now.lanes, [&result = now.write(now.code.out[0]), address](unsigned lane) {
      result[lane] = address;
    });
  });
}

operand builder::destination(const ptx::operand& one) {
  if (one.kind == ptx::operand::form::name && one.name == "_") return temporary();
  const symbol* found = one.kind == ptx::operand::form::name ? find(one.name) : nullptr;
  if (found == nullptr || found->kind != meaning::reg || found->bits > 64)
    throw ptx::unknown_instruction{};
  return {nullptr, static_cast<std::uint32_t>(found->value),
          static_cast<std::uint8_t>(found->bits)};
}

std::vector<operand> builder::registers_of(const ptx::operand& one, bool written) {
  const symbol* found = one.kind == ptx::operand::form::name ? find(one.name) : nullptr;
  if (found == nullptr || found->kind != meaning::parameter)
    return {written ? destination(one) : source(one, {})};
  std::vector<operand> registers;
  for (std::uint64_t offset = 0; offset < found->bytes; offset += 8)
    registers.push_back(parameter_register(*found, offset));
  return registers;
}

address_operand builder::address(const ptx::operand& one, ptx::space space) {
  if (one.kind != ptx::operand::form::address) throw ptx::unknown_instruction{};
  return {one.name.empty() ? operand{} : named_value({.name = one.name}), one.value, space};
}

operand builder::emit_value(handler run) {
  const operand result = temporary();
  emit({.out = {result}, .run = std::move(run)});
  return result;
}

instruction& builder::emit(instruction made) {
  made.counted = std::exchange(stamp.counted, false);
  made.in_library = stamp.in_library;
  made.guard = stamp.guard;
  made.guard_negated = stamp.guard_negated;
  made.user_site = stamp.user_site;
  made.own_site = stamp.own_site;
  made.opcode = stamp.opcode;
  return target.instructions.emplace_back(std::move(made));
}

void builder::compute(const operation& what, operand out, std::initializer_list<operand> in) {
  instruction made{.what = action::compute,
                   .in = in,
                   .out = {out},
                   .compute = what.function,
                   .how = what.how,
                   .undefined = what.undefined};
  made.in.resize(std::tuple_size_v<operand_values>);
  emit(std::move(made));
}

void builder::compute(std::string_view opcode, operand out, std::initializer_list<operand> in) {
  ptx::opcode code(opcode);
  compute(plain_operation(code), out, in);
}

}  // namespace lanewise::sim
