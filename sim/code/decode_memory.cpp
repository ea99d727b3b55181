#include "sim/code/builder.hpp"

namespace lanewise::sim {
namespace {

using meaning = builder::symbol::meaning;

// Takes the space, the vector width, the memory order and the scope.
memory_use take_memory_use(builder& out, ptx::opcode& code, bool is_atomic) {
  code.drop_cache_hints();
  const std::string_view vector = code.take_one_of({"v2", "v4"});
  const std::string_view order =
      code.take_one_of({"volatile", "relaxed", "acquire", "release", "acq_rel"});
  memory_use use{.space = code.take_space(),
                 .item = code.type_at(0),
                 .items = vector.empty()   ? 1U
                          : vector == "v2" ? 2U
                                           : 4U,
                 .releases = order == "release" || order == "acq_rel",
                 .within_block = code.take_one_of({"cta", "cluster", "gpu", "sys"}) == "cta"};
  if (use.item.bits < 8) throw ptx::unknown_instruction{};
  // CUDA's own headers use volatile where they mean a relaxed atomic.
  if (order == "volatile" && !(out.stamp.in_library && out.stamp.own_site != 0)) {
    use.how = strength::is_volatile;
  } else if (is_atomic || !order.empty()) {
    use.how = strength::atomic;
  }
  out.target.sensitive_to_order |= use.how != strength::plain;
  return use;
}

// A call's parameters live in rows, so their loads and stores are moves of bit fields.
void move_parameter(builder& out, const builder::symbol& parameter, const instruction& access,
                    bool stores) {
  const ptx::type item = access.memory.item;
  for (unsigned i = 0; i < access.memory.items; ++i) {
    const std::uint64_t offset = access.memory.offset + std::uint64_t{i} * item.bytes();
    const slot held = out.parameter_row(parameter, offset);
    const slot position = out.constant(offset % 8 * 8);
    const slot bits = out.constant(item.bits);
    if (item.bits == held.bits && (stores || access.out[i].bits == item.bits)) {
      out.compute("mov.b64", stores ? held : access.out[i], {stores ? access.in[i] : held});
    } else if (stores) {
      out.compute("bfi.b64", held, {access.in[i], held, position, bits});
    } else {
      out.compute(item.is_signed() ? "bfe.s64" : "bfe.u64", access.out[i], {held, position, bits});
    }
  }
}

void load_or_store(builder& out, ptx::opcode& code, const operands& given, bool stores) {
  instruction access{.what = stores ? action::store : action::load,
                     .memory = take_memory_use(out, code, false)};
  const ptx::operand& address = operand_at(given, stores ? 0 : 1);
  const auto values = items_of(operand_at(given, stores ? 1 : 0));
  if (values.size() != access.memory.items) throw ptx::unknown_instruction{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (stores) access.in[i] = out.source(values[i], access.memory.item);
    if (!stores) access.out[i] = out.destination(values[i]);
  }
  const builder::symbol* named = out.find(address.name);
  if (named != nullptr && named->kind == meaning::parameter &&
      access.memory.space == ptx::space::param) {
    access.memory.offset = address.value;
    return move_parameter(out, *named, access, stores);
  }
  // Outside a kernel, a parameter with an address is on the stack.
  if (access.memory.space == ptx::space::param && !out.target.source->is_kernel)
    access.memory.space = ptx::space::local;
  out.address(address, access);
  out.emit(std::move(access));
}

void atomic(builder& out, ptx::opcode& code, const operands& given) {
  const std::size_t address = code.name == "atom" ? 1 : 0;
  instruction access{.what = action::atomic, .memory = take_memory_use(out, code, true)};
  if (access.memory.items != 1) throw ptx::unknown_instruction{};
  const operation update = atomic_update(code);
  access.compute = update.function;
  access.how = update.how;
  access.memory.compares = update.operands.size() == 3;
  access.memory.exchanges = update.undefined == spread::moved_two;
  for (std::size_t i = 1; i < update.operands.size(); ++i)
    access.in[i] = out.source(operand_at(given, address + i), access.memory.item);
  access.out[0] = address == 1 ? out.destination(given[0]) : out.temporary();
  out.address(given[address], access);
  out.emit(std::move(access));
}

// Completes at once, so a missing wait goes unseen.
void asynchronous_copy(builder& out, ptx::opcode& code, const operands& given) {
  if (!code.take_one_of({"commit_group", "wait_group", "wait_all"}).empty()) return;
  code.drop_cache_hints();
  const std::uint64_t bytes = operand_at(given, 2).value;
  const bool copies_all = given.size() == 3 ||
                          (given[3].kind == ptx::operand::form::integer && given[3].value == bytes);
  if (code.take_space() != ptx::space::shared || code.take_space() != ptx::space::global ||
      !copies_all || (bytes != 4 && bytes != 8 && bytes != 16)) {
    throw ptx::unknown_instruction{};
  }
  const auto items = static_cast<unsigned>(bytes / 4);
  instruction load{.what = action::load,
                   .memory = {.space = ptx::space::global, .item = word_type, .items = items}};
  instruction store{.what = action::store,
                    .memory = {.space = ptx::space::shared, .item = word_type, .items = items}};
  for (unsigned i = 0; i < items; ++i) store.in[i] = load.out[i] = out.temporary(32);
  out.address(given[1], load);
  out.address(given[0], store);
  out.emit(std::move(load));
  out.emit(std::move(store));
}

}  // namespace

bool decode_memory(builder& out, ptx::opcode& code, const operands& given) {
  const std::string_view name = code.name;
  if (name == "ld" || name == "ldu" || name == "st") {
    load_or_store(out, code, given, name == "st");
  } else if (name == "atom" || name == "red") {
    atomic(out, code, given);
  } else if (name == "membar" || name == "fence") {
    code.take_one_of({"sc", "acq_rel", "acquire", "release"});
    const bool within_block = code.take_one_of({"cta", "cluster", "gl", "gpu", "sys"}) == "cta";
    out.emit({.what = action::fence, .memory = {.within_block = within_block}});
    out.target.sensitive_to_order = true;
  } else if (name == "cp" && code.take("async")) {
    asynchronous_copy(out, code, given);
  } else if (name == "prefetch" || name == "prefetchu") {
    code.take_space();
    code.drop_cache_hints();
  } else {
    return false;
  }
  return true;
}

}  // namespace lanewise::sim
