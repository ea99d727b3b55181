// What decoding an instruction needs: names in scope, operands, and somewhere to put the result.
#pragma once

#include "sim/code/module.hpp"

#include <unordered_map>

namespace lanewise::sim {

class builder {
 public:
  struct symbol {
    enum class meaning : std::uint8_t {
      reg,
      registers,
      parameter,
      kernel_parameter,
      stack,
      shared_array
    };

    meaning kind;
    // A register's index, a count of registers, an offset, a stack object or a shared slot.
    std::uint64_t value = 0;
    std::uint64_t bytes = 0;
    unsigned bits = 64;
    // The stack object of a parameter whose address is taken.
    std::optional<std::uint64_t> spilled_to = {};
  };

  builder(module& of_module, function& of_function) : parent(of_module), target(of_function) {}

  void open_scope() { scopes_.emplace_back(); }
  void close_scope();
  void declare(const ptx::variable& one);
  void define(std::string_view name, symbol meaning) { scopes_.back()[name] = meaning; }
  std::uint64_t add_stack_object(std::uint64_t bytes, std::uint64_t alignment);
  // Null if the function does not declare it.
  symbol* find(std::string_view name);

  // These throw ptx::unknown_instruction for what cannot be such an operand.
  operand source(const ptx::operand& one, ptx::type as);
  operand destination(const ptx::operand& one);
  // The registers of a call's argument or result.
  std::vector<operand> registers_of(const ptx::operand& one, bool written);
  address_operand address(const ptx::operand& one, ptx::space space);

  operand constant(std::uint64_t value) { return {parent.constant(value)}; }
  operand temporary(unsigned bits = 64);
  operand parameter_register(const symbol& parameter, std::uint64_t offset);
  operand carry_flag();
  operand shared_address(std::uint64_t slot);

  // Stamps it with the current guard and source line.
  instruction& emit(instruction made);
  // For a handler that reads no register and writes one, which this returns.
  operand emit_value(handler run);
  void compute(const operation& what, operand out, std::initializer_list<operand> in);
  void compute(std::string_view opcode, operand out, std::initializer_list<operand> in);

  module& parent;
  function& target;
  instruction stamp;

 private:
  operand named_value(const ptx::operand& one);
  operand stack_address(std::uint64_t object);

  std::vector<std::unordered_map<std::string_view, symbol>> scopes_;
  std::optional<operand> carry_flag_;
};

std::uint32_t registers_for(std::uint64_t bytes);

using ptx_operands = std::vector<ptx::operand>;

inline const ptx::operand& operand_at(const ptx_operands& given, std::size_t index) {
  if (index >= given.size()) throw ptx::unknown_instruction{};
  return given[index];
}

// The items of a list, or the operand alone.
inline std::span<const ptx::operand> items_of(const ptx::operand& one) {
  return one.kind == ptx::operand::form::list ? std::span<const ptx::operand>(one.items)
                                              : std::span(&one, 1);
}

inline constexpr ptx::type word_type{ptx::type::family::unsigned_integer, 32};
inline constexpr ptx::type predicate_type{ptx::type::family::predicate, 1};

}  // namespace lanewise::sim
